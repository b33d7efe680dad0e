"""Reads a RESTgym checkout as it is."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from restmeter.config.validation import Amount, Wants, satisfies, validate
from restmeter.errors import RestmeterError, warn
from restmeter.experiment.manifests import manifest_fields
from restmeter.experiment.restgym_files import RestgymFile, YamlFlag
from restmeter.formats.documents import load_document
from restmeter.ingest.api_folders import find_spec

RESTGYM_CONFIG = "restgym-config.yml"
_CONTAINER_LIMITS = {"max_cpus": 8, "max_memory_gb": 16}  # what RESTgym allows each container

# RESTgym also takes a whole number in quotes.
_QuotedNumber = Annotated[str, satisfies(lambda text: text.strip().isdecimal() and float(text) > 0)]
_NUMBER = "a number above 0, without quotes or a unit"


class _CheckoutConfig(RestgymFile):
    minimum_cpus: Annotated[Amount | _QuotedNumber, Wants(_NUMBER, example="minimum_cpus: 4")]
    minimum_ram_gb: Annotated[Amount | _QuotedNumber, Wants(_NUMBER, example="minimum_ram_gb: 4")]
    time_budget_mins: Annotated[
        Amount | _QuotedNumber, Wants(_NUMBER, example="time_budget_mins: 60")
    ]


class _ProgramConfig(RestgymFile):
    enabled: YamlFlag


@dataclass(frozen=True)
class Checkout:
    """What a RESTgym checkout says about an experiment.

    `programs` has, for "apis" and "tools", the fields of each name, with `enabled`. `absent` has,
    for each, the names of the submodules that were not checked out.
    """

    root: Path
    budget_s: float
    programs: dict[str, dict[str, dict[str, Any]]]
    absent: dict[str, list[str]]

    def explain_absence(self, key: str, names: list[str]) -> str:
        paths = [f"{key}/{name}" for name in names]
        command = ["git", "-C", str(self.root), "submodule", "update", "--init", *paths]
        return (
            f"{', '.join(paths)} cannot run, as submodules that were not checked out. "
            f"To get them: {shlex.join(command)}"
        )


def read_checkout(root: Path) -> Checkout:
    """Read the checkout whose top folder is `root`."""
    if not (root / RESTGYM_CONFIG).is_file():
        raise RestmeterError(
            f"{root} has no {RESTGYM_CONFIG}. Name the top folder of a RESTgym checkout, "
            "which holds that file, apis/ and tools/."
        )
    config = validate(
        _CheckoutConfig, load_document(root / RESTGYM_CONFIG) or {}, root / RESTGYM_CONFIG
    )
    cpus, memory_gb = float(config.minimum_cpus), float(config.minimum_ram_gb)
    # A machine with less than this still does one run at a time.
    shared = {"context": root, "cpus": cpus / 2, "memory_gb": memory_gb / 2, **_CONTAINER_LIMITS}
    apis = {
        name: {**shared, **own, "spec": find_spec(root / "apis", name)}
        for name, own in _programs(root, "api")
    }
    # RESTgym expects a tool to keep going for the whole budget.
    tools = {name: {**shared, **own, "restart": True} for name, own in _programs(root, "tool")}
    programs = {"apis": apis, "tools": tools}
    absent = {key: _absent_submodules(root, key) for key in programs}
    return Checkout(root, float(config.time_budget_mins) * 60, programs, absent)


def _programs(root: Path, kind: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name and the own fields of each API or tool that the checkout has a folder for."""
    parent = root / f"{kind}s"
    for folder in sorted(parent.iterdir()) if parent.is_dir() else ():
        if folder.name.startswith(("#", ".")) or not folder.is_dir():
            continue
        config = folder / f"restgym-{kind}-config.yml"
        manifest = min(folder.glob(f"restgym-{kind}-manifest.y*ml"), default=None)
        if config.is_file() or manifest:
            enabled = not config.is_file() or _is_enabled(config)
            stated = manifest_fields(manifest, enabled) if manifest else {}
            yield folder.name, {**stated, "enabled": enabled, "dockerfile": folder / "Dockerfile"}
        elif folder.name not in _absent_submodules(root, parent.name):
            warn(
                "%s is left out, because it has no %s and no restgym-%s-manifest.yaml.",
                *(folder, config.name, kind),
            )


def _is_enabled(config: Path) -> bool:
    return validate(_ProgramConfig, load_document(config) or {}, config).enabled


def _absent_submodules(root: Path, key: str) -> list[str]:
    """The names of the submodules under apis/ or tools/ whose folders are empty or missing."""
    listing = root / ".gitmodules"
    text = listing.read_text("utf-8-sig", errors="replace") if listing.is_file() else ""
    names = re.findall(rf"^\s*path\s*=\s*{key}/([^/\s]+)\s*$", text, re.MULTILINE)
    return sorted(name for name in names if not any((root / key / name).glob("[!.]*")))
