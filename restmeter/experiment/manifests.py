"""Reads what a RESTgym manifest says about running an API or a tool."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from restmeter.config.validation import Amount, Model, Wants, validate
from restmeter.errors import warn
from restmeter.experiment.restgym_files import RestgymFile, YamlFlag
from restmeter.formats.documents import load_document
from restmeter.formats.files import read_text


class _Gpus(RestgymFile):
    count: Annotated[int, Field(ge=0), Wants("a whole number, such as 1")] = 1
    min_vram_gb: Amount | None = None


def _as_gpus(written: object) -> object:
    return {"count": int(written)} if isinstance(written, int) else written


class _Requirements(Model):
    model_config = ConfigDict(extra="allow")

    gpu: Annotated[_Gpus | None, BeforeValidator(_as_gpus)] = None
    internet: YamlFlag = False


class _Manifest(RestgymFile):
    version: Annotated[str | int | float | None, Wants("a version in quotes")] = None
    requirements: _Requirements | None = None


def manifest_fields(path: Path, is_enabled: bool) -> dict[str, Any]:
    """The fields of a `Program` for a manifest. Warns of requirements that nothing provides."""
    manifest = validate(_Manifest, load_document(path) or {}, path)
    needs = manifest.requirements or _Requirements()
    fields: dict[str, Any] = {"outbound_network": needs.internet}
    if manifest.version is not None:
        # Without quotes, YAML makes 1.1 of 1.10.
        number = re.search(r"^version:[ \t]*([\d.]+)\s*(#.*)?$", read_text(path), re.MULTILINE)
        fields["version"] = number[1] if number else str(manifest.version)
    if needs.gpu and needs.gpu.count:
        fields |= {"gpu": True, "min_gpus": needs.gpu.count}
        fields["min_vram_gb"] = needs.gpu.min_vram_gb or 0
    others = [f"{key}: {value}" for key, value in (needs.model_extra or {}).items() if value]
    if others and is_enabled:
        warn(
            "%s requires %s, which restmeter does not arrange. See to it, as with cpus and "
            "memory_gb in an experiment.toml, or it may do worse than it can.",
            *(path, ", ".join(others)),
        )
    return fields
