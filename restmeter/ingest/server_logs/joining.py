"""Joins one log to one run: chooses the clock, checks that the log fits, and places each error."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from restmeter.faults.causes import CauseFinder
from restmeter.ingest.server_logs import clocks
from restmeter.ingest.server_logs.clocks import Clock
from restmeter.ingest.server_logs.errors import Errors, in_columns
from restmeter.ingest.server_logs.logged import LoggedErrors
from restmeter.ingest.server_logs.pairing import Pairing, pair_up
from restmeter.ingest.server_logs.strays import place_strays
from restmeter.ingest.server_logs.traffic import Requests, Traffic

UNSURE = "unsure"
_LEAST_REPEATS = 6  # of an error, to tell whether it keeps to one operation
_LEAST_SILENT_TAIL = 5


class Misfit(Exception):
    """The log does not fit the run. The message completes a sentence about the file."""


@dataclass
class Join:
    """What one log says of one run. Errors go by their number in the log."""

    reasons: dict[int, tuple[int, str]] = field(
        default_factory=dict
    )  # by seq: which error, and how
    silent: set[int] = field(default_factory=set)  # the failures that surely logged nothing
    requests: dict[int, tuple[int | None, str]] = field(default_factory=dict)  # by error: seq, how
    times: np.ndarray | None = None
    stops_at: int | None = None  # the first failure after the end of a log that is cut


class _Attempt(NamedTuple):
    errors: Errors  # those during the run, in the order of the clock
    clock: Clock | None
    pairing: Pairing

    @property
    def joined(self) -> int:
        return int(((self.pairing.error >= 0) & ~self.pairing.is_contradicted).sum())


def join_log(
    logged: LoggedErrors, traffic: Traffic, finder: CauseFinder, settled: Collection[int]
) -> Join:
    """Join the errors to the failures other than the `settled` ones. Raises Misfit."""
    requests, join = traffic.requests(), Join()
    for number, (seq, how) in logged.known_joins.items():
        if seq is None or 0 < seq <= len(requests.seq):
            join.requests[number] = seq, how
            if seq and number not in logged.asides:
                join.reasons[seq] = number, how  # the last, since earlier ones were handled
    errors = in_columns(logged, finder)
    errors = errors.take(~np.isin(errors.number, list(logged.known_joins)))
    has_failed = (requests.status // 100 == 5) | (requests.status == 0)
    failed = requests.take(has_failed & ~np.isin(requests.seq, [*settled, *join.reasons]))
    has_times = not np.isnan(requests.start).any()
    if has_times:
        failed = failed.take(np.argsort(failed.end, kind="stable"))
    if not len(errors.number):
        unlogged = set() if logged.is_cut else set(failed.seq.tolist())
        join.silent = unlogged if logged.known_silent is None else logged.known_silent
        return join

    recorded = clocks.recorded_clock(logged) if has_times else None
    attempts = []
    for clock in _clocks_to_try(logged, requests, failed, recorded) if has_times else [None]:
        attempts.append(attempt := _attempt(errors, requests, failed, traffic, clock))
        if attempt.joined >= 0.5 * min(len(errors.number), (failed.status == 500).sum()):
            break
        if clock and len(attempt.errors.number) >= 0.5 * len(errors.number):
            break  # the times are plausible, and the errors just belong to no failure
    attempt = attempts[-1]
    if len(attempts) > 1 and _misfit(attempt, failed, is_cut=logged.is_cut):
        attempt = attempts[0]
    elif not (recorded or join.reasons) and (why := _misfit(attempt, failed, is_cut=logged.is_cut)):
        raise Misfit(why)
    _fill(join, attempt, requests, failed, len(logged))
    _note_early_end(join, attempt, failed, logged)
    return join


def _clocks_to_try(
    logged: LoggedErrors, requests: Requests, failed: Requests, recorded: Clock | None
) -> Iterator[Clock | None]:
    """A server that buffers its output defeats the recorder's clock, but not its own or order."""
    if recorded:
        yield recorded
        if not (recorded.times > np.max(requests.end)).any():
            return
    yield clocks.own_clock(logged, requests, failed)


def _attempt(
    errors: Errors, requests: Requests, failed: Requests, traffic: Traffic, clock: Clock | None
) -> _Attempt:
    if clock:
        errors = errors.take(clock.during(requests)[errors.number])
        errors = errors.take(np.argsort(clock.times[errors.number], kind="stable"))
        clock = clock._replace(times=clock.times[errors.number])
    if len(errors.number) and len(failed.seq):
        return _Attempt(errors, clock, pair_up(errors, failed, traffic, clock))
    yes = np.ones(len(failed.seq), bool)
    return _Attempt(errors, clock, Pairing(np.full(len(yes), -1), yes, ~yes, ~yes))


