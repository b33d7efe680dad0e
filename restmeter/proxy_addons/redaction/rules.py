"""Which shapes of text are sensitive, and the user's own names and patterns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from .secret_names import is_sensitive

# Each begins only where a run of its characters does, or is bounded, so a search takes linear time.
KEY_SHAPES = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*){0,3}"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|sk-|AIza)[\w-]{16,}"
    r"|A[KS]IA[A-Z0-9]{16})"
    r"|\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*"
)
_KEYS_AND_PERSONAL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?!\w)"
    r"|(?<![\w-])(?:\+[1-9](?:[ ().-]{0,2}\d){7,14}(?!\d)"
    r"|(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])|\d{3}-\d\d-\d{4}(?![\w-]))"
    rf"|{KEY_SHAPES.pattern}"
)
SIGNPOSTED_SHAPES = re.compile(
    r"\b[Bb]earer ((?![A-Za-z]{1,15}\b)[\w.~+/-]{8,}=*)|://[^\s/:@\"]{0,128}:([^\s/@\"]{1,128})@"
)
_CARD = re.compile(
    r"(?<![\w-])(?<!\d\.)(?:[2-6]\d{14,15}|[2-6]\d{3}(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5}))"
    r"(?![\w-]|\.\d)"
)


class Rules:
    """What `anonymize` hides: the built-in rules, with the user's.

    Names match in any case and with any punctuation.
    """

    def __init__(
        self, names: Iterable[str] = (), patterns: Iterable[str] = (), keep: Iterable[str] = ()
    ) -> None:
        self._names, self._keep = set(map(_normalise_name, names)), set(map(_normalise_name, keep))
        self._patterns = [SIGNPOSTED_SHAPES, _KEYS_AND_PERSONAL, *map(re.compile, patterns)]
        self.is_sensitive = lru_cache(4096)(self._is_sensitive)

    def is_kept(self, name: str) -> bool:
        """Whether the user asked to leave the values of this name as they are."""
        return bool(self._keep) and _normalise_name(name) in self._keep

    def _is_sensitive(self, name: str) -> bool:
        name = name[-128:]
        if self.is_kept(name):
            return False
        last_part = re.split(r"[.\[:]", name.rstrip("[]"))[-1]
        if _normalise_name(name) in self._names or _normalise_name(last_part) in self._names:
            return True
        return is_sensitive(name)

    def shapes(self, text: str) -> Iterator[tuple[int, int]]:
        """Where the patterns match. Of a pattern with groups, only the last to match counts."""
        for pattern in self._patterns:
            for found in pattern.finditer(text):
                yield found.span(found.lastindex or 0)
        for found in _CARD.finditer(text):
            digits = [int(digit) for digit in reversed(found[0]) if digit.isdecimal()]
            if (sum(digits[::2]) + sum(sum(divmod(2 * n, 10)) for n in digits[1::2])) % 10 == 0:
                yield found.span()


def _normalise_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower() or name
