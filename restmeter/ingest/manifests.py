"""Reads the fault rules that a RESTgym checkout keeps beside an API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from restmeter.config.fault_rules import FaultRules, parse_threshold
from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document

_CONFIG_KEY = "jaccard_similarity_threshold"


def manifest_rules(api_folder: Path) -> FaultRules:
    """What the manifest says, then what the older config file says. Either may be absent."""
    manifest = _find(api_folder, "restgym-api-manifest")
    config = _find(api_folder, "restgym-api-config")
    rules = FaultRules()
    if manifest:
        section = _table(load_document(manifest), str(manifest)).get("server_errors")
        where = f"{manifest}: server_errors"
        rules = FaultRules.parse(_table(section, where), where)
    if config:
        threshold = _table(load_document(config), str(config)).get(_CONFIG_KEY)
        rules = rules.over(FaultRules(parse_threshold(threshold, f"{config}: {_CONFIG_KEY}")))
    return rules


def _find(folder: Path, stem: str) -> Path | None:
    paths = (folder / f"{stem}.yaml", folder / f"{stem}.yml")
    return next((path for path in paths if path.is_file() and path.stat().st_size), None)


def _table(value: object, where: str) -> Mapping[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise RestmeterError(f"{where} holds no settings. Write them as `name: value` lines.")
    return value
