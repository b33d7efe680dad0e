"""Chooses which tests a suite of limited size gets."""

import heapq
import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby, islice
from typing import NamedTuple

from restmeter.suites.model import Case

_TESTS_WITH_TRAFFIC = 10  # for each such operation, by default; any other gets one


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
    traffic: int  # how many passing requests stand behind them
    cases: Iterator[Case]


def default_budget(traffic: Sequence[int]) -> int:
    """How many tests a suite may have, for operations with these many passing requests."""
    return sum(_TESTS_WITH_TRAFFIC if passed else 1 for passed in traffic)


def spend(candidates: Sequence[Candidates], budget: int) -> tuple[list[Case], bool]:
    """The chosen tests in the order of their candidates, and whether any was left out."""
    offered = _in_turn(candidates)
    chosen = sorted(islice(offered, budget), key=lambda pair: pair[0])
    return [case for _, case in chosen], next(offered, None) is not None


def _in_turn(candidates: Sequence[Candidates]) -> Iterator[tuple[int, Case]]:
    """Within a priority, each gets a share by the square root of its traffic (D'Hondt's method).

    By the traffic itself, a health check would take all.
    """
    ranked = sorted(enumerate(candidates), key=lambda pair: pair[1].priority)
    for _, alike in groupby(ranked, lambda pair: pair[1].priority):
        waiting = [(-math.sqrt(each.traffic + 1), at, 1) for at, each in alike]
        heapq.heapify(waiting)
        while waiting:
            _, at, taken = heapq.heappop(waiting)
            if case := next(candidates[at].cases, None):
                yield at, case
                claim = math.sqrt(candidates[at].traffic + 1) / (taken + 1)
                heapq.heappush(waiting, (-claim, at, taken + 1))
