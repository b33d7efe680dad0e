"""Finds the request behind each error that is no failure's reason, such as one that was handled."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from restmeter.ingest.log_facts import UNSURE
from restmeter.ingest.server_logs.candidates import EARLY_S
from restmeter.ingest.server_logs.clocks import Clock
from restmeter.ingest.server_logs.errors import Errors
from restmeter.ingest.server_logs.traffic import Requests

_LATE_S = 0.02  # by which a line may arrive after the response, though it was written before
_MOST_CANDIDATES = 200
_LEAST_FOR_HABIT = 4

Placed = tuple[
    int, int | None, str
]  # an error's position, its request's seq, and how that is known


def place_strays(
    errors: Errors, seqs: np.ndarray, requests: Requests, clock: Clock | None
) -> Iterator[Placed]:
    """Place the errors whose entry in `seqs` is 0. The others have the seq of their failure."""
    strays = []
    joined = np.flatnonzero(seqs)
    for at in np.flatnonzero(seqs == 0).tolist():
        if twin := _twin(at, errors, joined, seqs, requests, clock):
            yield at, twin, "time" if clock else "order"
        else:
            strays.append(at)
    if clock:
        yield from _by_time(strays, errors, requests, clock)
        return
    paths, first, counts = np.unique(requests.path, return_index=True, return_counts=True)
    only = dict(zip(paths[counts == 1].tolist(), first[counts == 1].tolist(), strict=True))
    for at in strays:
        place = only.get(int(errors.path[at]))
        yield (at, None, UNSURE) if place is None else (at, place + 1, "request")


def _twin(
    at: int,
    errors: Errors,
    joined: np.ndarray,
    seqs: np.ndarray,
    requests: Requests,
    clock: Clock | None,
) -> int | None:
    """The failure nearby that has the same cause: a handler and the server may both log it."""
    middle, reach = int(np.searchsorted(joined, at)), 8 if clock else 1
    for other in sorted(joined[max(0, middle - reach) : middle + reach], key=lambda n: abs(n - at)):
        seq = int(seqs[other])
        if errors.cause[other] == errors.cause[at] and (
            not clock
            or requests.start[seq - 1] - clock.resolution - EARLY_S
            <= clock.times[at]
            <= max(requests.end[seq - 1], clock.times[other]) + _LATE_S
        ):
            return seq
    return None


def _by_time(
    strays: list[int], errors: Errors, requests: Requests, clock: Clock
) -> Iterator[Placed]:
    by_start = requests.take(np.argsort(requests.start, kind="stable"))

    def under_way(at: int) -> Requests:
        time = clock.times[at]
        high = int(np.searchsorted(by_start.start, time + clock.resolution))
        low = max(0, high - _MOST_CANDIDATES)
        near = by_start.take(low + np.flatnonzero(by_start.end[low:high] >= time - _LATE_S))
        is_named = near.path == errors.path[at]
        return near.take(is_named) if is_named.any() else near

    # An error that always comes while one operation is under way is that operation's.
    seen: dict[int, Counter[int]] = defaultdict(Counter)
    sizes: Counter[int] = Counter()
    for at in strays:
        if sizes[route := int(errors.route[at])] < 200:
            sizes[route] += 1
            seen[route].update(set(under_way(at).operation.tolist()))
    for at in strays:
        near, route = under_way(at), int(errors.route[at])
        if sizes[route] >= _LEAST_FOR_HABIT:
            usual = [name for name, count in seen[route].items() if count >= 0.95 * sizes[route]]
            near = near.take(np.isin(near.operation, usual)) if usual else near
        if (near.end >= clock.times[at]).any():
            near = near.take(near.end >= clock.times[at])
        yield (at, int(near.seq[0]), "time") if len(near.seq) == 1 else (at, None, UNSURE)
