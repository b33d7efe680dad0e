"""What did single requests run? It takes a run that was recorded with `--per-request`."""

import re
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.errors import RestmeterError, warn
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics.causes import reproducer
from restmeter.metrics.secrets import secret_names_by_spec
from restmeter.metrics.session import Session
from restmeter.store.database import Database

_MOST_SUSPECTS = 10  # stretches of lines, for each cause


def has_request_lines(database: Database) -> bool:
    query = "select 1 from _store.request_sets semi join _store.scope using (run_id) limit 1"
    return bool(database.value(query))


def require_request_lines(database: Database, what: str) -> None:
    if not has_request_lines(database):
        raise RestmeterError(
            f"{what} needs the lines of single requests. Record or replay with --per-request."
        )


def first_requests_on_line(
    session: Session, file: str, line: int, run_id: int | None
) -> list[dict[str, Any]]:
    """The first request of each run, or of this one, that ran a line, with a reproducer."""
    database = session.database(Keep.ALL, Details.LINES)
    query = queries.read("select/first_requests_on_line")
    rows = database.records(query, {"file": file, "line": line, "run_id": run_id})
    declared = secret_names_by_spec(session)
    for row in rows:
        sent = row.pop("sent")
        row["curl"] = reproducer(sent, declared(sent["spec_id"]))
    return rows


def code_of_operation(database: Database, name: str) -> pa.Table:
    """The stretches of lines that the requests to an operation ran."""
    require_request_lines(database, "--operation")
    if not (parts := re.fullmatch(r"\s*([A-Za-z]+)\s+(/\S*)\s*", name)):
        raise RestmeterError(f"--operation is {name!r}. Write it as in 'GET /pets/{{id}}'.")
    method, path = parts[1].upper(), parts[2]
    pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^/{}]*\}", path)))
    params = {"name": f"{method} {path}", "method": method, "path": pattern}
    rows = database.table(queries.read("select/operation_code"), params)
    if not rows.num_rows:
        warn(
            "no request to %s ran any code. `restmeter operations SOURCE` lists the operations.",
            params["name"],
        )
    return rows


def suspect_lines(database: Database) -> pa.Table:
    """The lines that are likeliest to hold each fault of which there is no trace."""
    require_request_lines(database, "--suspects")
    rows = database.table(queries.read("select/suspect_lines"), {"most": _MOST_SUSPECTS})
    if not rows.num_rows:
        warn("no fault lacks a trace. For those that have one: restmeter faults SOURCE --by cause")
    return rows
