"""The small baseline file: sorted JSON with a format version."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document
from restmeter.formats.files import read_text
from restmeter.gate.model import CODE_METRICS, Api, Count, Snapshot

FORMAT = 1
_MARK = "restmeter_baseline"
_MOST_BYTES = 16 << 20
_NONE = type(None)
_API = {"title": str | _NONE, "covered": list, "missed": list, "code": dict, "faults": dict}
_FAULT = {"algorithm": int, "rules": str, "description": str, "example": dict | _NONE}
_EXAMPLE = {"method": str, "path": str, "operation": str | _NONE, "status": int}


def is_one(path: Path) -> bool:
    with suppress(RestmeterError):
        if path.is_file() and path.stat().st_size < _MOST_BYTES:
            text = read_text(path, _MOST_BYTES)
            return f'"{_MARK}"' in text and "\0" not in text.rstrip("\0")
    return False


def read(path: Path) -> Snapshot:
    document = load_document(path)
    try:
        _expect(document, {_MARK: int}, "the top")
        if document[_MARK] != FORMAT:
            raise RestmeterError(
                f"{path} is a baseline of format {document[_MARK]}, and this restmeter reads "
                f"format {FORMAT}. Upgrade restmeter."
            )
        _expect(document, {"definitions": str, "apis": dict}, "the top")
        apis = {name: _api(api, name) for name, api in document["apis"].items()}
    except ValueError as error:
        raise RestmeterError(
            f"{path} is a damaged baseline: {error}. Restore it, or write it with --save-baseline."
        ) from None
    return Snapshot(document["definitions"], apis)


def text(snapshot: Snapshot, path: Path) -> str:
    """Examples that the file at `path` already has stay, so that only real changes show."""
    before: dict[str, Api] = {}
    with suppress(RestmeterError):
        before = read(path).apis if is_one(path) else {}
    apis = {}
    for name, api in snapshot.apis.items():
        faults = dict(api.faults)
        for signature, old in (before[name].faults if name in before else {}).items():
            new = faults.get(signature)
            if new and old["example"] and all(old[k] == new[k] for k in ("algorithm", "rules")):
                faults[signature] = old
        apis[name] = {
            "title": api.title,
            "covered": sorted(api.covered),
            "missed": sorted(api.missed),
            "code": {metric: count._asdict() for metric, count in api.counts.items()},
            "faults": faults,
        }
    document = {_MARK: FORMAT, "definitions": snapshot.definitions, "apis": apis}
    return json.dumps(document, indent=2, sort_keys=True) + "\n"


def _api(api: Any, name: str) -> Api:
    _expect(api, _API, name)
    if not all(isinstance(operation, str) for operation in api["covered"] + api["missed"]):
        raise ValueError(f"an operation of {name} is not text")
    counts = {}
    for metric, count in api["code"].items():
        _expect(count, {"covered": int, "total": int}, f"{name}, {metric}")
        counts[metric] = covered, total = Count(count["covered"], count["total"])
        if metric not in CODE_METRICS or not 0 <= covered <= total or not total:
            raise ValueError(f"{name} cannot have {covered} of {total} for {metric}")
    for signature, fault in api["faults"].items():
        _expect(fault, _FAULT, f"fault {signature}")
        if fault["example"] is not None:
            _expect(fault["example"], _EXAMPLE | {"response": str, "echoed": list}, signature)
    return Api(api["title"], set(api["covered"]), set(api["missed"]), counts, api["faults"])


def _expect(table: object, kinds: dict[str, Any], where: str) -> None:
    for key, kind in kinds.items():
        if not isinstance(table, dict) or key not in table or not isinstance(table[key], kind):
            raise ValueError(f"at {where}, {key} is missing or of the wrong type")
