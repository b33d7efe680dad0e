"""Reads an experiment from `experiment.toml` or a RESTgym checkout. It writes nothing."""

from pathlib import Path
from typing import Any

from restmeter.config.durations import parse_duration
from restmeter.errors import RestmeterError
from restmeter.experiment.checkout import CONFIG, Checkout, read_checkout
from restmeter.experiment.definition import Api, Experiment, Tool
from restmeter.experiment.fields import Table
from restmeter.experiment.programs import P, read_program
from restmeter.formats.documents import load_toml

FILE = "experiment.toml"
_COUNTS = {"repetitions": 1, "seed": 0, "retries": 0}  # and the least that each may be
_KEYS = (*_COUNTS, "budget", "results", "skip", "limits", "checkout", "settings", "apis", "tools")
_SIZES = ("cpus", "memory_gb")
_STARTS = {"image", "dockerfile", "command"}


def load(path: Path) -> Experiment:
    """`path` is an experiment's file, a folder with an experiment.toml, or a RESTgym checkout."""
    try:
        return _load(Path(path).absolute())
    except OSError as error:
        raise RestmeterError(f"cannot read {error.filename or path}: {error.strerror}.") from None


def _load(path: Path) -> Experiment:
    if (path / FILE).is_file():
        path /= FILE
    elif path.name == CONFIG and path.is_file():
        path = path.parent
    if path.is_file():
        path = path.parent.resolve() / path.name
        top = Table(load_toml(path), str(path), path.parent, _KEYS)
        checkout = read_checkout(top.folder("checkout")) if "checkout" in top else None
        return _experiment(path, top, checkout)
    if (path / CONFIG).is_file():
        path = path.resolve()
        return _experiment(path, Table({}, str(path), path), read_checkout(path))
    cause = f"has neither an {FILE} nor a {CONFIG}" if path.is_dir() else "does not exist"
    raise RestmeterError(f"{path} {cause}. To start an experiment, try: restmeter init")


def _experiment(source: Path, top: Table, checkout: Checkout | None) -> Experiment:
    limits = _section(top, "limits", (*_SIZES, "machine_share", "parallel"))
    sizes = {key: limits.amount(key) for key in _SIZES if key in limits}
    apis, api_names = _programs(Api, "apis", top, checkout, sizes)
    tools, tool_names = _programs(Tool, "tools", top, checkout, sizes)
    skip = _skip(top, api_names, tool_names)
    if all((api.name, tool.name) in skip for api in apis for tool in tools):
        raise RestmeterError(f"{top.where}: skip leaves nothing to run. Take a pair out of it.")

    options: dict[str, Any] = {k: top.whole(k, least) for k, least in _COUNTS.items() if k in top}
    if "parallel" in limits:
        options["parallel"] = limits.whole("parallel")
    if "machine_share" in limits:
        options["machine_share"] = limits.amount("machine_share")
        if options["machine_share"] > 1:
            raise limits.wrong("machine_share", "at most 1, such as 0.8 for 80%")
    if "settings" in top:
        options["settings"] = top.file("settings")
    elif (beside := top.base / "restmeter.toml").is_file():
        options["settings"] = beside
    results = top.path("results") if "results" in top else top.base / "results"
    if results.is_file():
        raise RestmeterError(f"{top.where}: {results} is a file. Set results to a folder.")
    if checkout and (checkout.root / "apis").is_dir():
        options["apis_folder"] = checkout.root / "apis"
    return Experiment(source, apis, tools, results, _budget(top, checkout), skip=skip, **options)


def _section(top: Table, key: str, known: tuple[str, ...] | None = None) -> Table:
    return Table(top.values.get(key, {}), f"{top.where}: [{key}]", top.base, known)


def _budget(top: Table, checkout: Checkout | None) -> float:
    if "budget" in top:
        return parse_duration(top.values["budget"], f"{top.where}: budget")
    if checkout:
        return checkout.budget_s
    raise RestmeterError(f'{top.where} has no budget. Add budget = "10m" above the first table.')


def _programs(
    kind: type[P], key: str, top: Table, checkout: Checkout | None, sizes: dict[str, float]
) -> tuple[tuple[P, ...], list[str]]:
    """The enabled programs, and the names of all."""
    tables, inherited = _section(top, key).values, checkout.programs[key] if checkout else {}
    names, programs = list({**inherited, **tables}), []
    for name in names:
        where = f"{top.where}: [{key}.{name}]"
        if checkout and name in inherited and name not in tables:
            where = str(checkout.root / key / name)
        table = Table(tables.get(name, {}), where, top.base)
        if astray := [setting for setting in _KEYS if setting in table]:
            raise RestmeterError(
                f"{where}: {astray[0]} is for the whole experiment. Move it above the first table."
            )
        if checkout and name not in inherited and not _STARTS & table.values.keys():
            raise RestmeterError(
                f"{where}: the checkout has no {key}/{name}, only {', '.join(inherited)}. "
                "Correct the name, or give it an image, a dockerfile or a command."
            )
        if program := read_program(kind, name, table, inherited.get(name, {}), sizes):
            programs.append(program)
    if not programs:
        hint = f"Add a table such as [{key}.NAME]"
        if names:
            hint = f"Set enabled to true for one of {', '.join(names)}"
        elif not top.values and checkout:
            hint = f"Add a folder to {key}/"
        raise RestmeterError(f"{top.where} has no {key.replace('api', 'API')} to run. {hint}.")
    _check_distinct([program.name for program in programs], top.where)
    return tuple(programs), names


def _check_distinct(names: list[str], where: str) -> None:
    """Many disks ignore case."""
    seen: dict[str, str] = {}
    for name in names:
        if name.lower() in seen:
            raise RestmeterError(
                f"{where}: {seen[name.lower()]} and {name} may share a folder. Rename one."
            )
        seen[name.lower()] = name


def _skip(top: Table, apis: list[str], tools: list[str]) -> frozenset[tuple[str, str]]:
    pairs = top.values.get("skip", [])
    if not isinstance(pairs, list) or any(not isinstance(p, list) or len(p) != 2 for p in pairs):
        raise top.wrong("skip", 'a list of pairs, such as [["API", "TOOL"]]')
    for api, tool in pairs:
        for name, known, what in ((api, apis, "APIs"), (tool, tools, "tools")):
            if name not in known:
                raise RestmeterError(
                    f"{top.where}: skip has {name!r}, but the {what} are {', '.join(known)}. "
                    'Write each pair as ["API", "TOOL"].'
                )
    return frozenset((api, tool) for api, tool in pairs)
