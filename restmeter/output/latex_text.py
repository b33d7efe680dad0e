"""Writes any text so that pdflatex prints it with no package, and never takes it for a command.

Texts that differ come out differently. That rules out pylatexenc, which gives several characters
one form, and writes Cyrillic with commands that need a font package.
"""

import re
import unicodedata
from functools import cache

_FORMS = (
    {character: "\\" + character for character in "&%#_{}"}
    # After the `\\` that ends a row, a bare `[` or `*` would be read as its argument.
    | {character: "{" + character + "}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "$": r"\symbol{36}",  # `\$` brings in a bitmap font, which publishers refuse
        '"': r"\texttt{\symbol{34}}",  # the roman font has only curly ones
        "\N{EN DASH}": r"\textendash{}",
        "\N{EM DASH}": r"\textemdash{}",
        "…": r"\ldots{}",
        "→": r"\ensuremath{\rightarrow}",
    }
    | {
        letter: rf"\{name}{{}}"
        for letter, name in zip("ßæÆœŒøØłŁ", "ss ae AE oe OE o O l L".split(), strict=True)  # noqa: SIM905
    }
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
DROPPED_SPACE = re.compile(r"\A | (?= |\Z)")
_LIGATURES = "-',"  # two of these in a row would print as one dash or quotation mark


def escape_latex(text: str) -> str:
    """`text` as LaTeX, in ASCII and on one line."""
    return "".join(latex_characters(text))


def latex_characters(text: str) -> list[str]:
    """The LaTeX for each character of `text`. A space that TeX would drop is made visible."""
    forms = []
    for place, character in enumerate(text):
        if character == " " and DROPPED_SPACE.match(text, place):
            forms.append(r"\textvisiblespace{}")
        elif character in _LIGATURES and text.startswith(character, place + 1):
            forms.append(character + "{}")
        else:
            forms.append(_form_of(character))
    return forms


def is_spelled_out(character: str) -> bool:
    """Whether LaTeX's own fonts lack a character, so that its code point stands for it."""
    return not (" " <= character <= "~" or character in _FORMS or _accented(character))


@cache
def _form_of(character: str) -> str:
    if is_spelled_out(character):
        return rf"\ensuremath{{\langle}}{ord(character):04X}\ensuremath{{\rangle}}"
    return _FORMS.get(character) or _accented(character) or character


def _accented(character: str) -> str | None:
    """A Latin letter with one accent. A twin of one, such as the Ångström sign, is none."""
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], _ACCENTS.get(parts[1:])
    if not (accent and letter.isascii() and unicodedata.is_normalized("NFC", character)):
        return None
    return "\\" + accent + "{" + "\\" * (letter in "ij") + letter + "}"
