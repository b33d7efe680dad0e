"""Why did the requests fail? The causes and the other logged errors, each with an example."""

from collections.abc import Callable, Collection
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.faults.ids import storable
from restmeter.faults.reproducers import curl_line
from restmeter.faults.request_secrets import RequestSecrets
from restmeter.faults.signatures.pages import read_error
from restmeter.faults.traces import Trace, render, trace_in_body
from restmeter.formats.bodies import decode_body
from restmeter.ingest.facts import Keep
from restmeter.ingest.log_facts import UNSURE
from restmeter.metrics.secrets import credentials_by_api, secret_names_by_spec
from restmeter.metrics.session import Session

Row = dict[str, Any]

_LONGEST_RESPONSE = 2000
_SHOWN = dict.fromkeys(("message", "trace", "request"), pa.string())
_EXAMPLE = pa.schema(_SHOWN | {"status": pa.int32(), "response": pa.string(), "curl": pa.string()})
_LOGGED_EXAMPLE = pa.schema(_SHOWN | {"curl": pa.string()})
_LOGGED_COLUMNS = [
    *("api", "fault_cause", "description", "frame", "errors", "runs", "statuses"),
    *("first_tool", "first_run", "first_seq", "log", "line"),
]


def list_causes(session: Session) -> pa.Table:
    """The view `fault_causes`, with the trace, the exchange and a curl line of a small example."""
    found = session.select(queries.read("select/cause_examples"), keep=Keep.HEADERS).to_pylist()
    examples = dict(
        zip(((r["api"], r["fault_cause"]) for r in found), _examples(session, found), strict=True)
    )
    rows = session.select("from main.fault_causes")
    keys = zip(rows["api"].to_pylist(), rows["fault_cause"].to_pylist(), strict=True)
    return _side_by_side(rows, pa.Table.from_pylist([examples[key] for key in keys], _EXAMPLE))


def list_other_errors(session: Session) -> pa.Table:
    """One row per API and cause of the logged errors that are no fault."""
    rows = session.select(queries.read("select/other_errors"), keep=Keep.ALL)
    shown = pa.Table.from_pylist(_examples(session, rows.to_pylist()), _LOGGED_EXAMPLE)
    return _side_by_side(rows.select(_LOGGED_COLUMNS), shown)


def reproducer(row: Row, declared: Collection[str]) -> str:
    """The curl line for a row that has a request's columns."""
    line = curl_line(
        row["method"] or b"GET",
        row["path"] or b"/",
        row["request_headers"],
        row["request_body"],
        decompressed=row["decompressed"],
        credentials=declared,
    )
    return line + (" # the log holds only the start of this body" if row["is_cut"] else "")


def _examples(session: Session, rows: list[Row]) -> list[Row]:
    declared = secret_names_by_spec(session)
    credentials = credentials_by_api(session) if any(row["links"] for row in rows) else None
    shown = []
    for row in rows:
        names = declared(row["spec_id"])
        request = row["path"], row["request_headers"], row["request_body"]
        secrets = RequestSecrets(*request, decompressed=row["decompressed"], declared=names)
        # Without the very request, there is no telling which part of a message is a secret.
        if row["seq"] is None or row["joined_by"] == UNSURE:
            row["messages"] = ()
        if credentials and row["links"]:
            secrets.add(None, credentials(row["api"], names), None, decompressed=False)
        if row["links"] and row["messages"]:
            _add_nearby_requests(session, row, secrets)
        shown.append(_example(row, names, secrets.masked))
    return shown


def _add_nearby_requests(session: Session, row: Row, secrets: RequestSecrets) -> None:
    """Even a sure join is sure only of the cause, so the message may be about a neighbour."""
    place = {"run_id": row["run_id"], "seq": row["seq"]}
    for near in session.select(queries.read("select/nearby_requests"), place).to_pylist():
        request = near["path"], near["request_headers"], near["request_body"]
        secrets.add(*request, decompressed=row["decompressed"])


def _example(row: Row, declared: Collection[str], masked: Callable[[str], str]) -> Row:
    """What is shown of one exchange and its error, with a mask for each secret."""
    response = row.get("response_headers"), row.get("response_body")
    text = decode_body(*response, row["decompressed"]).text
    trace = trace_in_body(text)
    if row["links"]:
        trace = Trace.from_json(row["links"]).with_messages(row["messages"])
    trace = trace and trace.with_messages([masked(message) for message in trace.messages])
    message = (
        trace.root.message if trace else masked(read_error(text, None).message[:_LONGEST_RESPONSE])
    )
    shown = {
        "message": message,
        "trace": trace and render(trace),
        "response": masked(text[:_LONGEST_RESPONSE]),
    }
    if row["method"] is not None:
        line = b" ".join([row["method"], row["path"] or b"/"]).decode(errors="backslashreplace")
        shown |= {"request": masked(line), "curl": reproducer(row, declared)}
    texts = {name: storable(value) if value else None for name, value in shown.items()}
    return texts | {"status": row.get("status")}


def _side_by_side(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table([*left.columns, *right.columns], [*left.column_names, *right.column_names])
