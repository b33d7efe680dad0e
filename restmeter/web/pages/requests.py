"""The requests behind a number, and one whole exchange."""

import json
from dataclasses import replace

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.metrics.exchanges import Position, RequestFilter, find_requests, read_exchange
from restmeter.proxy_addons.grpc_calls import code_name
from restmeter.report.parts import Part, Row, Section, Table, shortened, table_parts
from restmeter.web.links import SCOPE
from restmeter.web.visit import Download, NotFound, Page, Visit, one_section

_PAGE_ROWS = 50
_MOST_SAVED = 100_000
_LONGEST_SHOWN = 200_000  # characters of a body. The download has it all
_HIDDEN_FILTERS = ("cause", "bucket", "signature", "endpoint", "kind", "field")


def found_requests(visit: Visit) -> Page | Download:
    wanted = RequestFilter(
        operation=visit.get("operation"),
        status=visit.get("status"),
        cause=visit.get("cause"),
        signature=visit.get("signature"),
        bucket=visit.number("bucket") if visit.get("bucket") else None,
        endpoint=visit.get("endpoint"),
        text=visit.get("text"),
    )
    if visit.get("kind"):
        wanted = wanted._replace(operation=None, seqs=_requests_of_finding(visit))
    if visit.get("download"):
        return _saved(visit, wanted)
    with visit.snapshot.question() as session:
        found = find_requests(session, visit.run_ids, wanted, _PAGE_ROWS, _after(visit))
    run_facts = visit.snapshot.run_facts
    same_api = [
        r for r in visit.snapshot.data.merged_operations if visit.get("api") in (None, r["api"])
    ]
    choices = {key: sorted({facts[key] for facts in run_facts}) for key in ("api", "tool")}
    choices["run"] = (
        sorted({facts["run"] for facts in visit.run_facts}) if visit.get("tool") else []
    )
    choices["operation"] = [*dict.fromkeys(row["operation"] for row in same_api), "none"]
    values = {
        "found": found,
        "choices": choices,
        "hidden": {name: value for name in _HIDDEN_FILTERS if (value := visit.get(name))},
        "next": found.resume and visit.links.changed({"after": json.dumps(found.resume)}),
        "is_cut_short": found.resume and len(found.rows) < _PAGE_ROWS,
    }
    parts = _request_table(visit, found.rows)
    return Page(
        "Requests", one_section(parts), visit.scope, template="requests.html", values=values
    )


def _request_table(visit: Visit, rows: list[Row]) -> list[Part]:
    shown = [row | {"path": shortened(row["path"] or "", 300)} for row in rows]
    columns = f"seq {visit.scope_columns()}method path status operation elapsed_s fault_cause"
    if any(row["outcome"] != "answered" for row in rows):
        columns += " outcome"
    tables = table_parts("This page", shown, columns)
    return [replace(table, is_paged_elsewhere=True) for table in tables if isinstance(table, Table)]


def one_request(visit: Visit) -> Page:
    exchange = _exchange(visit)
    key = {name: exchange[name] for name in (*SCOPE, "seq")}
    logged = visit.snapshot.select("errors_of_request", **key)
    lines = visit.snapshot.select("lines_of_request", **key)
    (run,) = visit.in_scope(visit.snapshot.data.runs)
    code = exchange["grpc_status"]
    values = {
        "exchange": exchange,
        "logged": logged,
        "grpc_status": None if code is None else f"{code_name(code)} ({code})",
        "longest": _LONGEST_SHOWN,
        "has_next": exchange["seq"] < run["requests"],
    }
    ran = Section("Code that it ran", table_parts("Lines", lines, "file lines line_numbers"))
    title = shortened(f"{exchange['method']} {exchange['path']}", 120)
    return Page(title, [ran], visit.scope, template="exchange.html", values=values)


def body_file(visit: Visit) -> Download:
    """A body's bytes, as they were logged."""
    exchange, side = _exchange(visit), visit.require("side")
    if side not in ("request", "response") or exchange[f"{side}_body"] is None:
        raise NotFound("the study does not hold that body.")
    return Download(f"{side}-{exchange['seq']}.bin", exchange[f"{side}_body"])


def _exchange(visit: Visit) -> Row:
    with visit.snapshot.question() as session:
        exchange = read_exchange(session, visit.facts["run_id"], visit.number("seq"))
    if exchange is None:
        raise NotFound(f"this run has no request {visit.number('seq')}.")
    return exchange


def _requests_of_finding(visit: Visit) -> list[int]:
    finding = {"kind": visit.get("kind"), "field": visit.get("field") or ""}
    (row,) = visit.snapshot.select(
        "finding_requests",
        run_id=visit.facts["run_id"],
        operation=visit.get("operation"),
        **finding,
    )
    return list(row["seqs"])


def _saved(visit: Visit, wanted: RequestFilter) -> Download:
    rows: list[Row] = []
    after = None
    while len(rows) <= _MOST_SAVED:
        with visit.snapshot.question() as session:
            found = find_requests(session, visit.run_ids, wanted, _MOST_SAVED // 4, after)
        rows, after = rows + found.rows, found.resume
        if after is None and len(rows) <= _MOST_SAVED:
            return Download.of_rows("requests", pa.Table.from_pylist(rows), "csv")
    raise RestmeterError(f"more than {_MOST_SAVED:,} requests fit. Narrow the filter, or use SQL.")


def _after(visit: Visit) -> Position | None:
    if not (text := visit.get("after")):
        return None
    try:
        match json.loads(text):
            case [str(api), str(tool), str(run), int(seq)] if 0 <= seq < 2**62:
                return api, tool, run, seq
    except (ValueError, RecursionError):
        pass
    raise RestmeterError("the address is damaged in its part `after`. Leave that out.")
