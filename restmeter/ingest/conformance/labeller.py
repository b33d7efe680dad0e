"""Runs the validator over a run's batches, and gives the rows of `schema/conformance.sql`."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.conformance.bodies import Body, bare_type
from restmeter.conformance.document import Document
from restmeter.conformance.id_kinds import IdKind
from restmeter.conformance.requests import RequestRules, within
from restmeter.conformance.responses import Promise
from restmeter.ingest.conformance.anonymous import AnonymousRequests
from restmeter.ingest.conformance.distinct import (
    distinct_rows,
    header_column,
    of_operations,
    succeeded,
)
from restmeter.ingest.facts import ANSWERED
from restmeter.openapi import Specification
from restmeter.openapi.path_items import find_operations
from restmeter.proxy_addons.headers import header
from restmeter.store.writer import Part

_TEXTS = pa.list_(pa.string())
_PROMISES = pa.schema(
    {"operation_id": pa.int32(), "status": pa.int32(), "response": pa.string()}
    | dict.fromkeys(("documented", "media_types", "required_headers"), _TEXTS)
)
_VIOLATIONS = pa.schema(
    dict.fromkeys(("kind", "field", "message"), pa.string()) | {"seqs": pa.list_(pa.int64())}
)
_WITHOUT_WHOLE_BODY = (204, 205, 206, 304)
_SAYS_EMPTY = r"(?im)^content-length[ \t]*:[ \t]*0\s*$"
_STRIPPED = (
    "secured operations succeeded without credentials, but the log has none of their kind at all "
    "and may have been stripped of them"
)


class ConformanceLabeller:
    """Judges one run's exchanges by its specification, and holds the results until `parts`."""

    def __init__(
        self, spec: Specification, log_format: str, *, decompressed: bool, has_bodies: bool
    ) -> None:
        self._spec, self._decompressed, self._has_bodies = spec, decompressed, has_bodies
        self._document = Document(spec.document)
        self._found = find_operations(self._document.root)
        operations = [found.operation for found in self._found]
        self._anonymous = AnonymousRequests(self._document.root, operations, log_format)
        self._methods = [operation.id for operation in spec.operations if operation.rpc]
        self._promises: dict[tuple[int, int], Promise] = {}
        self._rules: dict[int, RequestRules] = {}
        self._seqs: defaultdict[tuple[str, str, str], array[int]] = defaultdict(lambda: array("q"))

    def add(self, exchanges: pa.Table) -> None:
        """Take in the next labelled exchanges. A 5XX is a fault, and is not judged again."""
        is_answer = pc.field("outcome").isin(ANSWERED) & (pc.field("status") < 500)
        judged = exchanges.filter(is_answer & pc.field("operation_id").is_valid())
        if self._methods:  # protobuf holds a message to its type, and any method may give any code
            judged = judged.filter(pc.invert(of_operations(judged, self._methods)))
        if not judged.num_rows:
            return
        for number, status, _ in distinct_rows(judged, "operation_id", "status"):
            if (number, status) not in self._promises:
                operation = self._found[number].operation
                self._promises[number, status] = Promise(self._document, operation, status)
        self._anonymous.add(judged)
        if self._has_bodies:
            self._judge_responses(judged)
            self._judge_requests(succeeded(judged))

    def parts(self) -> Iterator[Part]:
        """The run's rows for the store."""
        doubts = {f"in the specification, {doubt}" for doubt in self._document.doubts}
        for message, seqs in self._anonymous.findings():
            if message:
                self._seqs["no-credentials", "", message].extend(seqs)
            else:
                doubts.add(_STRIPPED)
        promises = [
            {"operation_id": number, "status": status} | promise.columns()
            for (number, status), promise in self._promises.items()
        ]
        violations = [
            {"kind": kind, "field": field, "message": message, "seqs": seqs.tolist()}
            for (kind, field, message), seqs in self._seqs.items()
        ]
        yield "promises", pa.Table.from_pylist(promises, _PROMISES)
        yield "violations", pa.Table.from_pylist(violations, _VIOLATIONS)
        yield "unjudged", pa.table({"reason": pa.array(sorted(doubts), pa.string())})

    def _judge_responses(self, exchanges: pa.Table) -> None:
        ids = [number for (number, _), promise in self._promises.items() if promise.content]
        has_body = (pc.field("outcome") == "answered") & (pc.field("method") != b"HEAD")
        has_body &= (
            ~pc.field("status").isin(_WITHOUT_WHOLE_BODY) & pc.field("body_problem").is_null()
        )
        rows = exchanges.filter(of_operations(exchanges, ids)).filter(has_body)
        # A log may have left an empty body out, so only the response's own word counts.
        says_empty = pc.match_substring_regex(rows["response_headers"], _SAYS_EMPTY)
        length = pc.binary_length(rows["response_body"])
        is_whole = pc.greater_equal(length, rows["response_size"].fill_null(0))
        rows = rows.filter(pc.and_(is_whole, pc.or_kleene(pc.greater(length, 0), says_empty)))
        rows = rows.append_column("type", header_column(rows["response_headers"], "content-type"))
        columns = ("operation_id", "status", "type", "response_body", "response_decoded")
        for number, status, line, data, decoded, seqs in distinct_rows(rows, *columns):
            promise, media_type = self._promises[number, status], header(line, "content-type")
            plain = data if decoded is None else decoded.encode()
            for field, message in promise.violations(bare_type(media_type), plain):
                self._seqs["response-body", within(str(promise.key), field), message].extend(seqs)

    def _judge_requests(self, exchanges: pa.Table) -> None:
        for number in pc.unique(exchanges["operation_id"]).to_pylist():
            if number not in self._rules:
                found, operation = self._found[number], self._spec.operations[number]
                rules = RequestRules(self._document, operation, found.item, found.operation)
                self._rules[number] = rules
        ids = [number for number, rules in self._rules.items() if not rules.is_empty]
        rows = exchanges.filter(of_operations(exchanges, ids))
        rows = rows.filter(pc.field("method") != b"OPTIONS")  # a preflight has only the URL
        ids = [number for number, rules in self._rules.items() if rules.reads_headers]
        headers = pc.if_else(of_operations(rows, ids), rows["request_headers"], None)
        rows = rows.append_column("headers", headers).append_column("target", self._targets(rows))
        columns = ("operation_id", "target", "headers", "request_body", "request_size")
        for number, target, lines, data, size, seqs in distinct_rows(rows, *columns):
            body = Body(lines, data, size, self._decompressed)
            for field, message in self._rules[number].violations(target, body):
                self._seqs["invalid-request-accepted", field, message].extend(seqs)

    def _targets(self, rows: pa.Table) -> pa.ChunkedArray:
        """The requests' targets, without the differences that their rules cannot see."""

        def where(holds: Callable[[RequestRules], bool]) -> pa.ChunkedArray:
            return of_operations(rows, [n for n, rules in self._rules.items() if holds(rules)])

        parts = pc.extract_regex(rows["path"], r"(?s)^(?P<path>[^?]*)(?P<query>.*)")
        paths = pc.if_else(where(attrgetter("reads_path")), pc.struct_field(parts, "path"), b"/")
        for kind in {kind for rules in self._rules.values() for kind in rules.ids_taken}:
            alike = pc.replace_substring_regex(
                paths, f"/{kind.pattern}(/|$)", rf"/{kind.example}\1"
            )
            paths = pc.if_else(where(partial(_takes, kind)), alike, paths)
        queries = pc.if_else(where(attrgetter("reads_query")), pc.struct_field(parts, "query"), b"")
        return pc.binary_join_element_wise(paths, queries, b"")


def _takes(kind: IdKind, rules: RequestRules) -> bool:
    return kind in rules.ids_taken
