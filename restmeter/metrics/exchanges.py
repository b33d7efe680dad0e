"""Which requests are behind a number? Finds them a page at a time, however large the study."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from restmeter import queries
from restmeter.errors import RestmeterError
from restmeter.metrics.causes import reproducer
from restmeter.metrics.secrets import secret_names_by_spec
from restmeter.metrics.session import Session

Row = dict[str, Any]
Position = tuple[str, str, str, int]  # a request's API, tool, run and seq

# How many requests one query may look through, by their labels or by their texts.
_STRETCH, _TEXT_STRETCH = 500_000, 50_000
_SEARCH_S = 0.4  # no further query is begun after this


class RequestFilter(NamedTuple):
    """What the requests to find must have. `none` is a status, and an operation too."""

    operation: str | None = None
    status: str | None = None  # such as 404 or 5XX
    cause: str | None = None
    bucket: int | None = None
    signature: str | None = None
    endpoint: str | None = None  # of those that fit no operation
    text: str | None = None  # each word of it, anywhere in the exchange and in any letter case
    seqs: Sequence[int] | None = None


class FoundRequests(NamedTuple):
    """A page of requests. If there may be more, the search goes on after `resume`."""

    rows: list[Row]
    total: int | None  # None if it would take a look at every request
    resume: Position | None


def find_requests(
    session: Session,
    run_ids: Sequence[int],
    wanted: RequestFilter,
    most: int,
    after: Position | None = None,
) -> FoundRequests:
    """Up to `most` requests of these runs, in order. A slow search returns early with fewer."""
    params = wanted._asdict() | {"status": _status_pattern(wanted.status)}
    params["words"] = (params.pop("text") or "").split() or None
    labels = {key: params[key] for key in ("operation", "status", "cause", "bucket", "signature")}
    database = session.database()
    runs = database.records(queries.read("select/request_counts"), labels | {"run_ids": run_ids})
    is_by_labels = not (wanted.text or wanted.endpoint or wanted.seqs is not None)
    is_counted = is_by_labels and all(run["is_exact"] for run in runs)
    total = sum(run["requests"] for run in runs) if is_counted else None
    rows: list[Row] = []
    deadline, reached = time.monotonic() + _SEARCH_S, None
    size = _TEXT_STRETCH if wanted.text or wanted.endpoint else _STRETCH
    for condition, end in _stretches(runs, after, size, most if is_counted else size):
        if reached and time.monotonic() > deadline:
            return FoundRequests(rows, total, reached)
        query = queries.read("select/found_requests").replace("{stretch}", condition)
        rows += database.records(query, params | {"most": most + 1 - len(rows)})
        if rows[most:]:
            return FoundRequests(
                rows[:most], total, _position(rows[most - 1], rows[most - 1]["seq"])
            )
        reached = end
    return FoundRequests(rows, total if total is not None or after else len(rows), None)


def read_exchange(session: Session, run_id: int, seq: int) -> Row | None:
    """One request and its answer as they were logged, secrets and all, with a `curl` line."""
    found = session.database().records(
        queries.read("select/exchange"), {"run_id": run_id, "seq": seq}
    )
    if not found:
        return None
    sent = found[0].pop("sent")
    return found[0] | {"curl": reproducer(sent, secret_names_by_spec(session)(sent["spec_id"]))}


def _stretches(
    runs: list[Row], after: Position | None, size: int, enough: int
) -> Iterator[tuple[str, Position]]:
    """Conditions that each select a few whole runs or a piece of one, with where each ends.

    A stretch has at most `size` requests, and ends once its runs have `enough` that fit.
    """
    batch: list[Row] = []

    def whole_runs() -> Iterator[tuple[str, Position]]:
        if batch:
            ids = ", ".join(f"{run['run_id']:d}" for run in batch)
            yield f"run_id in ({ids})", _position(batch[-1], batch[-1]["last_seq"])
            batch.clear()

    for run in runs:
        if after and _position(run, run["last_seq"]) <= after:
            continue
        start = after[3] if after and after[:3] == _position(run, 0)[:3] else 0
        is_full = sum(each["requests"] for each in batch) > enough
        if is_full or sum(each["last_seq"] for each in (*batch, run)) > size:
            yield from whole_runs()
        if not start and run["last_seq"] <= size:
            batch.append(run)
            continue
        for low in range(start, run["last_seq"], size):
            piece = f"run_id = {run['run_id']:d} and seq between {low + 1:d} and {low + size:d}"
            yield piece, _position(run, min(low + size, run["last_seq"]))
    yield from whole_runs()


def _position(run: Row, seq: int) -> Position:
    return run["api"], run["tool"], run["run"], seq


def _status_pattern(status: str | None) -> str | None:
    if status is not None and not re.fullmatch(r"[0-9x]{3}|none", status.lower()):
        raise RestmeterError(f"the status is {status!r}. Write it as 404, 5XX or none.")
    return status and status.lower().replace("x", "_")
