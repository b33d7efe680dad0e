"""One request and its answer, and the conversions that several formats need."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from restmeter.ingest.facts import Keep
from restmeter.proxy_addons.codings import undo_codings
from restmeter.proxy_addons.grpc_calls import call_status, is_grpc_request
from restmeter.proxy_addons.headers import header, header_lines
from restmeter.proxy_addons.journal import Row

MAX_ENTRY_BYTES = 512 << 20
# What a field of the wrong type or range raises, on its way into an exchange.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)

_HEADERS, _ALL = Keep.HEADERS, Keep.ALL  # an enum is slow to look its members up
_URL = re.compile(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*)://(?:[^/?#]*@)?([^/?#]*))?([^#]*)")
_NOT_HTTP = re.compile(r"(?!(?:http|ws)s?:)(?:data:|blob:|about:|[a-z][a-z0-9+.-]*://)", re.I)
_PORT = re.compile(r":\d+$")
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
_LINE_BREAK = re.compile(rb"\r\n?|\n")
_COMPRESSED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd")  # gzip and zstd; the others have no mark
_REFUSED = re.compile(
    r"refused|connect call failed|not.resolved|name or service|getaddrinfo|unreachable", re.I
)
_LEFT = re.compile(r"client|cancel|deadline|recording ended", re.I)
_TIMEOUT = re.compile(r"timed?.?out|client disconnected", re.I)


@dataclass(slots=True)
class Message:
    """The headers and body of a request or a response. None means that the log lacks it."""

    headers: bytes | None = None
    body: bytes | None = None
    size: int | None = None  # only where the log holds less than the whole body

    def columns(self, keep: Keep) -> tuple[bytes | None, bytes | None, int | None]:
        """The headers, body and size to store, with None for what `keep` leaves out."""
        size = len(self.body) if self.size is None and self.body is not None else self.size
        return (
            self.headers if keep >= _HEADERS else None,
            self.body if keep >= _ALL else None,
            size,
        )


@dataclass(slots=True)
class Exchange:
    """One request and its answer, as a format's reader yields it."""

    method: bytes
    target: bytes
    host: str  # `name` or `name:port`; empty if the log does not say
    request: Message
    started_at: float | None = None
    responded_at: float | None = None
    status: int | None = None
    response: Message = field(default_factory=Message)
    failure: str | None = None  # why the answer is missing or broke off
    is_unfinished: bool = False  # the log has no answer, though there may have been one
    body_problem: str | None = None
    # See facts.ANNOTATIONS.
    route: str | None = None
    test_name: str | None = None
    client: str | None = None
    exception: str | None = None

    def row(self, keep: Keep) -> tuple[Any, ...]:
        """The values to store, in the order of facts.ANNOTATED_EXCHANGES. A 5XX is kept whole."""
        if self.status == 200 and is_grpc_request(self.request.headers):
            self._take_status_of_call()
        keep = _ALL if (self.status or 0) >= 500 else keep
        error = self.failure or self.body_problem
        texts: Iterable[str | None] = error, self.route, self.test_name, self.client, self.exception
        if any(texts):
            texts = [text and text.encode(errors="backslashreplace").decode() for text in texts]
        return (
            *(self.started_at, self.responded_at, self.method, self.target),
            *self.request.columns(keep),
            self.status,
            *self.response.columns(keep),
            self._outcome(),
            *texts,
        )

    def _take_status_of_call(self) -> None:
        """A gRPC call's status comes from its code. A log without trailers does not have that."""
        headers, body, size = self.response.columns(Keep.ALL)
        row = Row(0, path=self.target, status=self.status, response_headers=headers)
        row = row._replace(response_body=body, response_size=size)
        self.status = call_status(row, was_left=bool(_LEFT.search(self.failure or "")))
        if self.status is None and not self.failure:
            self.is_unfinished, self.failure = True, "the log has no grpc-status for this call"

    def _outcome(self) -> str:
        if self.status:
            return "cut" if self.failure else "answered"
        if self.is_unfinished:
            return "unfinished"
        if _REFUSED.search(self.failure or ""):
            return "refused"
        return "timeout" if _TIMEOUT.search(self.failure or "") else "dropped"

    def finish_decompressing(self, *, response_is_raw: bool = False) -> None:
        """Unpack the bodies that the log's writer left as they came.

        This is for logs that otherwise hold decompressed bodies.
        """
        self._decompress("request", self.request, is_raw=False)
        self._decompress("response", self.response, is_raw=response_is_raw)

    def _decompress(self, side: str, message: Message, *, is_raw: bool) -> None:
        body, headers = message.body, message.headers
        if (
            body
            and (is_raw or body.startswith(_COMPRESSED))
            and header(headers, "content-encoding")
        ):
            try:
                message.body = undo_codings(headers, body)
            except ValueError as error:
                self.body_problem = f"{side} body: {error}"


