"""Learns which kind of request leads to which error, and which errors belong to no failure.

A request is judged only by what the others show, so that a wrong pair cannot confirm itself.
"""

import numpy as np

from restmeter.ingest.server_logs.candidates import Pairs
from restmeter.ingest.server_logs.error_columns import ErrorColumns
from restmeter.ingest.server_logs.levels import Level
from restmeter.ingest.server_logs.request_index import RequestIndex, Requests

_GROUP_PRIOR, _FEATURE_PRIOR = 1.0, 2.0  # in requests
_MOST_ODDS_IF_MEANT = np.log(1 / 4)
_RARE = 0.05  # a crash that logs nothing, or an error of a served request that is no crash


class Habits:
    """What the pairs found so far say of each pair, during one join.

    An outcome is an error's call path, or silence. An option is one request's outcome.
    """

    def __init__(
        self, pairs: Pairs, errors: ErrorColumns, failed: Requests, index: RequestIndex
    ) -> None:
        self._pairs, self._call_paths = pairs, errors.call_path
        count, self._silence = pairs.requests, int(errors.call_path.max()) + 1
        self._outcomes = outcomes = self._silence + 1
        keys = np.concatenate(
            [
                pairs.request * outcomes + errors.call_path[pairs.error],
                np.arange(count) * outcomes + self._silence,
            ]
        )
        options, inverse = np.unique(keys, return_inverse=True)
        self._option_of_pair, self._silent_option = np.split(inverse, [len(pairs.error)])
        self._request, self._outcome = np.divmod(options, outcomes)

        groups = np.zeros(count, np.int64)
        places, values = index.groups.of(failed)
        groups[places] = values
        self._group = np.unique(groups, return_inverse=True)[1][self._request]
        self._group_size = np.bincount(self._group[self._silent_option])[self._group]
        self._cell = np.unique(self._group * outcomes + self._outcome, return_inverse=True)[1]
        of_pairs = pairs.error * (self._group.max() + 1) + self._group[self._option_of_pair]
        self._error_in_group = np.unique(of_pairs, return_inverse=True)[1]
        self._without_error = np.zeros(len(pairs.error))
        self._holder, values = index.features.of(failed)
        self._feature = np.unique(values, return_inverse=True)[1]

        # A 500 is mostly a crash. Other statuses are mostly meant, and leave no trace.
        crashed = failed.status == 500
        sizes = np.bincount(errors.call_path, minlength=self._silence)
        ratio = len(errors.call_path) / max(crashed.sum(), 1)
        silent = np.where(crashed, max(_RARE, 1 - ratio), 0.9 if crashed.any() else _RARE)[
            self._request
        ]
        shares = np.append(sizes / sizes.sum(), 0)[self._outcome]
        self._prior = np.where(self._outcome == self._silence, silent, (1 - silent) * shares)
        self._chances = self._prior
        # Else handled errors that are as common as some meant status would be learned as its own.
        self._most_odds = np.where(crashed | ~crashed.any(), np.inf, _MOST_ODDS_IF_MEANT)
        is_info = errors.level == Level.INFO
        self._stray_prior = np.where(is_info, 3, np.where(errors.was_serving, _RARE, 0.5))
        self._stray_prior[errors.is_of_another] = 1e9
        stray_share = np.clip(self._stray_prior, 1 - count / len(errors.call_path), 1)
        # For each error, how many others of its call path belong to no failure.
        self._strays = (sizes[errors.call_path] - 1) * stray_share

    def weights(self) -> np.ndarray:
        chances = np.log(self._chances)
        stray_rate = np.log((self._strays + self._stray_prior) / (self._pairs.requests + 1))
        request = self._pairs.request
        odds = chances[self._option_of_pair] - chances[self._silent_option][request]
        odds += self._without_error
        return np.asarray(
            np.minimum(odds, self._most_odds[request]) - stray_rate[self._pairs.error]
        )

    def learn(self, probabilities: np.ndarray, *, from_features: bool) -> None:
        shares = np.bincount(self._option_of_pair, probabilities, len(self._request))
        logged = np.bincount(self._pairs.request, probabilities, self._pairs.requests)
        shares[self._silent_option] = np.maximum(1 - logged, 0)
        alone = 1 - np.bincount(self._pairs.error, probabilities, len(self._call_paths))
        self._strays = np.maximum(np.bincount(self._call_paths, alone)[self._call_paths] - alone, 0)
        others = np.maximum(np.bincount(self._cell, shares)[self._cell] - shares, 0)
        self._chances = (others + _GROUP_PRIOR * self._prior) / (
            self._group_size - 1 + _GROUP_PRIOR
        )
        # Nor may the pair's own error count, by being another request's at the moment.
        elsewhere = (
            np.bincount(self._error_in_group, probabilities)[self._error_in_group] - probabilities
        )
        seen, prior = others[self._option_of_pair], _GROUP_PRIOR * self._prior[self._option_of_pair]
        self._without_error = np.log((np.maximum(seen - elsewhere, 0) + prior) / (seen + prior))
        if from_features and len(self._feature):
            self._chances = self._refined_by_features(shares)

    def _refined_by_features(self, shares: np.ndarray) -> np.ndarray:
        """Judge each request by its one feature whose other holders agree best on an outcome."""
        likeliest = best_of_each(self._request, shares)
        outcome, share = self._outcome[likeliest], shares[likeliest]
        own = share[self._holder]
        cells, cell = np.unique(
            self._feature * self._outcomes + outcome[self._holder], return_inverse=True
        )
        counts, totals = np.bincount(cell, own), np.bincount(self._feature, own)
        squares = np.bincount(cells // self._outcomes, counts**2)[self._feature]
        purity = (squares - 2 * own * counts[cell] + own**2) / (
            totals[self._feature] - own + _FEATURE_PRIOR
        ) ** 2
        best = best_of_each(self._holder, purity)
        feature = np.full(self._pairs.requests, -1)
        feature[self._holder[best]] = self._feature[best]

        feature, own = feature[self._request], share[self._request]
        wanted = feature * self._outcomes + self._outcome
        at = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        others = counts[at] * (cells[at] == wanted) - own * (
            outcome[self._request] == self._outcome
        )
        refined = (np.maximum(others, 0) + _FEATURE_PRIOR * self._chances) / (
            np.maximum(totals[feature] - own, 0) + _FEATURE_PRIOR
        )
        return np.where(feature >= 0, refined, self._chances)


def best_of_each(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each distinct owner in order, the position of its greatest value."""
    order = np.lexsort((-values, owners))
    return np.asarray(order[np.flatnonzero(np.diff(owners[order], prepend=-1))])
