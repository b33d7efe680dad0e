"""Reads an experiment from `experiment.toml` or a RESTgym checkout. It writes nothing."""

from pathlib import Path
from typing import Any

from restmeter.config.experiment_file import (
    ApiProgramTable,
    ExperimentFile,
    ProgramTable,
    ToolProgramTable,
)
from restmeter.config.validation import validate
from restmeter.errors import RestmeterError, warn
from restmeter.experiment.checkout import RESTGYM_CONFIG, Checkout, read_checkout
from restmeter.experiment.definition import Api, Experiment, Tool
from restmeter.experiment.programs import P, build_program
from restmeter.formats.documents import load_toml

EXPERIMENT_FILE = "experiment.toml"
_WAYS_TO_START = {"image", "dockerfile", "command", "use"}


def load(path: Path) -> Experiment:
    """Read an experiment's file, a folder with an experiment.toml, or a RESTgym checkout."""
    try:
        return _load(Path(path).absolute())
    except OSError as error:
        raise RestmeterError(f"cannot read {error.filename or path}: {error.strerror}.") from None


def _load(path: Path) -> Experiment:
    if (path / EXPERIMENT_FILE).is_file():
        path /= EXPERIMENT_FILE
    elif path.name == RESTGYM_CONFIG and path.is_file():
        path = path.parent
    if path.is_file():
        path = path.parent.resolve() / path.name
        return _ExperimentReader(path, path.parent, load_toml(path)).experiment()
    if (path / RESTGYM_CONFIG).is_file():
        path = path.resolve()
        return _ExperimentReader(path, path, {}, read_checkout(path)).experiment()
    cause = (
        f"has neither an {EXPERIMENT_FILE} nor a {RESTGYM_CONFIG}"
        if path.is_dir()
        else "does not exist"
    )
    raise RestmeterError(f"{path} {cause}. To start an experiment, try: restmeter init")


