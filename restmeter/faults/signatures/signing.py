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
from restmeter.faults.signatures.rules import NO_RULES, first_fitting_rule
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
    """The cause of a 5XX, as an id and in words."""

    signature: str
    description: str
    frame: str | None  # the first in the application's own code, if the response has a trace


def identify(exchange: FailedCall, rules: str = NO_RULES) -> Fault | None:
    """The fault behind one 5XX exchange, or None if one of the rules ignores it.

    The rules are as `rules_for` gives them.
    """
    signed = Signer(rules).sign(exchange)
    frame = read_frame(exchange.response_text)
    return Fault(*signed, str(frame) if frame else None) if signed else None


class Signer:
    """Gives signatures to the 5XX exchanges of one run, and remembers the bodies it has read.

    It is faster than `identify` for many exchanges: it reads a repeated body once, and no frames.
    """

    def __init__(self, rules: str = NO_RULES) -> None:
        self._rules = json.loads(rules)
        self._thrown_by_body: dict[str, Thrown] = {}
        self._read_chars = 0

    def sign(self, exchange: FailedCall) -> tuple[str, str] | None:
        """The signature and its description, or None if a rule ignores this fault."""
        method, path, status, text, request_text, headers, operation = exchange
        kind, message = self._thrown_by_body.get(text) or self._read_new_body(text)
        if message:
            sent = sent_values(path, operation, headers, request_text)
            message = without_varying(without_echoes(message, sent))
        signed = _sign_by_message(kind, message) or _sign_by_operation(
            kind, status, operation or _guess_operation(method, path)
        )
        return self._apply_user_rules(*signed, exchange) if self._rules else signed

    def _read_new_body(self, text: str) -> Thrown:
        self._read_chars += len(text) + 200  # and what an entry costs
        if self._read_chars > _REMEMBERED_CHARS:
            self._thrown_by_body.clear()
            self._read_chars = 0
        thrown = self._thrown_by_body[text] = read_error(text)
        return thrown

    def _apply_user_rules(
        self, signature: str, description: str, exchange: FailedCall
    ) -> tuple[str, str] | None:
        """Merge, split or ignore a signature, as the first rule that fits it says."""
        rule = first_fitting_rule(self._rules, signature, description, exchange.operation)
        if "ignore" in rule:
            return None
        if "merge" in rule:
            return _digest("merged", rule["merge"]), rule["merge"]
        part = None
        if rule.get("split") == "operation":
            part = exchange.operation or _guess_operation(exchange.method, exchange.path)
        elif rule.get("split") == "status":
            part = str(exchange.status)
        elif rule and (frame := read_frame(exchange.response_text)):
            part = frame.function or frame.file  # not the line, which moves with every edit
            part = f"{part} in {frame.file}" if frame.language == "python" else part
        if part is None:
            return signature, description
        return _digest(signature, part), _storable(f"{description} [{part}]")


@lru_cache(maxsize=4096)
def _sign_by_message(kind: str, message: str) -> tuple[str, str] | None:
    """A signature from the exception's type and message, or None if the message says nothing.

    Only the words count, so that an empty or odd value leaves no mark.
    """
    if says_nothing(message):
        return None
    kind = _short_type_name(kind)
    description = f"{kind}: {message}" if kind else message
    return _digest(kind, *_WORD.findall(message)), _storable(description)


@lru_cache(maxsize=4096)
def _sign_by_operation(kind: str, status: int, operation: str) -> tuple[str, str]:
    """A signature from the type, the status and the operation, for want of a message."""
    what = f"{_short_type_name(kind)} {status}".strip()
    return _digest(what, _PARAMETER.sub("{}", operation)), _storable(f"{what} from {operation}")


def _short_type_name(kind: str) -> str:
    """An exception's type without its package, which a fat jar or a new release may change."""
    kind = kind.rpartition(".")[2]
    return "" if kind == "Error" or (kind.islower() and says_nothing(kind)) else kind


def _guess_operation(method: str, target: str) -> str:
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
