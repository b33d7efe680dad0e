"""Tells quickly which of many secrets a text may hold, by comparing sets of words."""

from __future__ import annotations

PREFIX = 8  # a secret of this length or more may end in the middle of a word
_FEW = 32  # so many are quicker to look for one by one
_MOST_CANDIDATES = 200
_SHORT, _MOST_CLEARED = 128, 20_000
_ALPHANUMERIC = bytes(byte for byte in range(128) if chr(byte).isalnum())
_ONLY_WORDS = bytes(byte if byte in _ALPHANUMERIC else ord(" ") for byte in range(256))


class Sieve:
    """A growing set of secrets, each filed under one mark that a text must have to hold it.

    A secret counts where `Echoes.find` would find it: from a word's start, and if it is shorter
    than `PREFIX`, up to a word's end. Its mark is a word's start, or else a character.
    """

    def __init__(self) -> None:
        self._secrets: list[str] = []
        self._cleared: dict[str, int] = {}  # short texts, and how many secrets are not in them
        self._filed = 0
        self._by_word: dict[bytes, list[str]] = {}
        self._by_character: dict[str, list[str]] = {}

    def add(self, secret: str) -> None:
        self._secrets.append(secret)

    def secrets_in(self, text: str) -> list[str] | None:
        """All that count in this text, and maybe others that stand in it. None if too many may."""
        count = len(self._secrets)
        is_short = len(text) < _SHORT
        first = self._cleared.get(text, 0) if is_short else 0
        if first == count:
            return []
        candidates = self._secrets[first:] if count - first <= _FEW else self._candidates(text)
        if candidates is None:
            return None
        found = list(filter(text.__contains__, candidates))
        if is_short and not found:
            if len(self._cleared) >= _MOST_CLEARED:
                self._cleared.clear()
            self._cleared[text] = count
        return found

    def _candidates(self, text: str) -> list[str] | None:
        while self._filed < len(self._secrets):
            self._file(self._secrets[self._filed])
            self._filed += 1
        data = _encoded(text)
        words = {word[:PREFIX] for word in set(data.translate(_ONLY_WORDS).split())}
        groups = [self._by_word[word] for word in self._by_word.keys() & words]
        if self._by_character:
            marks = self._by_character.keys() & set(_other_characters(data))
            groups += [self._by_character[mark] for mark in marks]
        if sum(map(len, groups)) > _MOST_CANDIDATES:
            return None
        return [secret for group in groups for secret in group]

    def _file(self, secret: str) -> None:
        """File it under its rarest mark, since e-mail addresses and tokens have common parts."""
        data = _encoded(secret)
        *words, last = data.translate(_ONLY_WORDS).split(b" ")
        if len(last) >= PREFIX or len(secret) < PREFIX:
            words.append(last)
        if marks := [word[:PREFIX] for word in words if word]:
            rarest = min(marks, key=lambda mark: (len(self._by_word.get(mark, ())), -len(mark)))
            self._by_word.setdefault(rarest, []).append(secret)
        else:
            self._by_character.setdefault(max(_other_characters(data)), []).append(secret)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _other_characters(data: bytes) -> str:
    return data.translate(None, _ALPHANUMERIC).decode("utf-8", "surrogatepass")
