"""Takes logged requests apart: equal ones only once, and each only as far as it is asked for."""

import re
from collections.abc import Callable, Set
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

from restmeter.formats import messages
from restmeter.formats.parse_cache import ParseCache
from restmeter.openapi.credentials import Place, sent_credentials, user_credential
from restmeter.openapi.sent_parameters import is_routine_header
from restmeter.protos.bodies import is_transcoded
from restmeter.protos.rpc_kinds import STREAMS_IN
from restmeter.proxy_addons.grpc_calls import CONTENT_TYPE, is_grpc_request
from restmeter.proxy_addons.redaction.secret_names import identifies_user
from restmeter.suites.calls.header_filter import BODY_HEADERS, HeaderFilter
from restmeter.suites.large_bodies import LargeBodies, is_large
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets

IDEMPOTENCY_HEADERS = frozenset({"idempotency-key", "x-idempotency-key"})
# Routine as they are, these say something of a request.
_TELLING_HEADERS = {"content-length", "transfer-encoding", "te", "cookie", "if-match"}
_TELLING_HEADERS |= BODY_HEADERS | IDEMPOTENCY_HEADERS
_FILE_PART = re.compile(rb"(?im)^content-disposition:[^\r\n]*\bfilename\*?=")
_REMEMBERED_BYTES = 16 << 20


class SentRequest:
    """What a client sent. Equal requests mostly share one, so nothing may change its parts.

    `headers` has those that say something, with the credentials. `credential` is what tells its
    user from others.
    """

    __slots__ = ("__weakref__", "_step", "credential", "headers", "operation")

    def __init__(
        self,
        operation: str,
        credential: str | None,
        headers: dict[str, str],
        step: Step | Callable[[], Step],
    ) -> None:
        self.operation, self.credential, self.headers = operation, credential, headers
        self._step = step

    @property
    def step(self) -> Step:
        """The request without its credentials and routine headers, parsed when first asked for."""
        if not isinstance(self._step, Step):
            self._step = self._step()
        return self._step

    def with_step(self, step: Step) -> "SentRequest":
        return SentRequest(self.operation, self.credential, self.headers, step)


class _Head(NamedTuple):
    """What a request's headers say."""

    lines: bytes | None  # None if the log lacks them
    by_name: dict[str, str]
    credentials: dict[Place, str]
    meaningful: dict[str, str]


class RequestReader:
    """Reads the requests of one run. `declared` are the places of its API's keys."""

    def __init__(
        self, targets: Targets, declared: Set[Place], large: LargeBodies, *, decompressed: bool
    ) -> None:
        self._targets, self._declared = targets, declared
        self._steps = _StepMaker(targets, large, decompressed=decompressed)
        self._filter = HeaderFilter(partial(_says_something, declared=declared))
        self._head = lru_cache(1024)(partial(_parse_head, declared=declared))
        self._requests: ParseCache[SentRequest | str] = ParseCache(_REMEMBERED_BYTES)

    def read(
        self, name: str, target: bytes, headers: bytes | None, body: bytes | None, body_size: int
    ) -> SentRequest | str:
        """A request for the operation `name`, or else what keeps a gRPC call from being a step.

        `body_size` is that of the unpacked body.
        """
        key = name, target, (lines := self._filter.wanted_lines(headers)), body
        if is_large(body_size):
            return self._parse(*key, body_size)
        return self._requests.get(key) or self._requests.put(
            key, self._parse(*key, body_size), len(target) + len(lines or b"") + body_size
        )

    def _parse(
        self, name: str, target: bytes, lines: bytes | None, body: bytes | None, body_size: int
    ) -> SentRequest | str:
        operation = self._targets.step_name(name)
        if reason := _why_no_step(self._targets.operation(name).rpc, lines, body):
            return reason
        head, query = self._head(lines), messages.query_fields(target) if b"?" in target else {}
        found = head.credentials
        if query:
            found = found | sent_credentials({}, query, self._declared)
            query = {name: value for name, value in query.items() if ("query", name) not in found}
        credential = user_credential(found) if found else None
        role = 1 if credential or lines is None else None  # it may well have had credentials
        step = partial(self._steps.step, operation, role, target, query, head, body, body_size)
        # Large bodies are counted in the order of the log.
        return SentRequest(
            operation, credential, head.by_name, step() if is_large(body_size) else step
        )


class _StepMaker:
    """Parses the paths and bodies of one run. It lasts as long as any request is unparsed."""

    def __init__(self, targets: Targets, large: LargeBodies, *, decompressed: bool) -> None:
        self._targets, self._large, self._decompressed = targets, large, decompressed
        self._path_fields = lru_cache(1024)(targets.path_fields)

    def step(
        self,
        operation: str,
        role: int | None,
        target: bytes,
        query: dict[str, Any],
        head: _Head,
        raw_body: bytes | None,
        body_size: int,
    ) -> Step:
        base_path, path = self._path_fields(operation, target.partition(b"?")[0])
        body = messages.parse_body(head.lines, raw_body, self._decompressed)
        body = self._large.request(body, body_size)
        content_type = None if body is None else head.by_name.get("content-type")
        if content_type and not isinstance(body, str):  # its boundary and charset are gone by now
            content_type = content_type.partition(";")[0].strip().lower()
        elif isinstance(body, (dict, list)):
            content_type = "application/json"
        step = Step(operation, base_path, role, path, query, head.meaningful, content_type, body)
        if self._targets.operation(operation).rpc:
            header = {name: v for name, v in step.header.items() if not name.startswith("grpc-")}
            return replace(step, header=header, content_type=CONTENT_TYPE)
        if "multipart" in (content_type or "") and _FILE_PART.search(raw_body or b""):
            return replace(step, may_be_refused=True)  # a step sends a file as a plain field
        return step


def _says_something(name: str, declared: Set[Place]) -> bool:
    is_credential = identifies_user(name, "header") or ("header", name) in declared
    return is_credential or name in _TELLING_HEADERS or not is_routine_header(name)


def _parse_head(lines: bytes | None, declared: Set[Place]) -> _Head:
    headers = messages.headers_by_name(lines)
    found = sent_credentials(headers, {}, declared)
    meaningful = {
        name: value
        for name, value in headers.items()
        if ("header", name) not in found
        and not is_routine_header(name)
        and (name, value) != ("accept", "*/*")
    }
    return _Head(lines, headers, found, meaningful)


def _why_no_step(kind: str | None, headers: bytes | None, body: bytes | None) -> str | None:
    """What keeps a gRPC call from being a step, if anything does. `kind` is that of its method."""
    if kind in STREAMS_IN:
        return "a step cannot send a stream. `replay RUN` sends such calls as they were logged."
    if not is_grpc_request(headers):
        is_other = kind and headers is not None
        return "they came by another protocol, such as gRPC-Web." if is_other else None
    if not kind:
        return "their messages cannot be read without descriptors. Try: --spec FILE.proto"
    if body is not None and not is_transcoded(body):
        return "their requests cannot be decoded. Give --spec the .proto that the clients use."
    return None
