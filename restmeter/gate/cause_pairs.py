"""Pairs the causes of one build with those of another, whose lines may have moved."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from restmeter.gate.model import Causes, TracedCause

_LINE = re.compile(r":(\d+)\)?$")


def pair_causes(now: Causes, before: Causes) -> dict[str, str]:
    """For each known cause, its id in the baseline. No two causes share a partner.

    Lines prove least, since an edit may put a new bug on the line of an old one.
    """
    at_site = defaultdict(list)
    for name, cause in sorted(before.items()):
        at_site[cause.site or name].append(name)
    candidates = [
        (name, old) for name, cause in sorted(now.items()) for old in at_site[cause.site or name]
    ]
    # Where nothing else tells two bugs apart, the one that moved as the others did is the old one.
    shift = {(name, old): _line(now[name]) - _line(before[old]) for name, old in candidates}
    usual = Counter(shift.values())
    candidates.sort(key=lambda p: (_are_apart(now[p[0]], before[p[1]]), -usual[shift[p]]))

    def stayed(name: str, old: str) -> bool:
        # An id may also depend on the folder that the build lies in.
        return name == old or now[name].description == before[old].description

    def shares_message(name: str, old: str) -> bool:
        return not now[name].messages.isdisjoint(before[old].messages)

    def is_unchanged(name: str, old: str) -> bool:
        return stayed(name, old) and shares_message(name, old)

    def may_be_same(name: str, old: str) -> bool:
        return stayed(name, old) or _may_have_moved(now[name], before[old])

    settled: dict[str, str] = {}
    for tests in ([is_unchanged, shares_message], [stayed, may_be_same]):
        taken = set(settled.values())
        free = [(name, old) for name, old in candidates if name not in settled and old not in taken]
        settled |= _most_pairs(free, tests)
    return settled


def _most_pairs(
    candidates: list[tuple[str, str]], tests: Sequence[Callable[[str, str], bool]]
) -> dict[str, str]:
    """Pair by each test in turn. A cause changes its partner only so that another can have one.

    This is Kuhn's algorithm for a maximum bipartite matching.
    """
    owners: dict[str, str] = {}
    options: dict[str, list[str]] = {}

    def place(name: str, tried: set[str]) -> bool:
        for old in sorted(options[name], key=owners.__contains__):
            if old not in tried:
                tried.add(old)
                if old not in owners or place(owners[old], tried):
                    owners[old] = name
                    return True
        return False

    for test in tests:
        options.clear()
        for name, old in candidates:
            if test(name, old):
                options.setdefault(name, []).append(old)
        for name in options:
            if name not in owners.values():
                place(name, set())
    return {name: old for old, name in owners.items()}


def _may_have_moved(new: TracedCause, old: TracedCause) -> bool:
    """Whether neither the operations nor a steady message show these to be two bugs."""
    return not _are_apart(new, old) and (len(new.messages) != 1 or len(old.messages) != 1)


def _are_apart(new: TracedCause, old: TracedCause) -> bool:
    """Without a specification there are no operations, and so nothing to go by."""
    return bool(new.operations and old.operations and new.operations.isdisjoint(old.operations))


def _line(cause: TracedCause) -> int:
    found = _LINE.search(cause.description)
    return int(found[1]) if found else 0
