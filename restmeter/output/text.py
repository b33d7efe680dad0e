"""Makes logged text, which fuzzers wrote, safe to show and possible to align."""

import re
import unicodedata
from collections.abc import Iterable

# C0 and C1 controls, invisible and direction-changing marks, surrogates and tag characters.
_UNSAFE = re.compile(
    r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e"
    r"\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal spelled out. Line breaks and tabs stay."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """Like `printable`, for a cell: line breaks and tabs are spelled out too."""
    if text.isascii() and text.isprintable():
        return text
    return printable(text).replace("\r", r"\r").replace("\n", r"\n").replace("\t", r"\t")


def count_with_noun(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def width(text: str) -> int:
    """How many terminal columns `text` takes."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def wrap(text: str, limit: int) -> list[str]:
    """Lines of at most `limit` columns, broken at a space, else before a slash, else anywhere."""
    lines = []
    while width(text) > limit:
        end = limit
        while end > 1 and width(text[:end]) > limit:
            end -= 1
        space = text.rfind(" ", 1, end + 1)
        end = slash if (slash := text.rfind("/", 1, end + 1)) > 0 else end
        lines.append(text[: space if space > 0 else end])
        text = text[space + 1 if space > 0 else end :]
    return [*lines, text]


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def in_short(names: Iterable[str], most: int = 20) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - most:,} more" if listed[most:] else ""
    return ", ".join(listed[:most]) + more


def in_words(names: Iterable[str], conjunction: str = "and") -> str:
    """All the names, as in `a, b and c`."""
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last
