"""Notices where a run's gRPC calls and its specification do not fit each other."""

from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.ingest.facts import Note
from restmeter.ingest.grpc_messages import METHOD_PATH, are_calls
from restmeter.ingest.masks import as_mask
from restmeter.openapi import Specification
from restmeter.output.text import count_with_noun
from restmeter.protos.bodies import PROBLEM_START
from restmeter.proxy_addons.grpc_calls import REFLECTION_PATH
from restmeter.store.writer import Part

CODE = "grpc"
_MOST_PROBLEMS = 3
# Where headers were not read, a call is known by the usual spelling of a method's name.
_USUAL_METHOD = r"^/(\w+\.)+[A-Z]\w*/[A-Z]\w*$"


def noting_misfits(
    requests: Iterable[Part], spec: Specification | None, log: str, notes: list[Note]
) -> Iterator[Part]:
    """Pass on a run's labelled requests, and at the end add what did not fit to `notes`."""
    if not spec:
        yield from requests
        return
    kinds = {bool(operation.rpc) for operation in spec.operations}
    problems, methods, of_rest = Counter[str](), Counter[bytes](), 0
    for table, rows in requests:
        said = rows["body_problem"].drop_null()
        problems.update(said.filter(pc.starts_with(said, PROBLEM_START)).to_pylist())
        strays = rows.select(["path", "request_headers"]).filter(_are_unmatched_successes(rows))
        if len(strays):
            is_call = _look_like_calls(strays)
            methods.update(
                strays["path"].filter(pc.and_(is_call, _are_methods(strays))).to_pylist()
            )
            of_rest += is_call.false_count
        yield table, rows
    found = [
        f"in {count_with_noun(count, 'call')}, {problem}. Such rows are kept and counted."
        for problem, count in problems.most_common(_MOST_PROBLEMS)
    ]
    if methods:
        calls = count_with_noun(methods.total(), "gRPC call")
        found.append(
            f"the specification lacks the method of {calls} that succeeded, such as "
            f"{min(methods).decode()}. Try: --spec FILE.proto"
        )
    if of_rest and kinds == {True}:
        found.append(
            f"{count_with_noun(of_rest, 'REST request')} succeeded, but the specification has only "
            "gRPC methods. Add the OpenAPI file as a further --spec."
        )
    notes += [Note(CODE, f"{log}: {message}") for message in found]


def _are_unmatched_successes(rows: pa.Table) -> pa.Array:
    return as_mask(pc.and_(rows["operation_id"].is_null(), pc.less(rows["status"], 300)))


def _look_like_calls(rows: pa.Table) -> pa.Array:
    is_unknown = as_mask(rows["request_headers"].is_null())
    by_path = as_mask(pc.match_substring_regex(rows["path"], _USUAL_METHOD))
    return pc.if_else(is_unknown, by_path, are_calls(rows))


def _are_methods(rows: pa.Table) -> pa.Array:
    is_reflection = pc.starts_with(rows["path"], REFLECTION_PATH)
    return as_mask(pc.and_not(pc.match_substring_regex(rows["path"], METHOD_PATH), is_reflection))
