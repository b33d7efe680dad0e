"""Chooses among the operations that a path fits, by the rest of the request."""

from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus

from restmeter.openapi.conditions import Condition, Weight
from restmeter.openapi.specification import Operation
from restmeter.proxy_addons.headers import header, header_values

# A place, a name and a value that a request holds. A value of None says that the name is there.
Fact = tuple[str, str, str | None]
_MOST_REMEMBERED = 50_000


class Chooser:
    """Weighs the conditions of one specification's operations, for the life of one `Matcher`."""

    def __init__(self, operations: Sequence[Operation], ignore_case: bool) -> None:
        self._fold = str.lower if ignore_case else str
        self._conditions = {
            operation.id: [(self._facts_meeting(c), c.weight) for c in operation.conditions]
            for operation in operations
        }
        self._telling = {f for each in self._conditions.values() for fs, _ in each for f in fs}
        self.header_names = sorted({name for place, name, _ in self._telling if place == "header"})
        # The clients of AWS's query protocol send `Action=…` in the form of a POST.
        self.reads_forms = any(
            operation.method == "POST" and c.place == "query" and c.weight is Weight.NEEDED
            for operation in operations
            for c in operation.conditions
            if c.values
        )
        self._chosen: dict[tuple[tuple[int, ...], frozenset[Fact]], int | None] = {}

    def _facts_meeting(self, condition: Condition) -> frozenset[Fact]:
        values: Sequence[str | None] = [self._fold(text) for text in condition.values] or (None,)
        return frozenset((condition.place, self._fold(condition.name), value) for value in values)

    def facts(self, target: bytes, headers: bytes | None, body: bytes | None) -> frozenset[Fact]:
        """What a request holds, of all that some condition asks about."""
        found: set[Fact] = set()
        for place, name, value in self._fields(target, headers, body):
            found |= {(place, self._fold(name), None), (place, self._fold(name), self._fold(value))}
        return frozenset(found & self._telling)

    def _fields(
        self, target: bytes, headers: bytes | None, body: bytes | None
    ) -> Iterator[tuple[str, str, str]]:
        query = target.partition(b"?")[2]
        if body and self.reads_forms and "urlencoded" in (header(headers, "content-type") or ""):
            query += b"&" + body
        for pair in query.decode(errors="replace").split("&"):
            name, _, value = pair.partition("=")
            yield "query", unquote_plus(name), unquote_plus(value)
        for name in self.header_names:
            for value in header_values(headers, name):
                is_type = name == "content-type"
                yield "header", name, value.partition(";")[0].strip().lower() if is_type else value

    def choose(self, facts: frozenset[Fact], candidates: tuple[int, ...]) -> int | None:
        """The candidate that the facts speak for most, or the first of equals, if any fits."""
        if (key := (candidates, facts)) not in self._chosen:
            if len(self._chosen) >= _MOST_REMEMBERED:
                self._chosen.clear()
            ranks = {number: rank for number in candidates if (rank := self._rank(number, facts))}
            self._chosen[key] = min(ranks, key=ranks.__getitem__, default=None)
        return self._chosen[key]

    def _rank(self, operation: int, facts: frozenset[Fact]) -> tuple[int, ...] | None:
        """Lower is better. None if something that is needed is missing."""
        met, unmet = Counter[Weight](), Counter[Weight]()
        for meeting, weight in self._conditions[operation]:
            (unmet if facts.isdisjoint(meeting) else met)[weight] += 1
        if unmet[Weight.NEEDED]:
            return None
        named = met[Weight.NEEDED] + met[Weight.LABEL]
        expected = unmet[Weight.EXPECTED], -met[Weight.EXPECTED]
        return -named, *expected, -met[Weight.MEDIA_TYPE], unmet[Weight.LABEL]
