"""Reads the fault rules that a RESTgym checkout keeps beside an API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from restmeter.config.fault_rules import FaultRules
from restmeter.config.problems import read_named
from restmeter.config.values import read_threshold
from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document

_CONFIG_KEY = "jaccard_similarity_threshold"


def manifest_rules(api_folder: Path) -> FaultRules:
    """What the manifest says, then what the older config file says. Either may be absent."""
    manifest = _find_yaml(api_folder, "restgym-api-manifest")
    config = _find_yaml(api_folder, "restgym-api-config")
    rules = FaultRules()
    if manifest:
        where = f"{manifest}: server_errors"
        section = _as_settings(load_document(manifest), manifest).get("server_errors")
        if table := _as_settings(section, where):
            rules = FaultRules.parse(table, where)
    if config:
        # Nearly every API of a checkout has this file, so its one key is read without pydantic.
        written = _as_settings(load_document(config), config).get(_CONFIG_KEY)
        if written is not None:
            threshold = read_named(f"{config}: {_CONFIG_KEY}", read_threshold, written)
            rules = rules.over(FaultRules(threshold))
    return rules


def _find_yaml(folder: Path, stem: str) -> Path | None:
    paths = (folder / f"{stem}.yaml", folder / f"{stem}.yml")
    return next((path for path in paths if path.is_file() and path.stat().st_size), None)


def _as_settings(value: object, where: object) -> Mapping[str, Any]:
    """A YAML file or section as a mapping, which is empty if it holds nothing."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise RestmeterError(f"{where} holds no settings. Write them as `name: value` lines.")
    return value
