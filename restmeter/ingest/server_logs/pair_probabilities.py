"""How likely each pair is, given that an error and a request each belong to at most one pair.

A pair's weight is the log of its odds against both being alone.
"""

import numpy as np

from restmeter.ingest.server_logs.candidates import Pairs

_MOST_PASSES = 200
_SETTLED = 0.005


def in_order(pairs: Pairs, weights: np.ndarray) -> np.ndarray:
    """Each pair's probability if no two pairs cross, by forward and backward sums."""
    before, total = _sums_before(pairs.low, pairs.high, weights, pairs.requests)
    mirrored = (pairs.requests - bound[::-1] for bound in (pairs.high, pairs.low))
    after, _ = _sums_before(next(mirrored), next(mirrored), weights[::-1], pairs.requests)
    return np.asarray(np.exp(np.minimum(before + weights + after[::-1] - total, 0)))


def in_any_order(pairs: Pairs, weights: np.ndarray) -> np.ndarray:
    """Each pair's probability if pairs may cross.

    This is the belief propagation of Williams and Lau, "Approximate evaluation of marginal
    association probabilities with belief propagation", 2014.
    """
    kept = np.flatnonzero(weights > -8)
    odds, error, request = np.exp(weights[kept]), pairs.error[kept], pairs.request[kept]
    is_free, beliefs = np.ones(len(kept)), np.zeros(len(kept))
    for _ in range(min(_MOST_PASSES, 20 + 50_000_000 // (len(kept) + 1))):
        wish = odds * is_free
        total = 1 + np.bincount(error, wish)[error]
        beliefs, earlier = wish / total, beliefs
        if np.abs(beliefs - earlier).max(initial=0) < _SETTLED / 10:
            break
        claim = odds / np.maximum(total - wish, 1)
        is_free = 1 / np.maximum(1 + np.bincount(request, claim)[request] - claim, 1)
    probabilities = np.zeros(len(weights))
    probabilities[kept] = beliefs
    return probabilities


def swap_odds(
    pairs: Pairs, weights: np.ndarray, chosen: np.ndarray, causes: np.ndarray
) -> np.ndarray:
    """For each request, the odds that it has exchanged errors of unlike causes with another.

    `chosen` has each request's pair, or -1. Belief propagation overlooks such short circles.
    """
    pair_of_error = np.full(len(pairs.low), -1)
    pair_of_error[pairs.error[chosen[chosen >= 0]]] = chosen[chosen >= 0]
    mine, theirs = chosen[pairs.request], pair_of_error[pairs.error]
    my_error, their_request = pairs.error[mine], pairs.request[theirs]
    is_possible = (mine >= 0) & (theirs >= 0) & (causes[my_error] != causes[pairs.error])
    is_possible &= (pairs.low[my_error] <= their_request) & (their_request < pairs.high[my_error])
    crossed = np.where(is_possible, mine + their_request - pairs.request, 0)
    gain = weights + weights[crossed] - weights[mine] - weights[theirs]
    return np.bincount(pairs.request, np.exp(np.minimum(gain, 9)) * is_possible, pairs.requests)


def _sums_before(
    low: np.ndarray, high: np.ndarray, weights: np.ndarray, requests: int
) -> tuple[np.ndarray, float]:
    """For each pair, the log of the weight of all alignments of what precedes it. And of all."""
    sums = np.zeros(requests + 1)  # of the errors so far with the first n requests
    before = np.empty(len(weights))
    at = reached = 0
    add = np.logaddexp
    for first, last in zip(low.tolist(), high.tolist(), strict=True):
        if last > reached:
            sums[reached + 1 : last + 1] = sums[reached]
            reached = last
        if last > first:
            end = at + last - first
            before[at:end] = earlier = sums[first:last]
            later = sums[first + 1 : last + 1]
            add(later, add.accumulate(earlier + weights[at:end]), out=later)
            at = end
    return before, float(sums[reached])
