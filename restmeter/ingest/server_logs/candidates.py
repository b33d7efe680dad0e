"""The pairs of an error and a failed request that are worth weighing."""

from typing import NamedTuple

import numpy as np

from restmeter.ingest.server_logs.traffic import Requests

LATE_S = 1.0  # how long after its response an error may be logged
EARLY_S = 0.002  # and how long before its request, for rounding
_MOST_PAIRS = 2_500_000
_LEAST_WIDTH, _WIDTH_WITH_TIMES = 8, 48


class Pairs(NamedTuple):
    """For each error, a stretch of the failed requests. Stretches never move backwards."""

    low: np.ndarray
    high: np.ndarray  # not included
    starts: np.ndarray  # where each error's pairs begin in the two columns below, and then the end
    error: np.ndarray
    request: np.ndarray
    requests: int


def by_time(times: np.ndarray, resolution: float, failed: Requests) -> Pairs:
    """For errors in the order of their times, and requests in that of their responses."""
    low = np.searchsorted(failed.end, times - LATE_S)
    earliest_start = np.minimum.accumulate(failed.start[::-1])[::-1]
    high = np.searchsorted(earliest_start, times + resolution + EARLY_S, side="right")
    # Errors with one coarse time are taken to be spread evenly over it.
    first, last = (np.searchsorted(times, times, side) for side in ("left", "right"))
    spread = times + resolution * (np.arange(len(times)) - first + 0.5) / (last - first)
    width = _WIDTH_WITH_TIMES + 2 * int((last - first).max())
    return _around(np.searchsorted(failed.end, spread), width, low, high, len(failed.seq))


def by_order(errors: int, requests: int, anchors: list[tuple[int, int]]) -> Pairs:
    """For errors without times. `anchors` are pairs that are very likely, and in order."""
    places = np.array([(-1, -1), *anchors, (errors, requests)])
    middle = np.interp(np.arange(errors), places[:, 0], places[:, 1]).round().astype(np.int64)
    width = 2 * (abs(errors - requests) + 2 * int(requests**0.5) + _LEAST_WIDTH)
    return _around(middle, width, np.zeros(errors, np.int64), np.full(errors, requests), requests)


def _around(middle: np.ndarray, width: int, low: np.ndarray, high: np.ndarray, count: int) -> Pairs:
    width = max(_LEAST_WIDTH, min(width, _MOST_PAIRS // len(middle)))
    low = np.maximum(low, np.minimum(middle - width // 2, high - width))
    low = np.maximum.accumulate(low)
    high = np.maximum.accumulate(np.maximum(low, np.minimum(high, low + width)))
    starts = np.concatenate([[0], np.cumsum(high - low)])
    error = np.repeat(np.arange(len(low), dtype=np.int32), high - low)
    request = (np.arange(starts[-1]) - (starts[:-1] - low)[error]).astype(np.int32)
    return Pairs(low, high, starts, error, request, count)
