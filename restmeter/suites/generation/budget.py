"""Chooses which tests a suite of limited size gets."""

import heapq
import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from restmeter.output.progress import track
from restmeter.suites.model import Case

_COMBINED_REQUESTS = 15  # by default, for each operation with traffic
_LEAST_WITHOUT_TRAFFIC = 50  # by default, operations without traffic that get a test


class Priority(IntEnum):
    """The kinds of test, in the order in which a budget goes to them."""

    RECORDED = 0  # an operation's plainest recorded request
    SCENARIO = 1
    ACCOUNTS = 2  # the same request from those who may not send it
    OTHER_RECORDED = 3  # with other fields, or after other steps
    WITHOUT_TRAFFIC = 4
    COMBINATION = 5
    LISTED_VALUES = 6  # further tests of an operation without traffic


class Candidates(NamedTuple):
    """Tests of one kind for one operation or scenario, the best first, made as they are taken."""

    priority: Priority
    traffic: int  # how many passing requests stand behind them, or behind the nearest path
    cases: Iterator[Case]


def spend(
    candidates: Sequence[Candidates], most_tests: int | None, operations: int
) -> tuple[list[Case], bool]:
    """The chosen tests in the order of their candidates, and whether any was left out.

    Without `most_tests`, the number of `operations` limits the combinations and the tests of
    operations without traffic.
    """
    chosen, requests_left = list[tuple[int, Case]](), _COMBINED_REQUESTS * max(operations, 3)
    is_cut, proposed = False, len(candidates)
    if not most_tests:
        candidates = _with_few_untried(candidates, max(_LEAST_WITHOUT_TRAFFIC, operations))
    for at, case in track(_in_turn(candidates), "Choosing tests"):
        if candidates[at].priority >= Priority.COMBINATION:
            requests_left -= len(case.steps)
        if is_cut := len(chosen) == most_tests or (not most_tests and requests_left < 0):
            break
        chosen.append((at, case))
    cases = [case for _, case in sorted(chosen, key=lambda pair: pair[0])]
    return cases, is_cut or len(candidates) < proposed


def _with_few_untried(candidates: Sequence[Candidates], most: int) -> list[Candidates]:
    """Of the operations without traffic, keep the `most` that are nearest to some."""
    untried = [at for at, c in enumerate(candidates) if c.priority == Priority.WITHOUT_TRAFFIC]
    left_out = set(sorted(untried, key=lambda at: -candidates[at].traffic)[most:])
    return [each for at, each in enumerate(candidates) if at not in left_out]


def _in_turn(candidates: Sequence[Candidates]) -> Iterator[tuple[int, Case]]:
    """Within a priority, each gets a share by the square root of its traffic (D'Hondt's method).

    By the traffic itself, a health check would take all. A share is one of requests, so a long
    scenario gets fewer tests.
    """
    ranked = sorted(enumerate(candidates), key=lambda pair: pair[1].priority)
    for _, alike in groupby(ranked, lambda pair: pair[1].priority):
        waiting = [(-math.sqrt(each.traffic + 1), at, 1) for at, each in alike]
        heapq.heapify(waiting)
        while waiting:
            _, at, taken = heapq.heappop(waiting)
            if case := next(candidates[at].cases, None):
                yield at, case
                taken += len(case.steps)
                heapq.heappush(waiting, (-math.sqrt(candidates[at].traffic + 1) / taken, at, taken))
