"""The small baseline file: sorted JSON with a format version."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document
from restmeter.formats.files import read_text
from restmeter.gate.behaviour_json import behaviour_from_json, behaviour_to_json
from restmeter.gate.model import ApiSnapshot, Causes, Count, Snapshot, TracedCause

FORMAT = 2  # format 1 lacks what the operations do
_VERSION_KEY = "restmeter_baseline"
_DAMAGED = "It is a damaged baseline. Restore it, or write it with --save-baseline."
_MOST_BYTES = 64 << 20


def is_baseline_file(path: Path) -> bool:
    """Whether a path is a baseline file, as opposed to a study or a log."""
    with suppress(RestmeterError):
        if path.is_file() and path.stat().st_size < _MOST_BYTES:
            text = read_text(path, _MOST_BYTES)
            # The version is the last key, so a file that was cut short is known by its first.
            is_ours = f'"{_VERSION_KEY}"' in text or re.match(r'\{\s*"apis": \{', text)
            return bool(is_ours) and "\0" not in text.rstrip("\0")
    return False


def read(path: Path) -> Snapshot:
    """Load a baseline, or say where it is damaged."""
    from restmeter.config.validation import validate
    from restmeter.gate.baseline_schema import BaselineFile

    try:
        document = load_document(path)
    except RestmeterError as error:
        raise RestmeterError(f"{error} {_DAMAGED}") from None
    version = document.get(_VERSION_KEY) if isinstance(document, dict) else None
    if isinstance(version, int) and not 1 <= version <= FORMAT:
        raise RestmeterError(
            f"{path} is a baseline of format {version}, and this restmeter reads "
            f"formats 1 to {FORMAT}. Upgrade restmeter."
        )
    try:
        validate(BaselineFile, document, path)
    except RestmeterError as error:
        raise RestmeterError(f"{error} {_DAMAGED}") from None
    apis = {name: _api_from_json(api) for name, api in document["apis"].items()}
    return Snapshot(document["definitions"], apis)


def saved_apis(path: Path) -> dict[str, ApiSnapshot]:
    """What a file that is about to be replaced holds. Nothing, if it is no sound baseline."""
    with suppress(RestmeterError):
        return read(path).apis if is_baseline_file(path) else {}
    return {}


def to_json(snapshot: Snapshot, before: dict[str, ApiSnapshot]) -> str:
    """The JSON to save in place of `before`. What is still true stays, so only changes show."""
    apis = {}
    for name, api in snapshot.apis.items():
        faults = dict(api.faults)
        saved = before.get(name) or ApiSnapshot(None, set(), set())
        for signature, old in saved.faults.items():
            new = faults.get(signature)
            if new and old["example"] and all(old[k] == new[k] for k in ("algorithm", "rules")):
                faults[signature] = old
        apis[name] = {
            "title": api.title,
            "covered": sorted(api.covered),
            "missed": sorted(api.missed),
            "code": {metric: count._asdict() for metric, count in api.counts.items()},
            "faults": faults,
            "causes": _causes_to_json(api.causes or {}, saved.causes or {}),
            "logged": _causes_to_json(api.logged, saved.logged),
            "server_log": api.has_server_log,
            "rules": api.rules,
        } | (behaviour_to_json(api.behaviour) if api.behaviour else {})
    document = {_VERSION_KEY: FORMAT, "definitions": snapshot.definitions, "apis": apis}
    return json.dumps(document, indent=2, sort_keys=True) + "\n"


def _api_from_json(api: dict[str, Any]) -> ApiSnapshot:
    counts = {metric: Count(c["covered"], c["total"]) for metric, c in api["code"].items()}
    return ApiSnapshot(
        api["title"],
        set(api["covered"]),
        set(api["missed"]),
        counts,
        api["faults"],
        _causes_from_json(api["causes"]) if "causes" in api else None,
        _causes_from_json(api.get("logged", {})),
        api.get("server_log", False),
        api.get("rules"),
        behaviour=behaviour_from_json(api),
    )


def _causes_to_json(causes: Causes, saved: Causes) -> dict[str, Any]:
    """Another folder may give a cause another id, and other requests other messages."""
    saved_at = {(cause.site, cause.description): name for name, cause in saved.items()}
    entries = {}
    for name, cause in sorted(causes.items()):
        former = saved_at.pop((cause.site, cause.description), None)
        if former is not None and (former == name or former not in causes):
            name, messages = former, saved[former].messages
            if cause.messages <= messages or min(len(messages), len(cause.messages)) > 1:
                cause = cause._replace(messages=messages)
        entries[name] = {
            "site": cause.site,
            "description": cause.description,
            "operations": sorted(cause.operations),
            "messages": sorted(cause.messages),
        } | ({"ruled": sorted(cause.ruled)} if cause.ruled else {})
    return entries


def _causes_from_json(entries: dict[str, Any]) -> Causes:
    return {
        name: TracedCause(
            entry["site"],
            entry["description"],
            frozenset(entry["operations"]),
            frozenset(entry["messages"]),
            frozenset(entry.get("ruled", ())),
        )
        for name, entry in entries.items()
    }
