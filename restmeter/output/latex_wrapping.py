"""How wide a text is in LaTeX, and where its lines may break. All widths are in em."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from restmeter.output.latex_text import DROPPED_SPACE, is_spelled_out, latex_characters

# Those of Computer Modern Roman, rounded up. Times and Libertine are narrower.
_WIDTHS = {
    character: width
    for characters, width in (
        (".,:;!'`|[]il", 0.28),
        (" -fj", 0.34),
        ("()rstI", 0.4),
        ("cez", 0.45),
        ("0123456789ago$*/?\\^_{}~\N{EN DASH}", 0.5),
        ('bdhknpquvxyJS"', 0.56),
        ("BCEFLPTZw", 0.73),
        ("ADGHKNOQRUVXY+<=>@&", 0.79),
        ("m#%", 0.84),
    )
    for character in characters
}
_WIDEST = 1.35
_KERN = 0.028  # what pairs such as `po` are moved apart by
# A long word breaks after punctuation, and before a capital that follows a small letter.
_PARTS_OF_WORD = re.compile(r".+?(?:(?<=[-_./,;:=&?])(?=\w)|(?<=[a-z])(?=[A-Z])|\Z)", re.DOTALL)
_WORDS = re.compile(r"[^ ]+ ?")


class Piece(NamedTuple):
    """Characters that stay on one line, and the space after them if there is one."""

    latex: str
    width: float


def text_width(text: str) -> float:
    """The most that a text takes on one line."""
    return _width(_as_printed(text))


def widest_part(text: str) -> float:
    """The least room in which a text breaks only at spaces, punctuation and inner capitals."""
    parts = (part for word in _as_printed(text).split(" ") for part in _PARTS_OF_WORD.findall(word))
    return max(map(_width, parts), default=0)


def wrapped(text: str, room: float) -> list[list[Piece]]:
    """The lines of a text. TeX, given the same places to break at, needs no more of them."""
    lines: list[list[Piece]] = [[]]
    used = 0.0
    for piece in _pieces(text, room):
        ink = piece.width - _character_width(" ") * piece.latex.endswith(" ")
        if lines[-1] and used + ink > room:
            lines.append([])
            used = 0
        lines[-1].append(piece)
        used += piece.width
    return lines


def breakable(lines: Iterable[list[Piece]]) -> str:
    """The LaTeX of some lines as one text, which TeX may break between any two pieces."""
    *others, last = [piece.latex for line in lines for piece in line] or [""]
    joined = "".join(each if each.endswith(" ") else each + r"\allowbreak{}" for each in others)
    return joined + last.rstrip(" ")


def _pieces(text: str, room: float) -> Iterator[Piece]:
    """Whole words where they fit the room, else their parts, else single characters."""
    forms, start = latex_characters(text), 0

    def fits(part: str) -> bool:
        return _width(part.rstrip(" ")) <= room

    for word in _WORDS.findall(_as_printed(text)):
        for part in [word] if fits(word) else _PARTS_OF_WORD.findall(word):
            for piece in [part] if fits(part) else re.findall(". ?", part, re.DOTALL):
                yield Piece("".join(forms[start : start + len(piece)]), _width(piece))
                start += len(piece)


def _as_printed(text: str) -> str:
    """The text with a character of the same width for each space that is made visible."""
    return DROPPED_SPACE.sub("_", text)


def _width(printed: str) -> float:
    return sum(map(_character_width, printed))


@cache
def _character_width(character: str) -> float:
    if is_spelled_out(character):
        return _width(f"({ord(character):04X})")
    letter = unicodedata.normalize("NFD", character)[0]
    return _WIDTHS.get(letter, _WIDEST) + _KERN * (letter in "bopgfIaw")
