"""Joins the errors whose entries have a request's id, once the ids have proved to be such."""

import numpy as np

from restmeter.ingest.server_logs.clocks import DAY_S, MOST_DRIFT_S, MOST_ZONE_S, ZONE_STEP_S
from restmeter.ingest.server_logs.error_columns import ErrorColumns
from restmeter.ingest.server_logs.logged import LoggedErrors
from restmeter.ingest.server_logs.request_index import Requests

_MOST_ERRORS = 4  # of one request. More means that its "id" is some common word.
_SLACK_S = 5


def sound_id_joins(logged: LoggedErrors, requests: Requests) -> np.ndarray:
    """Each error's seq by its id, or 0. Ids that count up from 1 recur in every run."""
    seqs = np.array(logged.id_seqs, np.int64) if logged.id_seqs else np.zeros(len(logged), np.int64)
    seqs = np.maximum(seqs, 0)
    seqs[np.bincount(seqs)[seqs] > _MOST_ERRORS] = 0
    times = np.asarray(logged.seconds if logged.arrivals is None else logged.arrivals)
    gaps = requests.end[seqs - 1] - times
    timed = np.flatnonzero((seqs > 0) & ~np.isnan(gaps))
    if not len(timed):
        return seqs
    gaps, is_dated = gaps[timed], times[timed] > 2 * DAY_S
    gaps = np.where(is_dated, gaps, (gaps + DAY_S / 2) % DAY_S - DAY_S / 2)
    zones = np.clip(np.round(gaps / ZONE_STEP_S) * ZONE_STEP_S, -MOST_ZONE_S, MOST_ZONE_S)
    drifts = np.abs(gaps - zones)
    latencies = (requests.end - requests.start)[seqs[timed] - 1]
    fits = drifts <= MOST_DRIFT_S + latencies
    if fits.any() and logged.arrivals is None:  # output that was buffered arrives at any time
        usual = np.sort(gaps[fits])[np.count_nonzero(fits) // 2]
        fits &= np.abs(gaps - usual) <= _SLACK_S + latencies + np.median(latencies)
    seqs[timed[~fits]] = 0
    return seqs


def order_as_reasons(errors: ErrorColumns) -> np.ndarray:
    """The errors, so that of one request's the likeliest reason for its failure comes last.

    Earlier ones were handled. A later one is its aftermath if it has a lower level, lacks the
    application's frames, or never reached the server.
    """
    order = np.lexsort((errors.number, errors.was_serving, errors.has_own_frame, errors.level))
    return np.asarray(errors.number[order])
