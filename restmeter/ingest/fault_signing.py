"""Signs a run's 5XX responses, and tells those who give them their causes."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from restmeter.faults.signatures import FailedCall, Signer
from restmeter.faults.signatures.signing import Symptom
from restmeter.formats.bodies import decode_body
from restmeter.formats.parse_cache import ParseCache
from restmeter.ingest.cause_labelling import CauseLabeller, ResponseGroup
from restmeter.ingest.facts import is_fault
from restmeter.ingest.masks import rows_of
from restmeter.openapi import Specification

if TYPE_CHECKING:
    from restmeter.ingest.server_logs.request_index import RequestIndex

# What is read of each 5XX, in this order.
FAILURE_COLUMNS = (
    *("status", "outcome", "response_headers", "response_body", "seq", "started_at"),
    *("operation_id", "method", "path", "request_headers", "request_body"),
)
_REMEMBERED_CHARS = 8 << 20
Signed = tuple[str, str] | None  # a signature and its description


class SignedFailure(NamedTuple):
    """A response with a status from 500 up."""

    body: bytes | None
    text: str  # the decoded body
    is_fault: bool
    signed: Signed  # None if it is no fault, a rule ignores it, or it is signed later


class _Group(NamedTuple):
    number: int  # as the CauseLabeller knows it
    signed: Signed


class FaultSigner:
    """Signs one run's 5XX in order. It tells `causes` of each, and `index` if there is one.

    Their operations are those of `spec`, or else those `inferred`.
    """

    def __init__(
        self,
        rules: str,
        application_code: Sequence[str],
        find_measured: Callable[[], list[str]],
        *,
        decompressed: bool,
        spec: Specification | None = None,
        inferred: Specification | None = None,
        index: "RequestIndex | None" = None,
    ) -> None:
        self._signer, self._decompressed = Signer(rules), decompressed
        self.causes = CauseLabeller(self._signer.rules, application_code, find_measured)
        self.index = index
        self._declared, self._inferred = _names(spec), _names(inferred)

    def sign_all(self, failures: pa.Table) -> dict[str, pa.Array]:
        """The stored columns of signatures, for the next rows of FAILURE_COLUMNS."""
        return signature_columns([each.signed for each in self.sign_each(failures)])

    def sign_each(self, failures: pa.Table) -> Iterator[SignedFailure]:
        """Sign the next rows of FAILURE_COLUMNS. What repeats among them is worked out once."""
        texts: dict[tuple[bytes | None, bytes | None], str] = {}
        room = _REMEMBERED_CHARS
        by_exchange: dict[tuple[Any, ...], _Group] = {}
        by_symptom: dict[tuple[Symptom, int | None, str], _Group] = {}
        for row in rows_of(failures.select(FAILURE_COLUMNS)):
            status, outcome, headers, body, seq, started_at, operation_id = row[:7]
            if (text := texts.get((headers, body))) is None:
                if room < 0:  # a small body may unpack to a large text, and all three hold those
                    texts, by_exchange, by_symptom, room = {}, {}, {}, _REMEMBERED_CHARS
                text = texts[headers, body] = decode_body(headers, body, self._decompressed).text
                room -= len(text)
            if not is_fault(status, outcome):
                yield SignedFailure(body, text, is_fault=False, signed=None)
                continue
            # Without a text, only the status and the operation count. Access logs have millions.
            is_bare = not text and operation_id is not None and not self._signer.rules
            key = (status, operation_id) if is_bare else (status, text, row[6:])
            if self.index or not (group := by_exchange.get(key)):
                call = self._call(status, text, *row[6:])
                symptom = self._signer.symptom(call)
                if not (group := by_symptom.get((symptom, operation_id, text))):
                    group = self._group(call, symptom, operation_id)
                by_exchange[key] = by_symptom[symptom, operation_id, text] = group
                if self.index:
                    self.index.add_failure(seq, call, headers, symptom, self._signer.trace(call))
            self.causes.add(seq, started_at, group.number)
            yield SignedFailure(body, text, is_fault=True, signed=group.signed)

    def decode_each(self, failures: pa.Table) -> Iterator[SignedFailure]:
        """Decode the next rows of FAILURE_COLUMNS for their buckets, without signing them."""
        texts: ParseCache[str] = ParseCache(_REMEMBERED_CHARS)
        answers = failures.select(("status", "outcome", "response_headers", "response_body"))
        for status, outcome, headers, body in rows_of(answers):
            if (text := texts.get((headers, body))) is None:
                text = decode_body(headers, body, self._decompressed).text
                texts.put((headers, body), text, len(text))
            yield SignedFailure(body, text, is_fault(status, outcome), signed=None)

    def _group(self, call: FailedCall, symptom: Symptom, operation_id: int | None) -> _Group:
        signed, trace = self._signer.sign(call, symptom), self._signer.trace(call)
        group = ResponseGroup(symptom, call.operation, operation_id, signed, trace)
        return _Group(self.causes.number_of(group), signed)

    def _call(
        self, status: int, text: str, operation_id: int | None, *request: bytes | None
    ) -> FailedCall:
        method, path, headers, body = request
        return FailedCall(
            (method or b"").decode(errors="replace"),
            (path or b"").decode(errors="replace"),
            status,
            text,
            decode_body(headers, body, self._decompressed).text if body else "",
            headers or b"",
            self._declared.get(operation_id),
            self._inferred.get(operation_id),
        )


def signature_columns(signed: list[Signed]) -> dict[str, pa.Array]:
    return {
        "fault_signature": pa.array([s and s[0] for s in signed], pa.string()),
        "fault_description": pa.array([s and s[1] for s in signed], pa.string()),
    }


def _names(spec: Specification | None) -> dict[int | None, str]:
    return {operation.id: operation.name for operation in spec.operations} if spec else {}
