"""Reads a RESTgym checkout as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from restmeter.config.validation import Amount, Model, Wants, Wording, satisfies, validate
from restmeter.errors import RestmeterError, warn
from restmeter.formats.documents import load_document
from restmeter.ingest.api_folders import find_spec

RESTGYM_CONFIG = "restgym-config.yml"
_CONTAINER_LIMITS = {"max_cpus": 8, "max_memory_gb": 16}  # what RESTgym allows each container
# RESTgym reads YAML 1.1, where all these are booleans.
_BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}

# RESTgym also takes a whole number in quotes.
_QuotedNumber = Annotated[str, satisfies(lambda text: text.strip().isdecimal() and float(text) > 0)]
_NUMBER = "a number above 0, without quotes or a unit"


class _RestgymFile(Model):
    """The base of the models of RESTgym's YAML files.

    Other keys may be there: they belong to RESTgym's other programs, or to a fork.
    """

    model_config = ConfigDict(extra="ignore")
    wording = Wording(not_a_table="{key} must have lines such as `name: value`. Correct it.")


class _CheckoutConfig(_RestgymFile):
    minimum_cpus: Annotated[Amount | _QuotedNumber, Wants(_NUMBER, example="minimum_cpus: 4")]
    minimum_ram_gb: Annotated[Amount | _QuotedNumber, Wants(_NUMBER, example="minimum_ram_gb: 4")]
    time_budget_mins: Annotated[
        Amount | _QuotedNumber, Wants(_NUMBER, example="time_budget_mins: 60")
    ]


class _ProgramConfig(_RestgymFile):
    enabled: Annotated[
        bool,
        BeforeValidator(lambda word: _BOOLEAN_WORDS.get(str(word).lower())),
        Wants("true or false"),
    ]


@dataclass(frozen=True)
class Checkout:
    """What a RESTgym checkout says about an experiment.

    `programs` has, for "apis" and "tools", the fields of each name, with `enabled`.
    """

    root: Path
    budget_s: float
    programs: dict[str, dict[str, dict[str, Any]]]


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
    return Checkout(root, float(config.time_budget_mins) * 60, {"apis": apis, "tools": tools})


def _programs(root: Path, kind: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name and the own fields of each API or tool that the checkout has a folder for."""
    parent = root / f"{kind}s"
    for folder in sorted(parent.iterdir()) if parent.is_dir() else ():
        if folder.name.startswith(("#", ".")) or not folder.is_dir():
            continue
        manifest = folder / f"restgym-{kind}-config.yml"
        if manifest.is_file():
            enabled = validate(_ProgramConfig, load_document(manifest) or {}, manifest).enabled
            yield folder.name, {"enabled": enabled, "dockerfile": folder / "Dockerfile"}
        else:
            warn("%s is left out, because it has no %s.", folder, manifest.name)
