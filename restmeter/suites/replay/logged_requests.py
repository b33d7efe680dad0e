"""Makes tests of a SOURCE's logged requests: all of them, or the smallest of each known fault."""

import json
from typing import Any

from restmeter import queries
from restmeter.errors import RestmeterError, warn
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi.security import api_keys
from restmeter.protos.rpc_kinds import STREAMS_OUT
from restmeter.proxy_addons.grpc_calls import GIVEN_UP, is_grpc_request
from restmeter.proxy_addons.headers import TOKEN, header_fields
from restmeter.proxy_addons.redaction.secret_names import is_credential
from restmeter.proxy_addons.redaction.text import is_masked
from restmeter.suites.replay.plans import Plan, Test
from restmeter.suites.targets import Targets
from restmeter.suites.wire import Request


def plan_from_log(session: Session, only_faults: bool, accounts: int) -> Plan:
    """Make a test of each logged request, or of each fault's smallest.

    The log's sets of credentials take the test accounts in turn.
    """
    runs = session.select(
        "select distinct api, spec_id, document, base_paths, ignore_case from _store.scope "
        "left join _store.specs using (spec_id) order by all",
        keep=Keep.FAULTS if only_faults else Keep.ALL,
    ).to_pylist()
    apis = sorted({run["api"] for run in runs})
    if len(apis) != 1:
        raise RestmeterError(
            f"the source holds {len(apis)} APIs, and a replay has one target. "
            f"Choose with --api: {', '.join(apis)}"
        )
    if only_faults:
        smallest: dict[str, dict[str, Any]] = {}
        for row in session.select(queries.read("select/fault_examples")).to_pylist():
            smallest.setdefault(row["fault_signature"], row | {"name": row["fault_signature"]})
        rows = _with_frames(session, list(smallest.values()))
    else:
        rows = session.select(queries.read("select/replayed_requests"), keep=Keep.ALL).to_pylist()
    keys = {key.name.lower().encode() for key in api_keys(json.loads(runs[0]["document"] or "{}"))}
    split = [_without_credentials(row, keys) for row in rows]
    targets = Targets.of_document(runs[0]["document"])
    split = [
        (_as_call(request, row, targets) if request.is_grpc_call else request, user)
        for row, (request, user) in zip(rows, split, strict=True)
    ]
    users = {user: 0 for _, user in split if user}
    users = {user: number % (accounts or 1) + 1 for number, user in enumerate(users)}
    if len(users) > accounts > 1:
        warn(
            "The log has %d sets of credentials, which share the %d accounts in turn.",
            len(users),
            accounts,
        )
    anyone = 1 if accounts and not users else None  # such a log was stripped of its credentials
    tests = [
        Test(
            row["name"],
            (request._replace(role=users.get(user, anyone)),),
            "the log does not hold its whole body" if _lacks_body(row) else None,
            row["operation"],
        )
        for row, (request, user) in zip(rows, split, strict=True)
    ]
    base_paths, ignore_case = tuple(runs[0]["base_paths"] or ()), bool(runs[0]["ignore_case"])
    return Plan(apis[0], runs[0]["document"], base_paths, tests, ignore_case)


def _with_frames(session: Session, faults: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The faults' requests, with each gRPC call's frames in the place of their JSON."""
    bodies = [row["request_body"] for row in faults if is_grpc_request(row["request_headers"])]
    if not bodies:
        return faults
    found = session.select(queries.read("select/replayed_frames"), {"bodies": bodies}).to_pylist()
    logged = {(row["fault_signature"], row["path"], row.pop("json")): row for row in found}
    return [
        row | logged.get((row["fault_signature"], row["path"], row["request_body"]), {})
        for row in faults
    ]


def _as_call(request: Request, row: dict[str, Any], targets: Targets) -> Request:
    """A logged call, which stays open if it was a stream that its client ended."""
    kind = row["operation"] and targets.operation(row["operation"]).rpc
    is_unended = row.get("outcome") in ("cut", "timeout", "unfinished")
    was_left = is_unended or row.get("grpc_status") in GIVEN_UP
    is_stream = kind in STREAMS_OUT or (not kind and row.get("outcome") == "cut")
    if not (was_left and is_stream):
        return request
    headers = tuple(pair for pair in request.headers if pair[0].lower() != b"grpc-timeout")
    return request._replace(headers=headers, stays_open=True)


def _lacks_body(row: dict[str, Any]) -> bool:
    """Whether the body was cut, or the log has nothing of a write but its method and path."""
    is_bare = row["request_headers"] is None and row["request_body"] is None
    return bool(row["is_cut"] or (is_bare and row["method"] in (b"POST", b"PUT", b"PATCH")))


def _without_credentials(row: dict[str, Any], keys: set[bytes]) -> tuple[Request, bytes]:
    """The request, and the credentials that were taken out of its headers."""
    headers, user = [], b""
    for name, value in header_fields(row["request_headers"]):
        key = name.lower()
        if not TOKEN.fullmatch(name):
            continue
        if key in keys or is_credential(name.decode()):
            user += value
        elif not is_masked(value.decode("latin-1")) and not (
            row["decompressed"] and key == b"content-encoding"
        ):
            headers.append((name, value))
    body = row["request_body"] or b""
    return Request(row["method"] or b"", row["path"] or b"", tuple(headers), body), user