def is_http(url: str) -> bool:
    """Whether a URL is that of a real request.

    Browsers also log what never crossed the network, such as data: URLs.
    """
    return not _NOT_HTTP.match(url)


def split_url(url: str) -> tuple[str, bytes]:
    """The host and the request target. Unlike urllib, this refuses and changes nothing."""
    found = _URL.match(url)
    assert found  # every part is optional
    scheme, host, target = found.groups("")
    if host and not _PORT.search(host) and scheme.lower() in _PORTS:
        host += f":{_PORTS[scheme.lower()]}"
    return host, to_bytes(target if target.startswith("/") or not host else f"/{target}")


def to_bytes(value: object) -> bytes:
    """Encode a logged value as UTF-8.

    Lone surrogates stand for bytes that were not UTF-8, where Python wrote the log.
    """
    if isinstance(value, bytes):
        return value
    try:
        return str(value).encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return str(value).encode(errors="surrogatepass")


def body_bytes(text: str, size: object) -> bytes:
    """The bytes of a body that was logged as text, given its logged size.

    Some writers read undeclared UTF-8 as Latin-1. Then there is one character for each byte.
    """
    if size == len(text) and not text.isascii():
        try:
            return text.encode("latin-1").decode().encode()
        except UnicodeError:
            pass
    return to_bytes(text)


def raw_headers(pairs: Iterable[tuple[object, object]]) -> bytes:
    """Names and values as raw lines. Of HTTP/2's pseudo-headers, :authority becomes Host."""
    fields = [(to_bytes(name), to_bytes("" if value is None else value)) for name, value in pairs]
    if not any(name.lower() == b"host" for name, _ in fields):
        fields = [(b"host" if name == b":authority" else name, value) for name, value in fields]
    return header_lines(
        (_LINE_BREAK.sub(b" ", name), _LINE_BREAK.sub(b" ", value))
        for name, value in fields
        if not name.startswith(b":")
    )


def status_of(value: object) -> int | None:
    """A logged status as a number, or None for 0 and -1, which stand for no response."""
    if type(value) is int and 0 < value <= 999:
        return value
    number = float(str(value or 0))
    if not number.is_integer() or number > 999:
        raise ValueError(f"the status {value!r:.40} is no HTTP status")
    return int(number) if number > 0 else None


def epoch_seconds(value: object) -> float | None:
    """Parse a time in ISO 8601. One without a zone is taken as UTC."""
    if value is None:
        return None
    try:
        time = datetime.fromisoformat(str(value).strip().upper())
    except ValueError:
        raise ValueError(f"the time {value!r:.60} is not like 2026-01-31T09:30:00Z") from None
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def describe_malformed(error: Exception) -> str:
    """One of MALFORMED, in words."""
    if isinstance(error, KeyError):
        return f"it has no {error}"
    return str(error) if isinstance(error, ValueError) else f"a field has the wrong type ({error})"
