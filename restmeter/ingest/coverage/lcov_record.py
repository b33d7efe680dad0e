"""One source file's record in an LCOV tracefile. geninfo(1) describes the format."""

import re
from collections import defaultdict
from collections.abc import Iterable

from restmeter.ingest.coverage.numbers import (
    BadRecord,
    line_number,
    stated_count,
    was_hit,
    whole_number,
)
from restmeter.ingest.coverage.reports import COUNTERS

_SUMMARY_KEYS = ("BRH", "BRF", "LH", "LF", "FNH", "FNF")  # in the order of `Totals.counts`
_OTHER_LINE = re.compile(r"#|[A-Z]+:|EOF$|$")  # such as VER, MCDC and what is yet to come
_END_LINE = re.compile(r"^-?\d+,")
_UNREACHABLE = re.compile(r"[ef]?U")

_Entry = tuple[tuple[str, int, str], bool]  # a unit's kind, line and name, and whether it was hit


class Record:
    """The entries between an SF line and its end_of_record. A bad one goes into `problems`."""

    def __init__(self, file: str, text: str) -> None:
        self.entries: list[_Entry] = []
        self.problems: list[str] = []
        self._said: dict[str, int | None] = {}
        self._starts: dict[str, list[int]] = defaultdict(list)  # functions may share a name
        self._calls: dict[str, list[bool]] = defaultdict(list)
        self._indexed: dict[str, int] = {}  # lcov 2.2 numbers functions, and lists their aliases
        self._aliases: dict[str, list[tuple[str, bool]]] = defaultdict(list)
        for line in map(str.strip, text.split("\n")):
            try:
                self._read_line(line, f"{line[:40]} of {file}")
            except BadRecord as error:
                self.problems.append(str(error))
        self._add_functions()

    def summary(self) -> tuple[list[int], list[int]]:
        """The counts that the record states and those that it lists. They differ only if they must.

        Some writers count each repeated entry or alias.
        """
        aliases = [
            (("METHOD", 0, ""), hit) for named in self._aliases.values() for _, hit in named[1:]
        ]
        listed = _count(_each_once(self.entries))
        with_repeats = _count([*self.entries, *aliases])
        said = list(listed)
        for at, key in enumerate(_SUMMARY_KEYS):
            count = self._said.get(key)
            if count is not None and count != with_repeats[at]:
                said[at] = count
        return said, listed

    def _read_line(self, line: str, what: str) -> None:
        key, _, value = line.partition(":")
        first, _, rest = value.partition(",")
        second, _, third = rest.partition(",")
        if key == "DA":
            self.entries.append((("LINE", line_number(first, what), ""), was_hit(second, what)))
        elif key == "BRDA":
            label, _, taken = rest.rpartition(",")
            # coverage.py before 7.6.2 puts a branch that leaves its function on line 0.
            entry = ("BRANCH", whole_number(first, what), label), was_hit(taken, what)
            if not _UNREACHABLE.match(label):  # lcov leaves these out of its counts
                self.entries.append(entry)
        elif key == "FN":
            if not rest:
                raise BadRecord(f"{what}, where a line number and a name belong")
            starts = self._starts[_END_LINE.sub("", rest)]
            starts.append(0)  # it is a function even if its line cannot be read
            starts[-1] = whole_number(first, what)
        elif key == "FNDA":
            hit = was_hit(first, what)
            self._calls[rest].append(hit)
        elif key == "FNL":
            self._indexed[first] = whole_number(second, what)
        elif key == "FNA":
            hit = was_hit(second, what)
            self._aliases[first].append((third, hit))
        elif key in _SUMMARY_KEYS:
            self._said[key] = stated_count(value)
        elif not _OTHER_LINE.match(line):
            raise BadRecord(f"the line {what}, which is not LCOV")

    def _add_functions(self) -> None:
        functions: list[_Entry] = []
        for name in {**self._starts, **self._calls}:
            lines, hits = self._starts[name] or [0], self._calls[name]
            if len(hits) != len(lines):
                hits = [any(hits)] * len(lines)
            functions += [(("METHOD", n, name), hit) for n, hit in zip(lines, hits, strict=True)]
        # llvm-cov lists each instance of a generic function, and its summary counts them as one.
        names = {line: name for (_, line, name), _ in sorted(functions, reverse=True)}
        if self._said.get("FNF") == len(names):
            functions = [(("METHOD", line, names[line]), hit) for (_, line, _), hit in functions]
        self.entries += functions
        for index, named in self._aliases.items():
            unit = ("METHOD", self._indexed.get(index, 0), named[0][0])
            self.entries.append((unit, any(hit for _, hit in named)))


def _each_once(entries: Iterable[_Entry]) -> Iterable[_Entry]:
    hits: dict[tuple[str, int, str], bool] = {}
    for unit, hit in entries:
        hits[unit] = hit or hits.get(unit, False)
    return hits.items()


def _count(entries: Iterable[_Entry]) -> list[int]:
    hits: dict[str, list[bool]] = {kind: [] for kind in COUNTERS}
    for unit, hit in entries:
        hits[unit[0]].append(hit)
    return [count for each in hits.values() for count in (sum(each), len(each))]
