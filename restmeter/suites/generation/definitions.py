"""Finds the gRPC calls whose text defines the names that later calls use, as a schema does."""

import re
from collections import defaultdict
from typing import NamedTuple

from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import request_fields
from restmeter.suites.model import Step, Steps
from restmeter.suites.scenarios.linked_run import LinkedRun

_SOURCE_TEXT = re.compile(r"[({\n]")
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_LEAST_NAMES, _LEAST_METHODS = 2, 3  # that later calls send, and that send any
_MOST_TEXTS = 20  # of one run


class _Text(NamedTuple):
    """A write with a source text, and the later calls that sent a word of it."""

    step: Step
    words: set[str]  # that no call had sent before its method's first such text
    earlier: set[str]  # the methods that had passed by then
    senders: dict[str, set[str]]  # by word


class Definitions:
    """Knows, for one `generate`, which writes a fresh server needs though no value shows that.

    Only a method such as `WriteSchema` or `PutModel` counts, since it can be repeated.
    """

    def __init__(self) -> None:
        self._by_method: dict[str, _Text] = {}  # the text of which the most words were sent

    def learn(self, run: LinkedRun) -> None:
        texts: list[_Text] = []
        values, methods = set[str](), set[str]()
        before: dict[str, tuple[set[str], set[str]]] = {}  # those two, at a method's first text
        for at, (call, _) in enumerate(run.calls):
            step = call.step
            if not call.passed or not isinstance(step.operation, MethodName):
                continue
            sent = {value for value in request_fields(step).values() if isinstance(value, str)}
            for text in (text for text in texts if text.step.operation != step.operation):
                for word in text.words & sent:
                    text.senders[word].add(step.operation)
            may_define = step.verb == "PUT" and not run.inputs.get(at) and len(texts) < _MOST_TEXTS
            if may_define and (words := _words_of_sources(sent)):
                if step.operation not in before:
                    before[step.operation] = set(values), set(methods)
                known, earlier = before[step.operation]
                texts.append(_Text(run.steps([at])[0], words - known, earlier, defaultdict(set)))
            values |= sent
            methods.add(step.operation)
        for text in filter(_defines_names, texts):
            best = self._by_method.setdefault(text.step.operation, text)
            if len(text.senders) > len(best.senders):
                self._by_method[text.step.operation] = text

    def needed_by(self, steps: Steps) -> list[Step]:
        """The definitions that a test lacks before a call that never passed without them."""
        methods: list[str] = [
            step.operation for step in steps if isinstance(step.operation, MethodName)
        ]
        needed = []
        for method, text in self._by_method.items():
            before = methods[: methods.index(method)] if method in methods else methods
            if set(before) - text.earlier:
                needed.append(text.step)
        return needed


def _words_of_sources(values: set[str]) -> set[str]:
    return {word for text in filter(_SOURCE_TEXT.search, values) for word in _NAME.findall(text)}


def _defines_names(text: _Text) -> bool:
    methods = set().union(*text.senders.values())
    return len(text.senders) >= _LEAST_NAMES and len(methods) >= _LEAST_METHODS
