"""A draft of an API's OpenAPI document, learned from its traffic. It has no examples or enums."""

import json
import logging
from pathlib import Path
from typing import Any

import yaml

from restmeter import queries
from restmeter.errors import RestmeterError, warn
from restmeter.export.destinations import (
    is_file_of_kind,
    new_folder,
    require_empty,
    require_new,
    safe_file_name,
    write_new_file,
)
from restmeter.export.openapi.document import draft_document, runs_with_operations
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi.path_items import find_operations
from restmeter.output.files import replacing
from restmeter.output.text import count_with_noun
from restmeter.store.database import Database

log = logging.getLogger("restmeter")


def write(session: Session, out: Path) -> None:
    """Write `API.yaml` for each API into the folder `out`, or one API's draft to the file `out`."""
    is_file = is_file_of_kind(out, (".yaml", ".yml", ".json"))
    (require_new if is_file else require_empty)(out)
    database = session.database(Keep.ALL)
    apis = [row["api"] for row in database.records("select distinct api from _store.scope")]
    if is_file and len(apis) > 1:
        raise RestmeterError(
            f"{out} can hold one API, but there are {len(apis)}. Give -o a folder, or choose "
            f"one: --api {min(apis)}"
        )
    drafts = {api: draft for api in sorted(apis) if (draft := _draft(database, api))}
    if not drafts:
        raise RestmeterError(
            "no answered REST request has an operation, so there is nothing to describe. "
            "See why with: restmeter operations SOURCE --unmatched"
        )
    if is_file:
        with replacing(out) as file:
            file.write(_as_text(drafts[apis[0]], out.suffix.lower() == ".json").encode())
    else:
        with new_folder(out) as folder:
            for api, draft in drafts.items():
                write_new_file(folder / f"{safe_file_name(api)}.yaml", [_as_text(draft, False)])
    for api in sorted(set(apis) - drafts.keys()):
        warn("%s is left out: none of its answered requests has an operation.", api)
    operations = sum(len(find_operations(draft)) for draft in drafts.values())
    log.info(
        "%s: %s written. A logged value, such as a customer's name, may have been taken for a word "
        "of a path or for a field. Before you share the draft, read its paths and field names, and "
        "search it for names that you know. In a path, replace such a word with a {parameter}.",
        *(out, count_with_noun(operations, "operation")),
    )


def _draft(database: Database, api: str) -> dict[str, Any] | None:
    """One API's draft, with a word to the user on what it rests on. None if it would be empty."""
    runs = runs_with_operations(database, api)
    if not runs or not (draft := draft_document(database, runs))["paths"]:
        return None
    if runs[0]["spec_id"]:
        log.info(
            "%s has a specification, which gives the draft its paths. All else is from the "
            "traffic, and operations without any are left out.",
            api,
        )
    else:
        log.info("The paths of %s are inferred. List them with: restmeter operations SOURCE", api)
    if any(run["lacks_bodies"] or run["keep"] < Keep.ALL for run in runs):
        warn("%s has a log without bodies, which gives no schemas of requests or responses.", api)
    for row in database.records(queries.read("select/generate_unmatched"), {"api": api}):
        warn(
            "requests to %s that succeeded but match no operation are left out: %s. "
            "List them with: restmeter operations SOURCE --unmatched",
            *(api, f"{row['requests']:,}"),
        )
    return draft


def _as_text(draft: dict[str, Any], as_json: bool) -> str:
    text = json.dumps(draft, indent=2) + "\n"
    if as_json:
        return text
    # Read back, it shares no node, so YAML needs no aliases.
    return yaml.safe_dump(json.loads(text), sort_keys=False, width=100)
