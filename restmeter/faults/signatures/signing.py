"""From one exchange to its signature."""

import hashlib
import json
import re
from functools import lru_cache
from typing import NamedTuple

from restmeter.faults.signatures.echoes import sent_values
from restmeter.faults.signatures.generic import says_nothing
from restmeter.faults.signatures.masking import MASK, without_echoes, without_varying
from restmeter.faults.signatures.pages import read_error, read_frame
from restmeter.faults.signatures.rules import NO_RULES, first_fitting
from restmeter.faults.traces import Thrown

# Raise it with any change that gives some exchange another signature or description.
VERSION = 1

_REMEMBERED_CHARS = 32 << 20
_WORD = re.compile(r"[^\W\d_]+")
_PARAMETER = re.compile(r"\{[^{}]*\}")
_FIXED_SEGMENT = re.compile(r"[A-Za-z_.-]{1,40}|v\d{1,2}(?:\.\d)?")
_ID_SEGMENT = re.compile(r"[\w.-]+", re.ASCII)


class FailedCall(NamedTuple):
    """The parts of a 5XX exchange that its signature may depend on. The bodies are decoded."""

    method: str
    path: str  # the target as sent, with its query
    status: int
    response_text: str
    request_text: str = ""
    request_headers: bytes = b""  # `Name: value` lines
    operation: str | None = None  # as the default definitions match it: `GET /pets/{id}`


class Fault(NamedTuple):
    signature: str
    description: str
    frame: str | None  # the first in the application's own code, if the response has a trace


def identify(exchange: FailedCall, rules: str = NO_RULES) -> Fault | None:
    """None if one of the rules, which are as `rules_for` gives them, ignores this fault."""
    signed = Signer(rules).sign(exchange)
    frame = read_frame(exchange.response_text)
    return Fault(*signed, str(frame) if frame else None) if signed else None


class Signer:
    """Faster than `identify` for many exchanges: it reads a repeated body once, and no frames."""

    def __init__(self, rules: str = NO_RULES) -> None:
        self._rules = json.loads(rules)
        self._read: dict[str, Thrown] = {}
        self._read_chars = 0

    def sign(self, exchange: FailedCall) -> tuple[str, str] | None:
        """The signature and its description."""
        method, path, status, text, request_text, headers, operation = exchange
        kind, message = self._read.get(text) or self._first_sight(text)
        if message:
            sent = sent_values(path, operation, headers, request_text)
            message = without_varying(without_echoes(message, sent))
        signed = _named(kind, message) or _placed(kind, status, operation or _shape(method, path))
        return self._ruled(*signed, exchange) if self._rules else signed

    def _first_sight(self, text: str) -> Thrown:
        self._read_chars += len(text) + 200  # and what an entry costs
        if self._read_chars > _REMEMBERED_CHARS:
            self._read.clear()
            self._read_chars = 0
        thrown = self._read[text] = read_error(text)
        return thrown

    def _ruled(
        self, signature: str, description: str, exchange: FailedCall
    ) -> tuple[str, str] | None:
        rule = first_fitting(self._rules, signature, description, exchange.operation)
        if "ignore" in rule:
            return None
        if "merge" in rule:
            return _digest("merged", rule["merge"]), rule["merge"]
        part = None
        if rule.get("split") == "operation":
            part = exchange.operation or _shape(exchange.method, exchange.path)
        elif rule.get("split") == "status":
            part = str(exchange.status)
        elif rule and (frame := read_frame(exchange.response_text)):
            part = frame.function or frame.file  # not the line, which moves with every edit
            part = f"{part} in {frame.file}" if frame.language == "python" else part
        if part is None:
            return signature, description
        return _digest(signature, part), _storable(f"{description} [{part}]")


@lru_cache(maxsize=4096)
def _named(kind: str, message: str) -> tuple[str, str] | None:
    """Only the words count, so that an empty or odd value leaves no mark."""
    if says_nothing(message):
        return None
    kind = _short(kind)
    description = f"{kind}: {message}" if kind else message
    return _digest(kind, *_WORD.findall(message)), _storable(description)


@lru_cache(maxsize=4096)
def _placed(kind: str, status: int, operation: str) -> tuple[str, str]:
    what = f"{_short(kind)} {status}".strip()
    return _digest(what, _PARAMETER.sub("{}", operation)), _storable(f"{what} from {operation}")


def _short(kind: str) -> str:
    """Without its package, which a fat jar or a new release may change."""
    kind = kind.rpartition(".")[2]
    return "" if kind == "Error" or (kind.islower() and says_nothing(kind)) else kind


def _shape(method: str, target: str) -> str:
    """A guess at the operation of a request that matches none."""
    segments = []
    for segment in filter(None, target.partition("?")[0].split("/", 9)[:9]):
        segments.append(segment if _FIXED_SEGMENT.fullmatch(segment) else f"{{{MASK}}}")
        if not _ID_SEGMENT.fullmatch(segment):
            break  # a payload, whose own slashes mean nothing
    return f"{method[:20].upper()} /{'/'.join(segments)}"


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def _storable(description: str) -> str:
    return description.encode(errors="replace").decode()  # JSON may hold half a surrogate pair
