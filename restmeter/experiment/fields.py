"""Typed values out of a table that somebody typed, and the rule for names."""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from restmeter.config.settings import check_keys
from restmeter.errors import RestmeterError

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")


class Table:
    """Each method reads a key that is there, or says what is wrong with it."""

    def __init__(
        self, values: object, where: str, folder: Path, known: Iterable[str] | None = None
    ) -> None:
        if not isinstance(values, Mapping):
            raise RestmeterError(f"{where} is {values!r}, but must be a table of settings.")
        self.values: Mapping[str, Any] = values
        self.where, self.base = where, folder
        if known is not None:
            check_keys(values, known, where)

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def wrong(self, key: str, wanted: str) -> RestmeterError:
        found = "empty" if self.values[key] in (None, "") else repr(self.values[key])
        return RestmeterError(f"{self.where}: {key} is {found}, but must be {wanted}.")

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.values[key], bool):
            raise self.wrong(key, "true or false, without quotes")
        return value

    def whole(self, key: str, least: int = 1) -> int:
        if type(value := self.values[key]) is not int or value < least:
            raise self.wrong(key, f"a whole number, {least} or more, without quotes")
        return value

    def amount(self, key: str) -> float:
        value = self.values[key]
        if type(value) not in (int, float) or not 0 < value < 2**53:
            raise self.wrong(key, "a number above 0, without quotes or a unit")
        return float(value)

    def text(self, key: str) -> str:
        if not _is_text(value := self.values[key]) or not value.strip():
            raise self.wrong(key, "some text in quotes")
        return str(value).strip()

    def texts(self, key: str) -> tuple[str, ...]:
        items = value if isinstance(value := self.values[key], list) else [value]
        if not all(map(_is_text, items)):
            raise self.wrong(key, 'a list with every item in quotes, such as ["a", "1"]')
        return tuple(items)

    def command(self, key: str) -> tuple[str, ...]:
        """A list of arguments, or one line, which is split but never given to a shell."""
        words = self.texts(key)
        if isinstance(self.values[key], str):
            try:
                words = tuple(shlex.split(words[0]))
            except ValueError:
                raise self.wrong(key, "a command whose quotes are all closed") from None
            if {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"} & set(words):
                raise self.wrong(key, 'one program. For a shell, write ["sh", "-c", "..."]')
        if not words or not words[0].strip():
            raise self.wrong(key, "a program and its arguments")
        return words

    def path(self, key: str) -> Path:
        return self._absolute(key, self.text(key))

    def file(self, key: str) -> Path:
        if not (path := self._existing(key, self.text(key))).is_file():
            raise self.wrong(key, "a file, not a folder")
        return path

    def folder(self, key: str) -> Path:
        if not (path := self._existing(key, self.text(key))).is_dir():
            raise self.wrong(key, "a folder, not a file")
        return path

    def paths(self, key: str) -> tuple[Path, ...]:
        return tuple(self._existing(key, text) for text in self.texts(key))

    def _absolute(self, key: str, text: str) -> Path:
        if "://" in text:
            raise self.wrong(key, "a path on this machine, not a URL")
        try:
            return (self.base / Path(text).expanduser()).resolve()
        except (OSError, RuntimeError) as error:
            raise self.wrong(key, f"a path that can be followed ({error})") from None

    def _existing(self, key: str, text: str) -> Path:
        if not (path := self._absolute(key, text)).exists():
            raise RestmeterError(
                f"{self.where}: {key} is {text!r}, but {path} does not exist. "
                f"Write the path as seen from {self.base}."
            )
        return path


def check_name(name: str, where: object) -> None:
    if not _NAME.fullmatch(name):
        raise RestmeterError(
            f"{where}: {name!r} cannot be a name, because names become folders. Use up to 64 "
            "letters, digits, '.', '-' and '_', and start and end with a letter or a digit."
        )


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value
