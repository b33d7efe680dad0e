"""Weighs what an error's entry and a request have in common, such as a path or a value.

Agreement counts by how rare it is among the requests, and by how often true pairs show it. The
second is learned from the log itself, as in Fellegi and Sunter's record linkage.
"""

import numpy as np

from restmeter.ingest.server_logs.candidates import Pairs
from restmeter.ingest.server_logs.error_columns import ErrorColumns
from restmeter.ingest.server_logs.request_index import RequestIndex, Requests, Tokens

_PRIOR_PAIRS = 2
_NEARLY_ALWAYS = 0.999


class Agreement:
    """One thing that pairs may agree on, during one join.

    `said` has a row of tokens for each error. `expected` is how often true pairs are first taken to
    agree. That is then learned for each of the errors' `groups`.
    """

    def __init__(
        self,
        pairs: Pairs,
        said: np.ndarray,
        tokens: tuple[np.ndarray, np.ndarray],
        expected: float,
        groups: np.ndarray,
    ) -> None:
        places, values = tokens
        known, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        keys = np.sort(codes * pairs.requests + places)
        speaks = np.bincount(places, minlength=pairs.requests) > 0
        self.applies = np.asarray(said.any(axis=1))[pairs.error] & speaks[pairs.request]
        self.agrees = np.zeros(len(pairs.error), bool)
        by_chance = np.zeros(len(said))
        for column in said.T:
            code = np.minimum(np.searchsorted(known, column), len(known) - 1)
            is_known = known[code] == column
            by_chance = np.maximum(by_chance, is_known * counts[code] / speaks.sum())
            asked = np.flatnonzero(is_known[pairs.error])
            wanted = code[pairs.error[asked]] * pairs.requests + pairs.request[asked]
            found = keys[np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)] == wanted
            self.agrees[asked[found]] = True
        self._pairs, self._groups, self._expected = pairs, groups, expected
        self._fits_some = by_chance > 0
        self._counts = self.applies
        self._by_chance = np.clip(by_chance, 1e-9, 0.9)
        self._shares = np.full(len(said), expected)

    @property
    def never_holds(self) -> bool:
        """Whether few errors agree with any request, though many pairs could."""
        pairs = self._pairs
        could = (
            np.count_nonzero(np.bincount(of[self.applies])) for of in (pairs.error, pairs.request)
        )
        return bool(np.count_nonzero(np.bincount(pairs.error[self.agrees])) < 0.2 * min(could))

    def excuse(self, errors: np.ndarray) -> None:
        """Hold nothing against these errors if they agree with no request at all."""
        self._counts = self.applies & ~(errors & ~self._fits_some)[self._pairs.error]

    def weights(self) -> np.ndarray:
        shares = np.maximum(self._shares, self._by_chance)  # agreeing never speaks against a pair
        gain, loss = np.log(shares / self._by_chance), np.log((1 - shares) / (1 - self._by_chance))
        error = self._pairs.error
        return np.asarray(np.where(self.agrees, gain[error], loss[error]) * self._counts)

    def learn(self, probabilities: np.ndarray) -> None:
        groups = self._groups[self._pairs.error]
        agreed, asked = (
            np.bincount(groups, probabilities * chosen, self._groups.max() + 1)
            for chosen in (self.agrees, self._counts)
        )
        shares = (agreed + _PRIOR_PAIRS * self._expected) / (asked + _PRIOR_PAIRS)
        self._shares = np.minimum(shares, _NEARLY_ALWAYS)[self._groups]


def find_agreements(
    pairs: Pairs, errors: ErrorColumns, failed: Requests, index: RequestIndex
) -> dict[str, Agreement]:
    """Each kind of agreement that this log and these requests could show."""
    as_one = np.zeros(len(errors.number), np.int64)
    kinds: dict[str, tuple[np.ndarray, Tokens, float, np.ndarray]] = {
        "request": (errors.request, index.spellings, _NEARLY_ALWAYS, as_one),
        "origin": (errors.origin, index.origins, _NEARLY_ALWAYS, as_one),
        "type": (errors.kinds, index.kinds, 0.99, as_one),
        "query": (errors.target, index.spellings, 0.8, errors.call_path),
        "line before": (errors.before, index.spellings, 0.5, as_one),
        "line after": (errors.after, index.spellings, 0.5, as_one),
        "echo": (errors.echoes, index.values, 0.3, errors.call_path),
    }
    found = {
        name: Agreement(pairs, said.reshape(len(said), -1), tokens, expected, groups)
        for name, (said, requests_tokens, expected, groups) in kinds.items()
        if said.any() and len((tokens := requests_tokens.of(failed))[0])
    }
    if "request" in found:  # a path that nobody asked for was garbled, and names no other request
        found["request"].excuse(~np.isin(errors.path, index.paths))
    return found
