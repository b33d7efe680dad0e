"""Finds the call sequences that episodes have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

from restmeter.suites import chains
from restmeter.suites.model import Binding, Role, Steps
from restmeter.suites.scenarios.episodes import Episode
from restmeter.suites.scenarios.titles import name_scenarios

T = TypeVar("T")
CallPattern = tuple[tuple[str, Role | None], ...]  # operations and roles
_MAX_SHAPES = 500  # the commonest, in which support is counted
_MAX_COMPARED = 40  # the commonest, of which each pair is compared
MAX_SCENARIOS = 20


@dataclass(frozen=True)
class Scenario:
    """A sequence of calls that users make, with the values that pass between its steps."""

    name: str
    steps: Steps  # from one recorded episode
    support: int  # how many times the log holds these calls in this order


def longest_common_subsequence(first: Sequence[T], second: Sequence[T]) -> tuple[T, ...]:
    row: list[tuple[T, ...]] = [()] * (len(second) + 1)
    for item in first:
        above, row = row, [()]
        for at, other in enumerate(second):
            row.append(
                (*above[at], item) if item == other else max(above[at + 1], row[at], key=len)
            )
    return row[-1]


def common_scenarios(episodes: Iterable[Episode]) -> list[Scenario]:
    """Find the scenarios in the episodes, the commonest first.

    What was seen once counts only if it alone shows some dependency.
    """
    calls: dict[CallPattern, list[tuple[object, ...]]] = defaultdict(list)  # of each episode
    examples: dict[CallPattern, Steps] = {}
    for steps, members in episodes:
        calls[shape := _shape(steps)].append(members)
        examples[shape] = max(examples.get(shape, steps), steps, key=_count_bindings)
    shapes = sorted(calls, key=lambda shape: -len(calls[shape]))[:_MAX_SHAPES]
    commonest = [(shape, set(shape), calls[shape]) for shape in shapes]
    pairs = combinations(shapes[:_MAX_COMPARED], 2)
    patterns = dict.fromkeys([*shapes, *(longest_common_subsequence(*pair) for pair in pairs)])
    found: dict[CallPattern, tuple[Steps, int]] = {}
    for pattern in (pattern for pattern in patterns if len(pattern) > 1):
        whole = next(s for s in (pattern, *shapes) if s in examples and _positions(s, pattern))
        steps = chains.part_of(examples[whole], [at + 1 for at in _positions(whole, pattern)])
        if (shape := _shape(steps)) not in found:
            found[shape] = steps, _count_occurrences(shape, commonest)
    chosen = sorted(_choose_scenarios(found), key=lambda one: (-one[1], -len(one[0])))
    ordered = [chains.with_roles_in_order(steps) for steps, _ in chosen]
    return list(map(Scenario, name_scenarios(ordered), ordered, (n for _, n in chosen)))


def _count_occurrences(
    pattern: CallPattern,
    shapes: Iterable[tuple[CallPattern, Set[object], list[tuple[object, ...]]]],
) -> int:
    """How many episodes hold a pattern. No call counts for two, though episodes may share it.

    `shapes` has each shape, its distinct calls and its episodes.
    """
    used: set[object] = set()
    count, needed = 0, set(pattern)
    for shape, distinct, episodes in shapes:
        positions = _positions(shape, pattern) if needed <= distinct else []
        for members in episodes if positions else ():
            if used.isdisjoint(own := [members[at] for at in positions]):
                used.update(own)
                count += 1
    return count


def _choose_scenarios(found: dict[CallPattern, tuple[Steps, int]]) -> list[tuple[Steps, int]]:
    """Choose the candidates to keep.

    Those that show a new dependency go first, so that the limit does not cut them off.
    """
    needed: list[tuple[Steps, int]] = []
    common: list[tuple[Steps, int]] = []
    shown: set[tuple[str, str, str]] = set()
    for shape in sorted(found, key=lambda s: (found[s][1] < 2, -found[s][1] * (len(s) - 1))):
        steps, support = found[shape]
        if any(n >= support and _positions(_shape(longer), shape) for longer, n in needed + common):
            continue
        dependencies = {
            (steps[taken.step - 1].operation, step.operation, field)
            for step in steps
            for field, taken in step.references()
            if isinstance(taken, Binding)
        }
        if dependencies - shown:
            needed.append(found[shape])
            shown |= dependencies
        elif support > 1 and len(common) < MAX_SCENARIOS:
            common.append(found[shape])
    return needed + common[: max(0, MAX_SCENARIOS - len(needed))]


def _shape(steps: Steps) -> CallPattern:
    return tuple((step.operation, step.role) for step in steps)


def _count_bindings(steps: Steps) -> int:
    return sum(len(step.bind) for step in steps)


def _positions(shape: CallPattern, pattern: CallPattern) -> list[int]:
    """Where a shape first has a pattern's calls, in their order. Empty if it does not."""
    found, at = [], -1
    try:
        for wanted in pattern:
            found.append(at := shape.index(wanted, at + 1))
    except ValueError:
        return []
    return found