class _ExperimentReader:
    """Joins one experiment's file with its checkout, either of which may be absent."""

    def __init__(
        self, source: Path, folder: Path, written: dict[str, Any], checkout: Checkout | None = None
    ) -> None:
        self.source, self.folder = source, folder
        self.top = validate(ExperimentFile, written, source, context={"folder": folder}).given()
        self.limits = self.top["limits"].given() if "limits" in self.top else {}
        self.checkout = read_checkout(self.top["checkout"]) if "checkout" in self.top else checkout

    def experiment(self) -> Experiment:
        apis = self._enabled_programs(Api, ApiProgramTable, "apis")
        tools = self._enabled_programs(Tool, ToolProgramTable, "tools")
        skip = self._skipped_pairs()
        if all((api.name, tool.name) in skip for api in apis for tool in tools):
            raise RestmeterError(
                f"{self.source}: skip leaves nothing to run. Take a pair out of it."
            )
        self._check_pairs(apis, tools, skip)
        results = self.top.get("results", self.folder / "results")
        if results.is_file():
            raise RestmeterError(f"{self.source}: {results} is a file. Set results to a folder.")
        options = _pick_keys(self.top, "repetitions", "seed", "retries", "settings")
        options |= _pick_keys(self.limits, "machine_share", "parallel")
        if (beside := self.folder / "restmeter.toml").is_file():
            options.setdefault("settings", beside)
        if self.checkout and (self.checkout.root / "apis").is_dir():
            options["apis_folder"] = self.checkout.root / "apis"
        return Experiment(self.source, apis, tools, results, self._budget_s(), skip=skip, **options)

    def _check_pairs(
        self, apis: tuple[Api, ...], tools: tuple[Tool, ...], skip: frozenset[tuple[str, str]]
    ) -> None:
        """Refuse a tool's table that does not fit the APIs."""
        for tool in tools:
            where, known = f"{self.source}: [tools.{tool.name}]", self._names("apis")
            if unknown := [name for name in tool.api_args if name not in known]:
                raise RestmeterError(
                    f"{where}: api_args has {unknown[0]!r}, but the APIs are {', '.join(known)}."
                )
            for api in apis:
                if tool.use and not api.spec and (api.name, tool.name) not in skip:
                    raise RestmeterError(
                        f"{where}: {tool.use} needs an OpenAPI file, and {api.name} has none. "
                        "Give it a spec, or skip the pair."
                    )

    def _budget_s(self) -> float:
        if "budget" in self.top:
            return float(self.top["budget"])
        if self.checkout:
            return self.checkout.budget_s
        raise RestmeterError(
            f'{self.source} has no budget. Add budget = "10m" above the first table.'
        )

    def _inherited(self, key: str) -> dict[str, dict[str, Any]]:
        return self.checkout.programs[key] if self.checkout else {}

    def _absent(self, key: str) -> list[str]:
        return self.checkout.absent[key] if self.checkout else []

    def _names(self, key: str) -> list[str]:
        """The names of all "apis" or "tools", enabled or not."""
        return list({**self._inherited(key), **self.top.get(key, {})})

    def _enabled_programs(
        self, kind: type[P], model: type[ProgramTable], key: str
    ) -> tuple[P, ...]:
        names = self._names(key)
        programs = tuple(filter(None, (self._program(kind, model, key, name) for name in names)))
        if absent := [name for name in self._absent(key) if name not in names]:
            assert self.checkout
            if not programs:
                raise RestmeterError(self.checkout.explain_absence(key, absent))
            warn("%s", self.checkout.explain_absence(key, absent))
        if not programs:
            hint = f"Add a table such as [{key}.NAME]"
            if names:
                hint = f"Set enabled to true for one of {', '.join(names)}"
            elif self.checkout and not self.top:
                hint = f"Add a folder to {key}/"
            raise RestmeterError(
                f"{self.source} has no {key.replace('api', 'API')} to run. {hint}."
            )
        _refuse_names_alike_but_for_case([program.name for program in programs], self.source)
        return programs

    def _program(self, kind: type[P], model: type[ProgramTable], key: str, name: str) -> P | None:
        """One API or tool, or None if it is switched off. Then its values are not checked."""
        tables, in_checkout = self.top.get(key, {}), self._inherited(key)
        written, inherited = tables.get(name, {}), in_checkout.get(name, {})
        enabled = written.get("enabled", inherited.get("enabled", True))
        unread = () if enabled else model.model_fields.keys() - {"enabled"}
        context = {"folder": self.folder}
        table = validate(
            model, written, self.source, at=[key, name], ignore=unread, context=context
        )
        where = f"{self.source}: [{key}.{name}]"
        if self.checkout and name not in tables:
            where = str(self.checkout.root / key / name)
        if self.checkout and not inherited and not _WAYS_TO_START & written.keys():
            if name in self._absent(key):
                if not enabled:
                    return None
                raise RestmeterError(self.checkout.explain_absence(key, [name]))
            raise RestmeterError(
                f"{where}: the checkout has no {key}/{name}, only {', '.join(in_checkout)}. "
                "Correct the name, or give it an image, a dockerfile or a command."
            )
        if not enabled:
            if written and "enabled" not in written:
                warn("%s is disabled in the checkout. Add enabled = true to run it.", where)
            return None
        sizes = _pick_keys(self.limits, "cpus", "memory_gb")
        inherited = {"folder": self.folder, **inherited}
        return build_program(kind, name, table.given(), inherited, sizes, where)

    def _skipped_pairs(self) -> frozenset[tuple[str, str]]:
        pairs = self.top.get("skip", [])
        for api, tool in pairs:
            for name, key, what in ((api, "apis", "APIs"), (tool, "tools", "tools")):
                if name not in (known := self._names(key)) and name not in self._absent(key):
                    raise RestmeterError(
                        f"{self.source}: skip has {name!r}, but the {what} are {', '.join(known)}. "
                        'Write each pair as ["API", "TOOL"].'
                    )
        return frozenset((api, tool) for api, tool in pairs)


def _pick_keys(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: table[key] for key in keys if key in table}


def _refuse_names_alike_but_for_case(names: list[str], where: Path) -> None:
    """Refuse names that differ only in case, since they may share one folder."""
    seen: dict[str, str] = {}
    for name in names:
        if name.lower() in seen:
            raise RestmeterError(
                f"{where}: {seen[name.lower()]} and {name} may share a folder. Rename one."
            )
        seen[name.lower()] = name
