"""Groups 5XX bodies by Jaccard similarity, with the result of comparing each to every bucket."""

import hashlib
import json
from bisect import bisect_left, insort
from collections.abc import Iterator

from restmeter.config.fault_rules import DEFAULT_THRESHOLD, FaultRules
from restmeter.faults.preprocessing import build_step

_FEW_BUCKETS = 12  # up to here, comparing one by one is quicker than the index
_RARE = 4  # a word in so few buckets keeps a list of them, which is smaller than a bit set
_REMEMBERED_CHARS = 32 << 20
_LONG_WORD = 4096  # as in a page without spaces, which a bucket would otherwise keep whole

# The similarity and the negated bucket number: the greatest is the closest, then the earliest.
_Match = tuple[float, int]
_NO_MATCH: _Match = (0.0, 1)


class Bucketer:
    """Sorts one run's 5XX bodies into buckets, and lasts as long as that run is labelled.

    A body joins the bucket whose first body has the most similar set of words, by Jaccard's index.
    Give it the bodies in order, repeats included: a repeat may fit a newer bucket.
    """

    def __init__(self, rules: FaultRules) -> None:
        self._threshold = DEFAULT_THRESHOLD if rules.threshold is None else rules.threshold
        self._steps = [build_step(json.loads(step)) for step in rules.preprocessing or ()]
        self._first_words: list[frozenset[str]] = []
        self._index = _WordIndex()
        # For each body: its preprocessed text, its best match, and how many buckets it has met.
        self._seen: dict[str, tuple[str, _Match, int]] = {}
        self._seen_chars = 0

    def add(self, text: str) -> int:
        """The number of this body's bucket, counted from 0."""
        reduced, best, met = self._seen.get(text) or self._preprocess_new_body(text)
        count = len(self._first_words)
        if best[0] == 1 or 0 < met == count:
            return -best[1]
        words = frozenset(reduced.split() or ["500"])
        if len(reduced) > _LONG_WORD:
            words = frozenset(map(_shortened, words))
        if count - met > _FEW_BUCKETS:
            best = self._index.closest(words, self._threshold)
        else:
            best = max([best, *self._similar_buckets(words, met)])
        if best == _NO_MATCH:
            best = (1.0, -count)
            self._index.add(words, count)
            self._first_words.append(words)
        self._seen[text] = (reduced, best, len(self._first_words))
        return -best[1]

    def _preprocess_new_body(self, text: str) -> tuple[str, _Match, int]:
        self._seen_chars += len(text) + 200  # and what an entry costs
        if self._seen_chars > _REMEMBERED_CHARS:
            self._seen.clear()
            self._seen_chars = 0
        for step in self._steps:
            text = step(text)
        return text, _NO_MATCH, 0

    def _similar_buckets(self, words: frozenset[str], start: int) -> Iterator[_Match]:
        for bucket, first in enumerate(self._first_words[start:], start):
            shared = len(words & first)
            similarity = shared / (len(words) + len(first) - shared)
            if shared and similarity >= self._threshold:
                yield similarity, -bucket


def _shortened(word: str) -> str:
    """A word, or a digest in place of a long one. That has a space, and so equals no other word."""
    if len(word) <= _LONG_WORD:
        return word
    return f" {hashlib.sha256(word.encode(errors='surrogatepass')).hexdigest()}"


class _WordIndex:
    """Counts the words that a body shares with all buckets at once.

    A set of buckets is an int with one bit for each. Unlike a filter on rare words, this stays
    fast when all bodies draw on the same few words, as stack traces do.
    """

    def __init__(self) -> None:
        self._common: dict[str, int] = {}
        self._rare: dict[str, list[int]] = {}
        self._of_size: dict[int, int] = {}
        self._sizes: list[int] = []

    def add(self, words: frozenset[str], bucket: int) -> None:
        bit = 1 << bucket
        for word in words:
            if word in self._common:
                self._common[word] |= bit
                continue
            buckets = self._rare.setdefault(word, [])
            buckets.append(bucket)
            if len(buckets) > _RARE:
                self._common[word] = sum(1 << each for each in self._rare.pop(word))
        if len(words) not in self._of_size:
            insort(self._sizes, len(words))
        self._of_size[len(words)] = self._of_size.get(len(words), 0) | bit

    def closest(self, words: frozenset[str], threshold: float) -> _Match:
        """The bucket that is most similar to these words, if any reaches the threshold."""
        holders = list(filter(None, map(self._common.get, words)))
        for buckets in filter(None, map(self._rare.get, words)):
            holders += [1 << bucket for bucket in buckets]
        best, floor = _NO_MATCH, threshold
        for shared, sharers in _bits_by_count(holders):
            if shared / len(words) < floor:
                break
            # Of the buckets that share equally many words, the smallest is the most similar.
            for size in self._sizes[bisect_left(self._sizes, shared) :]:
                similarity = shared / (len(words) + size - shared)
                if similarity < floor:
                    break
                if found := sharers & self._of_size[size]:
                    earliest = (found & -found).bit_length() - 1
                    best, floor = max(best, (similarity, -earliest)), similarity
                    break
        return best


def _bits_by_count(bit_sets: list[int]) -> Iterator[tuple[int, int]]:
    """Yield (n, the bits that exactly n of the sets have), from the highest n down to 1."""
    digits = []  # digits[i] has the bits whose count has binary digit i set
    left = 0
    while bit_sets:
        digit = bit_sets.pop() if len(bit_sets) % 2 else 0
        carries = []
        for one, other in zip(bit_sets[::2], bit_sets[1::2], strict=True):
            either = one ^ other
            if carry := (one & other) | (either & digit):
                carries.append(carry)
            digit ^= either
        digits.append(digit)
        left |= digit
        bit_sets = carries
    while left:
        count, highest = 0, left
        for digit in reversed(digits):
            count *= 2
            if narrowed := highest & digit:
                count, highest = count + 1, narrowed
        yield count, highest
        left ^= highest
