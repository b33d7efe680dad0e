"""Reads a RESTgym checkout as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError, warn
from restmeter.experiment.fields import Table
from restmeter.formats.documents import load_document
from restmeter.ingest.api_folders import find_spec

CONFIG = "restgym-config.yml"
_SETTINGS = {"minimum_cpus": 4, "minimum_ram_gb": 4, "time_budget_mins": 60}  # as it ships
_LIMITS = {"max_cpus": 8, "max_memory_gb": 16}  # what RESTgym allows each container
# RESTgym reads YAML 1.1, where these are booleans too.
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Checkout:
    """`programs` has, for "apis" and "tools", the fields of each name, with `enabled`."""

    root: Path
    budget_s: float
    programs: dict[str, dict[str, dict[str, Any]]]


def read_checkout(root: Path) -> Checkout:
    if not (root / CONFIG).is_file():
        raise RestmeterError(
            f"{root} has no {CONFIG}. Name the top folder of a RESTgym checkout, "
            "which holds that file, apis/ and tools/."
        )
    config = _read(root / CONFIG, "time_budget_mins: 60")
    for key, usual in _SETTINGS.items():
        if key not in config:
            raise RestmeterError(f"{root / CONFIG} has no {key}. Add, say, `{key}: {usual}`.")
    cpus, memory_gb, minutes = (_number(config, key) for key in _SETTINGS)
    # A machine with less than this still does one run at a time.
    shared = {"context": root, "cpus": cpus / 2, "memory_gb": memory_gb / 2, **_LIMITS}
    apis = {
        name: {**shared, **own, "spec": find_spec(root / "apis", name)}
        for name, own in _programs(root, "api")
    }
    # RESTgym expects a tool to keep going for the whole budget.
    tools = {name: {**shared, **own, "restart": True} for name, own in _programs(root, "tool")}
    return Checkout(root, minutes * 60, {"apis": apis, "tools": tools})


def _programs(root: Path, kind: str) -> Iterator[tuple[str, dict[str, Any]]]:
    parent = root / f"{kind}s"
    for folder in sorted(parent.iterdir()) if parent.is_dir() else ():
        if folder.name.startswith(("#", ".")) or not folder.is_dir():
            continue
        manifest = folder / f"restgym-{kind}-config.yml"
        if manifest.is_file():
            yield folder.name, {"enabled": _enabled(manifest), "dockerfile": folder / "Dockerfile"}
        else:
            warn("%s is left out, because it has no %s.", folder, manifest.name)


def _enabled(manifest: Path) -> bool:
    table = _read(manifest, "enabled: true")
    if "enabled" not in table:
        raise RestmeterError(f"{manifest} has no enabled. Add `enabled: true` or `enabled: false`.")
    word = str(table.values["enabled"]).lower()
    if (flag := {**_FLAGS, "1": True, "0": False}.get(word)) is None:
        raise table.wrong("enabled", "true or false")
    return flag


def _read(path: Path, example: str) -> Table:
    """Other keys may be there: they belong to RESTgym's other programs, or to a fork."""
    if not isinstance(values := load_document(path) or {}, dict):
        raise RestmeterError(f"{path} must have lines such as `{example}`. Correct it.")
    return Table(values, str(path), path.parent)


def _number(config: Table, key: str) -> float:
    """RESTgym also takes a whole number in quotes."""
    value = config.values[key]
    if isinstance(value, str) and value.strip().isdecimal() and float(value) > 0:
        return float(value)
    return config.amount(key)