def _misfit(attempt: _Attempt, failed: Requests, *, is_cut: bool) -> str | None:
    """Why the log seems to be another run's, if it does."""
    errors, clock, pairing = attempt
    crashes = int((failed.status == 500).sum())
    if not crashes:
        return None
    if not len(errors.number):
        return "has no error from the time of the run, in any zone. Is it of another run?"
    joined = pairing.error >= 0
    most = min(len(errors.number), crashes)
    fitting = attempt.joined
    if clock:
        fitting = min(fitting, clocks.explained(clock.times, clock.resolution, failed))
    has_only_order = not clock and pairing.is_named.sum() < 0.5 * joined.sum()
    if has_only_order and is_cut:
        return "is cut short, and has neither times nor paths to place its errors by."
    is_fitting = fitting >= (0.8 if has_only_order else 0.5) * most
    if not (is_fitting or (clock and _has_steady_error(attempt, failed))) or _are_scattered(
        attempt, failed
    ):
        return "has errors that do not fit the failed requests. Is it of another run?"
    if has_only_order and (joined & pairing.is_sure).sum() < 0.3 * most:
        return (
            f"has {len(errors.number):,} errors for {crashes:,} responses with status 500, and "
            "neither times nor paths to place them by."
        )
    return None


def _has_steady_error(attempt: _Attempt, failed: Requests) -> bool:
    """Whether some error always comes with a failure, in a log where most others do not."""
    errors, clock, pairing = attempt
    assert clock
    busy = (failed.end - failed.start + clock.resolution + 0.05).sum()
    chance = min(1, busy / (np.ptp(np.append(clock.times, failed.end)) + 0.05))
    sizes = np.bincount(errors.route)
    kept = pairing.error[(pairing.error >= 0) & ~pairing.is_contradicted]
    joined = np.bincount(errors.route[kept], minlength=len(sizes))
    return bool(((joined >= 0.9 * sizes) & (chance**joined < 0.01)).any())


def _are_scattered(attempt: _Attempt, failed: Requests) -> bool:
    """Whether errors of the application's code fall on any operation, as they would by chance."""
    errors, _, pairing = attempt
    joined = (pairing.error >= 0) & (failed.operation >= 0)
    operations, chosen = failed.operation[joined], errors.take(pairing.error[joined])
    routes, sizes = np.unique(chosen.route[chosen.has_own_frame], return_counts=True)
    routes = routes[sizes >= _LEAST_REPEATS]
    if len(routes) < 3 or np.bincount(operations).max() > 0.7 * len(operations):
        return False
    counts = (np.bincount(operations[chosen.route == route]) for route in routes)
    return bool(np.mean([each.max() >= 0.9 * each.sum() for each in counts]) < 0.3)


def _fill(join: Join, attempt: _Attempt, requests: Requests, failed: Requests, size: int) -> None:
    errors, clock, pairing = attempt
    seqs = np.zeros(len(errors.number), np.int64)
    columns = (failed.seq, pairing.error, pairing.is_sure, pairing.is_named)
    for seq, at, is_sure, is_named in zip(*(column.tolist() for column in columns), strict=True):
        if at >= 0:
            how = UNSURE if not is_sure else "request" if is_named else "time" if clock else "order"
            number, seqs[at] = int(errors.number[at]), seq
            join.reasons[seq], join.requests[number] = (number, how), (seq, how)
        elif is_sure:
            join.silent.add(seq)
    for at, request, how in place_strays(errors, seqs, requests, clock):
        join.requests[int(errors.number[at])] = request, how
    if clock:
        join.times = np.full(size, np.nan)
        join.times[errors.number] = clock.times


def _note_early_end(join: Join, attempt: _Attempt, failed: Requests, logged: LoggedErrors) -> None:
    """After the end of a log that is cut, its silence means nothing."""
    joined = np.flatnonzero(attempt.pairing.error >= 0)
    end = int(joined[-1]) + 1 if len(joined) else 0
    tail = failed.take(np.arange(end, len(failed.seq)))
    is_cut = logged.is_cut
    if not is_cut and logged.arrivals is None:
        # These would have been logged, to judge by the earlier ones of their operation.
        earlier = failed.take(np.arange(end))
        silent = earlier.operation[(earlier.status == 500) & (attempt.pairing.error[:end] < 0)]
        logging = np.setdiff1d(failed.operation[joined], silent)
        missed = ((tail.status == 500) & np.isin(tail.operation, logging)).sum()
        is_cut = missed >= _LEAST_SILENT_TAIL or (logged.ends_mid_line and 500 in tail.status)
    if is_cut and len(tail.seq):
        join.silent -= set(tail.seq.tolist())
        join.stops_at = int(tail.seq.min())
