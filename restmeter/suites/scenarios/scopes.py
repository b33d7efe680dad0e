"""Finds the fields of gRPC calls that say where a thing is, as a parent does in a REST path.

`GetFile` finds a new file by its `name`, but only in the `directory` in which it was made.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from restmeter.protos.method_names import MethodName
from restmeter.suites.calls import Call
from restmeter.suites.fields import child_pointer
from restmeter.suites.model import SENT, Step
from restmeter.suites.scenarios.affinity import Edge
from restmeter.suites.scenarios.data_flow import Link
from restmeter.suites.scenarios.naming import guess_meaning, picks_own_thing, without_former
from restmeter.suites.scenarios.users import Visit

_OF_ONE_CALL = ("request_id", "idempotency_key")  # a server may skip a call that repeats one


def find_scope_links(
    calls: Sequence[tuple[Call, Visit]],
    sent: Sequence[Mapping[str, str]],
    inputs: Mapping[int, Sequence[Link]],
) -> list[Link]:
    """Link each open field that always had the value with which its thing was made.

    A field that has one value throughout needs no link, since no test varies it.
    """
    found: dict[Edge, list[Link]] = defaultdict(list)
    differing: set[Edge] = set()
    values: dict[tuple[str, str], set[str]] = defaultdict(set)  # by operation and field
    for (call, _), fields in zip(calls, sent, strict=True):
        if call.passed and isinstance(call.step.operation, MethodName):
            for field, value in fields.items():
                values[call.step.operation, field].add(value)
    for at, links in inputs.items():
        call, taken = calls[at][0], {link.field for link in links}
        own = (k for k in links if k.created and picks_own_thing(call.step.operation, k.field))
        if not call.passed or not (made := next(own, None)):
            continue
        maker = calls[made.producer][0].step
        for field, source in namesakes(call.step, maker):
            edge = Edge(maker.operation, SENT + source, call.step.operation, field)
            if field in taken or field not in sent[at]:
                continue
            if sent[at][field] != sent[made.producer].get(source):
                differing.add(edge)
            elif values[maker.operation, source] | values[edge.consumer, field] > {sent[at][field]}:
                found[edge].append(Link(made.producer, edge.source, at, field, None, edge, False))
    return [link for edge, links in found.items() if edge not in differing for link in links]


def namesakes(step: Step, maker: Step) -> Iterator[tuple[str, str]]:
    """Each outermost text field of a call, with the one of that name in the call of its maker."""
    theirs = {guess_meaning(maker.operation, field).words: field for field in _outer_texts(maker)}
    for field in _outer_texts(step):
        meaning = guess_meaning(step.operation, without_former(step.operation, field))
        if source := theirs.get(meaning.words):
            yield field, source


def _outer_texts(step: Step) -> list[str]:
    body = step.body if isinstance(step.body, dict) else {}
    texts = (name for name, value in body.items() if isinstance(value, str))
    return [child_pointer("/body", name) for name in texts if name not in _OF_ONE_CALL]
