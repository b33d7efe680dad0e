"""Walks a JSON text of any length, holding one value at a time.

The values come from the standard decoder, because the streaming libraries refuse or replace the
lone surrogates and control characters that fuzzers' logs are full of.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from restmeter.errors import RestmeterError
from restmeter.ingest.traffic.exchange import MAX_ENTRY_BYTES

_CHUNK = 1 << 20
_LONGEST_TOKEN = 12  # a surrogate pair; an error this near the end may only be a token's start
_LONGEST_START = 200
_LONGEST_KEPT = 1 << 20  # of text that has been read
_SPACE = re.compile(r"[\s\ufeff\0\x1a]*")
_BEFORE_OBJECT = re.compile(r",[ \t\r\n]*(?=\{)")
_DECODE = json.JSONDecoder(strict=False).raw_decode


class JsonStream:
    """A position in one open JSON file. It raises EOFError where the text ends too soon."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self._text, self._at, self._lines_before = "", 0, 0
        self._value_at = 0  # where the last value started; the text is kept from there

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        """Decode the next value whole, and move past it."""
        self.peek()
        self._value_at = self._at
        while True:
            try:
                value, end = _DECODE(self._text, self._at)
            except json.JSONDecodeError as error:
                near_end = len(self._text) - error.pos <= _LONGEST_TOKEN
                if not near_end and not error.msg.startswith("Unterminated"):
                    self._at = error.pos
                    raise self.error(f"not valid JSON ({error.msg.removesuffix(' at')})") from None
                if not self._read_more():
                    raise EOFError from None
            except (RecursionError, ValueError):
                raise self.error("a value is nested too deeply, or a number too long") from None
            else:
                if len(self._text) - end > _LONGEST_TOKEN or not self._read_more():
                    self._at = end
                    return value

    def keys(self) -> Iterator[str]:
        """An object's keys. The caller takes each one's value before asking for the next."""
        for _ in self._members("{", "}"):
            key = self.value()
            self._expect(":")
            yield key

    def items(self) -> Iterator[Any]:
        """The items of the array that comes next, one at a time."""
        for _ in self.positions():
            yield self.value()
            while comma := _BEFORE_OBJECT.match(self._text, self._at):  # the usual way, in one step
                self._at = comma.end()
                yield self.value()

    def positions(self) -> Iterator[None]:
        """Stop before each item of the array that comes next, for the caller to take it."""
        return self._members("[", "]")

    def line(self) -> int:
        """The number of the current line."""
        return self._lines_before + self._text.count("\n", 0, self._at) + 1

    def resume_at(self, start: re.Pattern[str]) -> None:
        """After an error, move to the next match of a short pattern, or else to the end.

        The search starts with the last value, since one that is cut runs into what follows it.
        """
        self._at = self._value_at
        while not (found := start.search(self._text, self._at)):
            self._at = self._value_at = max(self._at, len(self._text) - _LONGEST_START)
            if not self._read_more():
                self._at = len(self._text)
                return
        self._at = found.start()
        self._value_at = self._at + 1  # so that another error cannot lead here again

    def error(self, cause: str) -> RestmeterError:
        """An error to raise, which names the file and the current line."""
        place = f"{self._path}, line {self.line():,}"
        return RestmeterError(f"{place}: {cause}. Correct it there, or export the log again.")

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if not (found := self.peek()):
            raise EOFError
        if found != character:
            raise self.error(f"found {found!r} where {character!r} belongs")
        self._at += 1

    def _read_more(self) -> bool:
        """Read more of the file, and say whether there was any.

        It doubles what is pending, so that a long value is decoded only a few times.
        """
        pending = len(self._text) - self._at
        if pending >= MAX_ENTRY_BYTES:
            raise self.error(f"an entry passes the limit of {MAX_ENTRY_BYTES >> 20} MiB")
        if more := self._file.read(min(max(_CHUNK, pending), MAX_ENTRY_BYTES - pending)):
            done = max(min(self._at, self._value_at), self._at - _LONGEST_KEPT)
            self._lines_before += self._text.count("\n", 0, done)
            self._text = self._text[done:] + more
            self._at, self._value_at = self._at - done, max(0, self._value_at - done)
        return bool(more)
