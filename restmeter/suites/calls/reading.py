"""Reads the calls of a study, run by run."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import compress, islice
from typing import Any, NamedTuple

from restmeter import queries
from restmeter.errors import RestmeterError, warn
from restmeter.export.openapi.document import runs_with_operations
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi.credentials import declared_places
from restmeter.output.progress import working
from restmeter.output.text import count_with_noun, in_short
from restmeter.protos.bodies import PROBLEM_START, is_transcoded
from restmeter.protos.method_names import MethodName
from restmeter.protos.rpc_kinds import STREAMS_OUT
from restmeter.store.bulk import pages_of_run
from restmeter.store.database import Database
from restmeter.suites.calls.answers import AnswerParser
from restmeter.suites.calls.call import ANSWER, BODY, HEADERS, Call
from restmeter.suites.calls.sent_requests import RequestReader, SentRequest
from restmeter.suites.large_bodies import LargeBodies
from restmeter.suites.targets import Targets

# An access log may have many millions, and a run's calls are held together.
_MOST_CALLS_WITHOUT_BODIES = 200_000
_ROWS_TO_PYTHON = 256


class _Row(NamedTuple):
    """The columns of `select/replay_calls` that make a call."""

    seq: int
    started_at: float | None
    client: str | None
    test: str | None
    method: str
    template: str
    target: bytes
    status: int | None
    outcome: str
    body_problem: str | None
    request_bytes: int
    request_headers: bytes | None
    request_body: bytes | None
    request_size: int | None
    response_headers: bytes | None
    response_body: bytes | None
    response_size: int | None


def runs_to_learn_from(session: Session) -> list[dict[str, Any]]:
    """The runs of the sources' one API, each with the `document` that names its operations."""
    database = session.database(Keep.ALL)
    apis = [r["api"] for r in database.records("select distinct api from _store.scope order by 1")]
    if len(apis) > 1:
        raise RestmeterError(
            f"the sources hold {len(apis)} APIs ({', '.join(apis)}), but this works on one. "
            f"Try: --api {apis[0]}"
        )
    runs = runs_with_operations(database, apis[0]) if apis else []
    if apis and not runs:
        is_restgym = database.value("select _store.is_restgym()")
        why = "RESTgym's definitions infer none" if is_restgym else "its traffic shows none"
        raise RestmeterError(
            f"{apis[0]} has no specification to name its operations, and {why}. Try: --spec FILE"
        )
    return runs


def read_calls(session: Session) -> Iterator[Call]:
    """Each request that matched an operation, in order. The sources must be of one API."""
    large, left_out = LargeBodies(), defaultdict[str, Counter[str]](Counter)
    for run in runs_to_learn_from(session):
        if run["keep"] < Keep.ALL and not run["lacks_bodies"]:
            warn("%s/%s was stored without bodies, but for faults.", run["tool"], run["run"])
        yield from _calls_of_run(session.database(Keep.ALL), run, large, left_out)
    for reason, counts in left_out.items():
        calls = count_with_noun(counts.total(), "gRPC call")
        warn("left out %s of %s: %s", calls, in_short(sorted(counts), 3), reason)


def _calls_of_run(
    database: Database, run: dict[str, Any], large: LargeBodies, left_out: dict[str, Counter[str]]
) -> Iterator[Call]:
    """`left_out` counts the gRPC calls that are no steps, by the reason and the method."""
    run_id, targets = run["run_id"], Targets.of_document(run["document"])
    decompressed = database.value("select decompressed from _store.runs where run_id = ?", [run_id])
    keys = declared_places(json.loads(run["document"]))
    reader = RequestReader(targets, keys, large, decompressed=decompressed)
    parser, rows = AnswerParser(decompressed=decompressed), _rows(database, run_id)
    with working("Reading requests") as progress:
        for row in islice(rows, _MOST_CALLS_WITHOUT_BODIES if run["lacks_bodies"] else None):
            progress.done += 1
            name, status = f"{row.method} {row.template}", row.status
            request = reader.read(
                name, row.target, row.request_headers, row.request_body, row.request_bytes
            )
            if isinstance(request, str):
                left_out[request][row.template] += 1
                continue
            if rpc := targets.operation(name).rpc:
                request = _as_call_went(request, rpc, row)
                row = row if is_transcoded(row.response_body) else row._replace(response_body=None)
            yield Call(
                request,
                status,
                status is not None and status < 400,
                run_id,
                row.seq,
                row.started_at,
                row.client,
                row.test,
                _unlogged_parts(row, request.headers),
                row.request_headers,
                row.response_headers,
                large.response(row.response_body),
                parser,
            )
    if next(rows, None):
        warn(
            "only the first %s requests of %s are read. Choose others with --path-prefix.",
            *(f"{_MOST_CALLS_WITHOUT_BODIES:,}", run["run"]),
        )


def _rows(database: Database, run_id: int) -> Iterator[_Row]:
    for page in pages_of_run(database, queries.read("select/replay_calls"), run_id):
        for batch in page.select(_Row._fields).to_batches(_ROWS_TO_PYTHON):
            yield from map(_Row._make, zip(*batch.to_pydict().values(), strict=True))


def _as_call_went(request: SentRequest, rpc: str, row: _Row) -> SentRequest:
    """A gRPC call's request, with what the log shows of its decoding and of its end."""
    is_unsure = (row.body_problem or "").startswith(f"{PROBLEM_START}request")
    is_left_poll = row.status is None and MethodName(request.operation).waits
    stays_open = (rpc in STREAMS_OUT and row.outcome == "cut") or is_left_poll
    if not (is_unsure or stays_open):
        return request
    return request.with_step(replace(request.step, may_be_refused=is_unsure, stays_open=stays_open))


def _unlogged_parts(row: _Row, headers: dict[str, str]) -> frozenset[str]:
    """What a log lacks of an exchange, as an access log or a HAR that was saved without bodies."""
    lacks_headers, lacks_body = row.request_headers is None, not row.request_body
    if lacks_body and row.request_size is None:
        takes_body = row.method in ("POST", "PUT", "PATCH")
        is_announced = headers.get("content-length", "0") != "0" or "transfer-encoding" in headers
        lacks_body = is_announced or (takes_body and (lacks_headers or "content-type" in headers))
    elif lacks_body:
        lacks_body = bool(row.request_size)
    lacks_answer = (
        row.response_body is None
        and row.response_size != 0
        and row.status not in (204, 304)
        and row.method != "HEAD"
    )
    return _parts(lacks_headers, lacks_body, lacks_answer)


@cache
def _parts(*lacks: bool) -> frozenset[str]:
    """One set for all the calls that lack the same."""
    return frozenset(compress((HEADERS, BODY, ANSWER), lacks))
