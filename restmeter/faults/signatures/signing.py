"""From one exchange to its signature."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

from restmeter.faults.application import Application
from restmeter.faults.ids import digest, storable
from restmeter.faults.signatures.echoes import sent_values
from restmeter.faults.signatures.generic import says_nothing
from restmeter.faults.signatures.headlines import Thrown
from restmeter.faults.signatures.masking import MASK, without_echoes, without_varying
from restmeter.faults.signatures.pages import read_error, read_error_as_text
from restmeter.faults.signatures.rules import NO_RULES, Rule, first_fitting_rule
from restmeter.faults.traces import Frame, Trace, trace_in_body
from restmeter.faults.traces.model import short_type_name
from restmeter.formats.parse_cache import ParseCache

# Raise it with any change that gives some exchange another signature, description or cause.
VERSION = 2

_REMEMBERED_CHARS = 32 << 20
_WORD = re.compile(r"[^\W\d_]+")
# A request may have sent these, and a message may use them anyway. So they never count, unquoted.
_SLIGHT = re.compile(
    r"""(?<![\w'"`])(?:[^\W\d_]|(?i:null|nil|none|undefined|nan|true|false))(?![\w'"`])"""
)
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
    inferred: str | None = None  # without a specification; it only stands in for a message


class Fault(NamedTuple):
    """The signature of a 5XX, as an id and in words."""

    signature: str
    description: str
    frame: str | None  # the first in the application's own code, if the response has a trace


class Symptom(NamedTuple):
    """What one 5XX exchange says about its error, before any rule."""

    signature: str
    description: str
    kind: str  # the exception's type without its package; empty if none is named
    message_id: str | None  # stands for the masked message; None if that says nothing
    operation: str  # the one matched or inferred, or else a guess
    status: int
    # Under version 1, by which a rule may know it. Without rules, they are not worked out.
    former_signature: str | None = None
    former_description: str = ""

    @property
    def ids(self) -> set[str | None]:
        return {self.signature, self.former_signature}

    @property
    def descriptions(self) -> list[str]:
        return [self.description, self.former_description or self.description]


def identify(exchange: FailedCall, rules: str = NO_RULES) -> Fault | None:
    """The fault behind one 5XX exchange, or None if one of the rules ignores it.

    The rules are as `rules_for` gives them.
    """
    signer = Signer(rules)
    signed, frame = signer.sign(exchange), own_frame(signer.trace(exchange))
    return Fault(*signed, str(frame) if frame else None) if signed else None


def own_frame(trace: Trace | None) -> Frame | None:
    """The innermost frame that seems to be the application's, if there is a trace."""
    return trace and Application().innermost_frame(trace)


def former_signature(exchange: FailedCall) -> str:
    """The exchange's signature under version 1, by which users' rules and baselines may know it."""
    return _sign_as_version_1(exchange)[0]


def _sign_as_version_1(exchange: FailedCall) -> tuple[str, str]:
    kind, message = read_error_as_text(exchange.response_text)
    kind, message = _telling_type_name(kind), masked_message(message, exchange)
    if signed := _sign_by_message(kind, message):
        return digest(kind, *_WORD.findall(message)), signed[1]
    operation = _operation_of(exchange._replace(inferred=None))
    return _sign_by_operation(kind, exchange.status, operation)


def masked_message(message: str, exchange: FailedCall) -> str:
    """A message about this exchange, without what differs from one occurrence to the next."""
    if says_nothing(message):
        return ""
    _, path, _, _, request_text, headers, operation, _ = exchange
    return without_varying(
        without_echoes(message, sent_values(path, operation, headers, request_text))
    )


@lru_cache(maxsize=4096)
def message_id(masked: str) -> str | None:
    """An id for a masked message, or None if it says nothing."""
    return None if says_nothing(masked) else digest(*_telling_words(masked))


class Signer:
    """Gives signatures to the 5XX exchanges of one run, and remembers the bodies it has read.

    It is faster than `identify` for many exchanges, since it reads a repeated body once.
    """

    def __init__(self, rules: str = NO_RULES) -> None:
        self.rules: list[Rule] = json.loads(rules)
        self._needs_version_1 = any("signature" in r or "match" in r for r in self.rules)
        self._read_by_body: ParseCache[tuple[Thrown, Trace | None]] = ParseCache(_REMEMBERED_CHARS)

    def symptom(self, exchange: FailedCall) -> Symptom:
        (kind, message), _ = self._read(exchange.response_text)
        kind, message = _telling_type_name(kind), masked_message(message, exchange)
        operation = _operation_of(exchange)
        signed = _sign_by_message(kind, message) or _sign_by_operation(
            kind, exchange.status, operation
        )
        former = _sign_as_version_1(exchange) if self._needs_version_1 else (None, "")
        return Symptom(*signed, kind, message_id(message), operation, exchange.status, *former)

    def trace(self, exchange: FailedCall) -> Trace | None:
        """The trace in the response, if any."""
        return self._read(exchange.response_text)[1]

    def sign(self, exchange: FailedCall, symptom: Symptom | None = None) -> tuple[str, str] | None:
        """The signature and its description under the first rule that fits. None if it ignores."""
        symptom = symptom or self.symptom(exchange)
        signature, description = symptom[:2]
        rule = first_fitting_rule(self.rules, symptom.ids, symptom.descriptions, exchange.operation)
        if "ignore" in rule:
            return None
        if "merge" in rule:
            return digest("merged", rule["merge"]), rule["merge"]
        part = split_part(rule, symptom)
        if rule.get("split") == "frame" and (frame := own_frame(self.trace(exchange))):
            part = frame.function or frame.file  # not the line, which moves with every edit
            part = f"{part} in {frame.file}" if frame.language == "python" else part
        if part is None:
            return signature, description
        return digest(signature, part), storable(f"{description} [{part}]")

    def _read(self, text: str) -> tuple[Thrown, Trace | None]:
        if known := self._read_by_body.get(text):
            return known
        trace = trace_in_body(text)
        return self._read_by_body.put(text, (read_error(text, trace), trace), len(text))


def split_part(rule: Rule, symptom: Symptom) -> str | None:
    """What tells this fault from its like, under a rule that splits by operation or by status."""
    parts = {"operation": symptom.operation, "status": str(symptom.status)}
    return parts.get(rule.get("split", ""))


@lru_cache(maxsize=4096)
def _sign_by_message(kind: str, message: str) -> tuple[str, str] | None:
    """A signature from the exception's type and message, or None if the message says nothing."""
    if says_nothing(message):
        return None
    description = f"{kind}: {message}" if kind else message
    return digest(kind, *_telling_words(message)), storable(description)


def _telling_words(message: str) -> list[str]:
    """Only the words count, so that an empty or odd value leaves no mark."""
    return _WORD.findall(_SLIGHT.sub(" ", message)) or _WORD.findall(message)


@lru_cache(maxsize=4096)
def _sign_by_operation(kind: str, status: int, operation: str) -> tuple[str, str]:
    """A signature from the type, the status and the operation, for want of a message."""
    what = f"{kind} {status}".strip()
    return digest(what, _PARAMETER.sub("{}", operation)), storable(f"{what} from {operation}")


def _telling_type_name(kind: str) -> str:
    kind = short_type_name(kind)
    return "" if kind == "Error" or (kind.islower() and says_nothing(kind)) else kind


def _operation_of(exchange: FailedCall) -> str:
    return (
        exchange.operation or exchange.inferred or _guess_operation(exchange.method, exchange.path)
    )


def _guess_operation(method: str, target: str) -> str:
    """A guess at the operation of a request that matches none."""
    segments = []
    for segment in filter(None, target.partition("?")[0].split("/", 9)[:9]):
        segments.append(segment if _FIXED_SEGMENT.fullmatch(segment) else f"{{{MASK}}}")
        if not _ID_SEGMENT.fullmatch(segment):
            break  # a payload, whose own slashes mean nothing
    return f"{method[:20].upper()} /{'/'.join(segments)}"
