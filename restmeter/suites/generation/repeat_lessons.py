"""Learns in which fields two things may have the same value, and in which they may not."""

import heapq
import re
from collections import defaultdict
from itertools import islice
from weakref import WeakKeyDictionary

from restmeter.protos.method_names import MethodName
from restmeter.suites.calls import Call
from restmeter.suites.calls.answers import AnswerBody
from restmeter.suites.fields import field_name, request_fields, value_at, walk
from restmeter.suites.model import Step
from restmeter.suites.scenarios.linked_run import LinkedRun
from restmeter.suites.scenarios.naming import collection_of, is_own_field, stems
from restmeter.suites.scenarios.resource_names import resource_name

_Sent = tuple[str, str, str]  # an operation, a field and its value
_IS_TAKEN = re.compile(r"already|unique|duplicate|taken|in use", re.IGNORECASE)
_LABEL = re.compile(r"(?:display|short|friendly)_?name", re.IGNORECASE)


class RepeatLessons:
    """What came of sending a value again, by operation and field. It serves one `generate`."""

    def __init__(self) -> None:
        self.allowed: set[tuple[str, str]] = set()  # two things that existed together shared one
        self.refused: set[tuple[str, str]] = set()
        self.ids: set[tuple[str, str]] = set()  # the server made the new thing's name of it
        # The start of what each refusal says, and whether it speaks of something that is taken.
        self._said = WeakKeyDictionary[AnswerBody, tuple[str, bool]]()

    def learn(self, run: LinkedRun) -> None:
        passed = (call for call, _ in run.calls if call.passed)
        taken: dict[tuple[str, ...], set[_Sent]] = defaultdict(set)
        for call in heapq.merge(passed, run.rejected, key=lambda call: call.seq):
            step, collection = call.step, collection_of(call.step.operation).segments
            if not call.passed:
                if step.body and taken[collection] and (said := self._complaint(call)) is not None:
                    repeated = {field for _, field, _ in _sent(call) & taken[collection]}
                    blamed = _blamed(step, repeated, said)
                    self.refused.update((step.operation, field) for field in blamed)
            elif step.verb == "DELETE":
                for within in [key for key in taken if key[: len(collection)] == collection]:
                    del taken[within]
            elif call.status == 201 or step.verb == "POST":
                sent = _sent(call)
                self.allowed.update(each[:2] for each in sent & taken[collection])
                taken[collection] |= sent
                self.ids.update((step.operation, field) for field in _ends_of_name(call))

    def _complaint(self, refusal: Call) -> str | None:
        """What a refusal says, if that may be that a value is taken."""
        if (known := self._said.get(body := refusal.answer_body())) is None:
            said = " ".join(f"{at} {value}" for at, value in islice(walk(body.value), 50))
            known = self._said[body] = said[:2000], bool(_IS_TAKEN.search(said))
        return known[0] if known[1] or refusal.status == 409 else None


def _sent(call: Call) -> set[_Sent]:
    fields = islice(request_fields(call.step).items(), 100)
    return {(call.step.operation, field, str(value)[:100]) for field, value in fields}


def _ends_of_name(call: Call) -> list[str]:
    """The labels that a gRPC call sent, and in which the name of the thing that it made ends."""
    operation = call.step.operation
    if not isinstance(operation, MethodName) or not operation.creates:
        return []
    sent = request_fields(call.step)
    labels = [f for f in sent if _LABEL.fullmatch(field_name(f)) and is_own_field(operation, f)]
    if not labels:
        return []
    name = resource_name(operation, value_at(call.response(), "/body/name"))
    if not name or name.id.isdecimal():  # a number is the server's own, and equal by chance
        return []
    return [field for field in labels if sent[field] == name.id]


def _blamed(step: Step, repeated: set[str], said: str) -> set[str]:
    """Of the fields whose values were taken, those of the body that a refusal puts down to that."""
    sent = request_fields(step)
    texts = {f for f in repeated if f.startswith("/body/") and isinstance(sent[f], str)}
    words = frozenset().union(*map(stems, said.split())) if texts else frozenset()
    named = {field for field in texts if stems(field_name(field)) <= words}
    return named or (texts if len(texts) == 1 else set())
