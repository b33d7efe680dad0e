"""Finds the call sequences that episodes have in common."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

from restmeter.suites.model import Binding, Step
from restmeter.suites.scenarios.episodes import Episode

T = TypeVar("T")
Shape = tuple[tuple[str, int | None], ...]  # operations and roles
_MAX_SHAPES = 500  # the commonest, in which support is counted
_MAX_COMPARED = 40  # the commonest, of which each pair is compared
MAX_SCENARIOS = 20


@dataclass(frozen=True)
class Scenario:
    """A sequence of calls that users make, with the values that pass between its steps."""

    name: str
    steps: tuple[Step, ...]  # from one recorded episode
    support: int  # how many episodes hold these calls in this order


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
    counts: Counter[Shape] = Counter()
    examples: dict[Shape, Episode] = {}
    for episode in (episode for episode in episodes if len(episode) > 1):
        counts[shape := _shape(episode)] += 1
        examples[shape] = max(examples.get(shape, episode), episode, key=_count_bindings)
    shapes = [shape for shape, _ in counts.most_common(_MAX_SHAPES)]
    pairs = combinations(shapes[:_MAX_COMPARED], 2)
    patterns = dict.fromkeys([*shapes, *(longest_common_subsequence(*pair) for pair in pairs)])
    found: dict[Shape, tuple[Episode, int]] = {}
    for pattern in (pattern for pattern in patterns if len(pattern) > 1):
        example = examples[
            next(s for s in (pattern, *shapes) if s in examples and _has_subsequence(s, pattern))
        ]
        steps = _with_producers(example, pattern)
        if (shape := _shape(steps)) not in found:
            found[shape] = (
                steps,
                sum(counts[other] for other in shapes if _has_subsequence(other, shape)),
            )
    chosen = _choose_scenarios(found)
    names: Counter[str] = Counter()
    scenarios = []
    for steps, support in sorted(chosen, key=lambda one: (-one[1], -len(one[0]))):
        names[name := f"{steps[0].operation} to {steps[-1].operation}"] += 1
        suffix = f" ({names[name]})" if names[name] > 1 else ""
        scenarios.append(Scenario(name + suffix, _renumber_roles(steps), support))
    return scenarios


def _choose_scenarios(found: dict[Shape, tuple[Episode, int]]) -> list[tuple[Episode, int]]:
    """Choose the candidates to keep.

    Those that show a new dependency go first, so that the limit does not cut them off.
    """
    needed: list[tuple[Episode, int]] = []
    common: list[tuple[Episode, int]] = []
    shown: set[tuple[str, str, str]] = set()
    for shape in sorted(found, key=lambda s: (found[s][1] < 2, -found[s][1] * (len(s) - 1))):
        steps, support = found[shape]
        if any(
            n >= support and _has_subsequence(_shape(longer), shape)
            for longer, n in needed + common
        ):
            continue
        dependencies = {
            (steps[binding.step - 1].operation, step.operation, field)
            for step in steps
            for field, binding in step.bind.items()
        }
        if dependencies - shown:
            needed.append(found[shape])
            shown |= dependencies
        elif support > 1 and len(common) < MAX_SCENARIOS:
            common.append(found[shape])
    return needed + common[: max(0, MAX_SCENARIOS - len(needed))]


def _shape(steps: Episode) -> Shape:
    return tuple((step.operation, step.role) for step in steps)


def _count_bindings(steps: Episode) -> int:
    return sum(len(step.bind) for step in steps)


def _has_subsequence(shape: Shape, pattern: Shape) -> bool:
    rest = iter(shape)
    return all(call in rest for call in pattern)


def _with_producers(example: Episode, pattern: Shape) -> Episode:
    """The steps of an episode that make up a pattern, and those that they take values from."""
    rest = enumerate(_shape(example), 1)
    kept = {next(number for number, call in rest if call == wanted) for wanted in pattern}
    for number in range(len(example), 0, -1):
        if number in kept:
            kept.update(binding.step for binding in example[number - 1].bind.values())
    numbers = {old: new for new, old in enumerate(sorted(kept), 1)}
    return tuple(
        replace(step, bind={f: Binding(numbers[b.step], b.source) for f, b in step.bind.items()})
        for step in (example[number - 1] for number in numbers)
    )


def _renumber_roles(steps: Episode) -> Episode:
    order = list(dict.fromkeys(step.role for step in steps if step.role))
    return tuple(replace(s, role=s.role and order.index(s.role) + 1) for s in steps)
