"""Spares redacting again what was redacted before, wherever the result must be the same.

A result depends on its input and on the values that are known to be sensitive. Such a value can
only matter if it stands in a text that the work searched or hid. So each result is kept with those
texts, and holds until a value is learnt that stands in them.
"""

from __future__ import annotations

from collections.abc import Iterable
from sys import getsizeof
from typing import Any, Callable, NamedTuple, TypeVar

from .echoes import plus_as_space, searched_part
from .recent import Recent

T = TypeVar("T")

_MOST_COMPARED = 256  # to look for more values in a result's texts is slower than to do the work
_MOST_MET = 16_384


class Finding(NamedTuple):
    """A value that counts only until its exchange ends."""

    kind: str
    value: str
    stand_in: str | None = None


class _Result:
    """What one piece of work gave, what it looked at, and what it found for its exchange."""

    __slots__ = ("findings", "searched_text", "value", "values_checked")

    def __init__(self, value: Any, seen: str, findings: tuple[Finding, ...], learnt: int) -> None:
        self.value, self.searched_text, self.findings = value, seen, findings
        self.values_checked = learnt  # how many of the lasting values it is known to hold for


class Memo:
    """The recent results of one scrubber, which tells it of all that it looks at and learns.

    `apply` makes the scrubber take note of a finding.
    """

    def __init__(self, most_bytes: int, apply: Callable[[Finding], None]) -> None:
        self._results: Recent[tuple[Any, ...], _Result] = Recent(most_bytes)
        self._apply = apply
        self._met_lately: set[int] = set()
        self._learnt: list[str] = []  # the lasting values, in the order that they came
        self._exchange: dict[Finding, str] = {}  # this exchange's findings, and what to look for
        # Of the work under way, with that which it called.
        self._depth = 0
        self._seen: list[str] = []
        self._findings: list[Finding] = []

    def recall(self, work: Callable[..., T], *arguments: Any) -> T:
        """`work(*arguments)`, with its effects on the scrubber. It must have no others."""
        key: tuple[Any, ...] = (work, arguments)
        result = self._results.get(key)
        if self._exchange:
            if len(self._exchange) > _MOST_COMPARED:
                return work(*arguments)
            if result is None or _any_in(self._exchange.values(), result.searched_text):
                result = self._results.get((*key, tuple(self._exchange)))
        if result is None or (
            result.values_checked < len(self._learnt) and not self._holds(result)
        ):
            return self._work_out(work, arguments)
        if self._depth:
            self._seen.append(result.searched_text)
        for finding in result.findings:
            self.note(finding)
        value: T = result.value
        return value

    def recall_if_frequent(self, work: Callable[..., T], *arguments: Any) -> T:
        """As `recall`, for work that is often done only once, and is quick or made of parts."""
        mark = hash(arguments)
        if mark in self._met_lately:
            return self.recall(work, *arguments)
        if len(self._met_lately) >= _MOST_MET:
            self._met_lately.clear()
        self._met_lately.add(mark)
        return work(*arguments)

    def look_at(self, text: str) -> None:
        """Say that the work under way depends on which values stand in this text."""
        if self._depth:
            self._seen.append(text)

    def learn(self, value: str) -> None:
        """Say that a lasting value is new, or has a new stand-in."""
        self._learnt.append(searched_part(value))

    def note(self, finding: Finding) -> None:
        """Apply a finding, and again whenever the work under way is recalled."""
        if self._depth:
            self._findings.append(finding)
        if finding not in self._exchange:
            self._exchange[finding] = searched_part(finding.value)
            self._apply(finding)

    def next_exchange(self) -> None:
        self._exchange.clear()

    def clear(self) -> None:
        """Forget all results, after a change that is not just one more value."""
        self._results.clear()
        self._learnt.clear()

    def _holds(self, result: _Result) -> bool:
        if len(self._learnt) - result.values_checked > _MOST_COMPARED:
            return False
        if _any_in(self._learnt[result.values_checked :], result.searched_text):
            return False
        result.values_checked = len(self._learnt)
        return True

    def _work_out(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        learnt, before = len(self._learnt), self._exchange.copy()
        first_seen, first_finding = len(self._seen), len(self._findings)
        self._depth += 1
        try:
            value = work(*arguments)
            if len(self._learnt) == learnt:  # or else the next time may go differently
                seen = plus_as_space("\n".join(dict.fromkeys(self._seen[first_seen:])))
                findings = tuple(dict.fromkeys(self._findings[first_finding:]))
                key: tuple[Any, ...] = (work, arguments)
                if before and _any_in(before.values(), seen):
                    key += (tuple(before),)
                is_unchanged = any(value is argument for argument in arguments)
                size = _size_of((key, seen, findings, None if is_unchanged else value))
                self._results.put(key, _Result(value, seen, findings, learnt), size)
            return value
        finally:
            self._depth -= 1
            if not self._depth:
                self._seen, self._findings = [], []


def _any_in(values: Iterable[str], text: str) -> bool:
    return any(map(text.__contains__, values))


def _size_of(parts: tuple[Any, ...]) -> int:
    size = getsizeof(parts)
    for part in parts:
        size += _size_of(part) if isinstance(part, tuple) else getsizeof(part)
    return size
