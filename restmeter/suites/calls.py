"""Reads a study's requests as steps that could be sent again."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import Any

from restmeter import queries
from restmeter.errors import RestmeterError, warn
from restmeter.export.openapi.document import runs_with_operations
from restmeter.formats import messages
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi.credentials import declared_places, sent_credentials, user_credential
from restmeter.openapi.sent_parameters import is_routine_header
from restmeter.output.text import count_with_noun, in_short
from restmeter.protos.bodies import PROBLEM_START, is_transcoded
from restmeter.protos.method_names import MethodName
from restmeter.protos.rpc_kinds import STREAMS_IN, STREAMS_OUT
from restmeter.proxy_addons.grpc_calls import CONTENT_TYPE, is_grpc_request
from restmeter.proxy_addons.headers import cookies_set, header_values
from restmeter.store.bulk import rows_of_run
from restmeter.suites.large_bodies import LargeBodies
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets

# An access log may have many millions, and a run's calls are held together.
_MOST_CALLS_WITHOUT_BODIES = 200_000
HEADERS, BODY, ANSWER = "headers", "body", "answer"
_FILE_PART = re.compile(rb"(?im)^content-disposition:[^\r\n]*\bfilename\*?=")


@dataclass(frozen=True)
class Call:
    """A recorded request, and what came back."""

    step: Step
    status: int | None
    run_id: int = 0
    seq: int = 0
    started_at: float | None = None
    credential: str | None = field(default=None, repr=False)  # what tells its user from others
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # all that were sent
    # The headers, the body or what reads it, and whether that is decompressed.
    answer: tuple[bytes | None, bytes | Callable[[], bytes] | None, bool] = field(
        default=(None, None, False), repr=False
    )
    client: str | None = field(default=None, repr=False)  # as a log without credentials has it
    test: str | None = None  # that sent it
    unlogged: frozenset[str] = frozenset()  # what the log lacks of it: HEADERS, BODY or ANSWER

    @property
    def passed(self) -> bool:
        """Whether it was answered with a status below 400."""
        return self.status is not None and self.status < 400

    @property
    def adds_several(self) -> bool:
        """Whether a list in its answer may hold new things. That of a POST's search does not."""
        is_batch = self.status == 201 or isinstance(self.step.body, list)
        return self.step.verb == "POST" and is_batch

    def response(self) -> dict[str, Any]:
        """The answer as `header` and `body`, parsed only when asked for."""
        headers, body, decompressed = self.answer
        return messages.parse_response(headers, body() if callable(body) else body, decompressed)

    def cookies_set(self) -> dict[str, str]:
        """The cookies that the answer sets, by name."""
        return cookies_set(header_values(self.answer[0], "set-cookie"))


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
        keys = declared_places(json.loads(run["document"]))
        database, targets = session.database(Keep.ALL), Targets.of_document(run["document"])
        rows = rows_of_run(database, queries.read("select/replay_calls"), run["run_id"])
        for row in islice(rows, _MOST_CALLS_WITHOUT_BODIES if run["lacks_bodies"] else None):
            if reason := _why_no_step(row, targets):
                left_out[reason][row["template"]] += 1
            else:
                yield _parse_call(row, keys, targets, large)
        if next(rows, None):
            warn(
                "only the first %s requests of %s are read. Choose others with --path-prefix.",
                *(f"{_MOST_CALLS_WITHOUT_BODIES:,}", run["run"]),
            )
    for reason, counts in left_out.items():
        calls = count_with_noun(counts.total(), "gRPC call")
        warn("left out %s of %s: %s", calls, in_short(sorted(counts), 3), reason)


def _why_no_step(row: dict[str, Any], targets: Targets) -> str | None:
    """What keeps a gRPC call from being a step, if anything does."""
    kind = targets.operation(f"{row['method']} {row['template']}").rpc
    if kind in STREAMS_IN:
        return "a step cannot send a stream. `replay RUN` sends such calls as they were logged."
    if not is_grpc_request(row["request_headers"]):
        is_other = kind and row["request_headers"] is not None
        return "they came by another protocol, such as gRPC-Web." if is_other else None
    if not kind:
        return "their messages cannot be read without descriptors. Try: --spec FILE.proto"
    if row["request_body"] is not None and not is_transcoded(row["request_body"]):
        return "their requests cannot be decoded. Give --spec the .proto that the clients use."
    return None


def _parse_call(
    row: dict[str, Any], keys: set[tuple[str, str]], targets: Targets, large: LargeBodies
) -> Call:
    """Take a logged request apart. Its credentials and routine headers stay out of the step."""
    headers = messages.headers_by_name(row["request_headers"])
    query = messages.query_fields(row["target"])
    found = sent_credentials(headers, query, keys)
    operation = targets.step_name(f"{row['method']} {row['template']}")
    rpc = targets.operation(operation).rpc
    if rpc and not is_transcoded(row["response_body"]):
        row = row | {"response_body": None}
    meaningful = {
        name: value
        for name, value in headers.items()
        if ("header", name) not in found
        and not is_routine_header(name)
        and (name, value) != ("accept", "*/*")
        and not (rpc and name.startswith("grpc-"))
    }
    query = {name: value for name, value in query.items() if ("query", name) not in found}
    credential = user_credential(found)
    unlogged = _unlogged_parts(row, headers)
    role = 1 if credential or HEADERS in unlogged else None  # it may well have had credentials
    base_path, path = targets.path_fields(operation, row["target"])
    body = messages.parse_body(row["request_headers"], row["request_body"], row["decompressed"])
    body = large.request(body, row["request_bytes"])
    content_type = None if body is None else headers.get("content-type")
    if content_type and not isinstance(body, str):  # its boundary and charset are gone by now
        content_type = content_type.partition(";")[0].strip().lower()
    elif isinstance(body, (dict, list)):
        content_type = "application/json"
    step = Step(operation, base_path, role, path, query, meaningful, content_type, body)
    if "multipart" in (content_type or "") and _FILE_PART.search(row["request_body"] or b""):
        step = replace(step, may_be_refused=True)  # a step sends a file as a plain field
    if rpc:
        is_left_poll = row["status"] is None and MethodName(operation).waits
        step = replace(
            step,
            content_type=CONTENT_TYPE,
            may_be_refused=(row["body_problem"] or "").startswith(f"{PROBLEM_START}request"),
            stays_open=(rpc in STREAMS_OUT and row["outcome"] == "cut") or is_left_poll,
        )
    answer = (row["response_headers"], large.response(row["response_body"]), row["decompressed"])
    place = (row["run_id"], row["seq"], row["started_at"])
    labels = row["client"], row["test"]
    return Call(step, row["status"], *place, credential, headers, answer, *labels, unlogged)


def _unlogged_parts(row: dict[str, Any], headers: dict[str, str]) -> frozenset[str]:
    """What a log lacks of an exchange, as an access log or a HAR that was saved without bodies."""
    lacks_headers = row["request_headers"] is None
    takes_body = row["method"] in ("POST", "PUT", "PATCH")
    if (size := row["request_size"]) is None:
        is_announced = headers.get("content-length", "0") != "0" or "transfer-encoding" in headers
        size = is_announced or (takes_body and (lacks_headers or "content-type" in headers))
    has_answer = row["response_size"] != 0 and row["status"] not in (204, 304)
    lacks = {
        HEADERS: lacks_headers,
        BODY: size and not row["request_body"],
        ANSWER: has_answer and row["response_body"] is None and row["method"] != "HEAD",
    }
    return _shared(frozenset(part for part in lacks if lacks[part]))


@cache
def _shared(parts: frozenset[str]) -> frozenset[str]:
    """One set for all the calls that lack the same."""
    return parts
