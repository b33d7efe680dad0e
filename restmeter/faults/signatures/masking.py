"""Takes out of a message whatever differs from one occurrence of an error to the next."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

MASK = "…"
_LONGEST_SEARCHED = 1 << 17
_LONGEST_KEPT = 1000
_MOST_REPEATS = 20

# Fuzzers send these, and messages use them anyway. They are masked only where quoted.
_COMMON_WORDS = """
    a an and are array as at be boolean by empty error false for from id in index input int
    integer invalid is it key list name nan nil no none not null number object of on or string text
    the to true type undefined value was with
"""
_COMMON = frozenset(_COMMON_WORDS.split())
# What follows these is a copy of the input or of stored data.
_DUMP = re.compile(r"\n at \[Source|\(through reference chain|Failing row contains|\[parameters: ")
_QUOTED = re.compile(
    r"""(?P<lead>(?i:\b(?:unknown|unrecogni[sz]ed|unexpected|unsupported|invalid) (?:\w+ )?)|: )?"""
    r"""(?<![A-Za-z])(?P<quote>["'`])(?P<text>.{0,1000}?)(?P=quote)(?![^\s.,;:)\]}])""",
    re.DOTALL,
)
_NAME = re.compile(r"[A-Za-z_][\w.]+", re.ASCII)
_CODE = re.compile(r"[A-Za-z_<$/][\w$.<>\[\]()/, -]*", re.ASCII)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_DAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_VARYING = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"[a-z]{2,10}://\S*"  # an address
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|[\w.+-]{1,64}@[\w.-]+"  # an e-mail address, or Java's name for an object
    rf"|(?:{_DAY},? )?(?:\d\d? )?{_MONTH} \d[\d ,:]*(?:[AP]M\b|[A-Z]{{3,5}}\b)?"
    r"|-?[A-Za-z]*+\d[A-Za-z0-9]*+"  # a number, or an id with a digit in it
    r"|[a-f]{8,}\b|[A-Za-z]{40,}"
    r")|(?<=: )\S$|(?<=nexpected token )\S(?= )",
    re.ASCII,
)
_MASKS = re.compile(rf"-?{MASK}(?:[-+.:,/_]*{MASK})*")


def without_echoes(message: str, sent: Collection[str]) -> str:
    """Mask each value that was sent, in any letter case, and quoted text that is data."""
    message = message[:_LONGEST_SEARCHED]
    if dump := _DUMP.search(message):
        message = message[: dump.start()]
    folded = message.casefold()
    echoed = [value for value in sent if len(value) <= len(folded) and value.casefold() in folded]
    read = _read_short_message if len(message) <= 4 * _LONGEST_KEPT else _read_message
    parts = read(message, frozenset(echoed))
    return "".join([p if isinstance(p, str) else p.shown(sent) for p in parts])[:_LONGEST_KEPT]


@lru_cache(maxsize=4096)
def without_varying(message: str) -> str:
    """Mask numbers, ids, times and addresses, and put the rest on one line."""
    return " ".join(_MASKS.sub(MASK, _VARYING.sub(MASK, message)).split())


def _mask_value(message: str, value: str, *, exact: bool) -> str:
    """Mask one sent value where it stands alone. `exact` means in the case that was sent."""
    if value not in message:
        return message
    for quote in "\"'":
        message = message.replace(quote + value + quote, quote + MASK + quote)
    if (
        len(value) < (2 if exact else 3)
        or value.lower() in _COMMON
        or not _letters_and_digits(value)
    ):
        # So slight a value is taken for an echo only at the end, after a separator.
        rest = message.removesuffix(value)
        separators = (": ", ".", "=") if value.lower() in _COMMON else (" ", ".", "=")
        return rest + MASK if rest != message and rest.endswith(separators) else message
    pieces = message.split(value, _MOST_REPEATS)
    result = pieces[0]
    for piece in pieces[1:]:
        inside_word = (_is_word_character(result[-1:]) and _is_word_character(value[0])) or (
            _is_word_character(value[-1]) and _is_word_character(piece[:1])
        )
        inside_name = value.isalpha() and piece[:1] in (".", "(") and _is_word_character(piece[1:2])
        result += (value if inside_word or inside_name else MASK) + piece
    return result


def _is_word_character(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")


class _QuotedName(NamedTuple):
    """A quoted text that looks like code. It is data all the same if the request sent it.

    Quotes hold data, but also the names of variables and columns, which tell errors apart.
    """

    lead: str
    quote: str
    text: str
    bare: str  # its letters and digits

    def shown(self, sent: Collection[str]) -> str:
        lead, quote, text, bare = self
        if lead == ": ":
            is_data = any(bare in _letters_and_digits(value) for value in sent)
        elif lead:
            is_data = any(text in value for value in sent)
        else:
            longest = 4 * len(text)
            is_data = bare in [_letters_and_digits(each) for each in sent if len(each) < longest]
        return f"{lead}{quote}{MASK if is_data else text}{quote}"


def _read_message(message: str, echoed: frozenset[str]) -> list[str | _QuotedName]:
    """The message in parts, with all masked that does not depend on the other values sent."""
    for value in sorted(echoed, key=lambda value: (-len(value), value)):
        for form in dict.fromkeys((value, value.upper(), value.lower())):
            message = _mask_value(message, form, exact=form == value)
    message, end = message[: 4 * _LONGEST_KEPT], 0
    parts: list[str | _QuotedName] = []
    for found in _QUOTED.finditer(message) if any(q in message for q in "'\"`") else ():
        parts += [message[end : found.start()], _read_quoted(*found.groups(""))]
        end = found.end()
    return [*parts, message[end:]]


_read_short_message = lru_cache(maxsize=1024)(_read_message)


def _read_quoted(lead: str, quote: str, text: str) -> str | _QuotedName:
    bare = _letters_and_digits(text)
    if lead:
        is_code = bool(_NAME.fullmatch(text))
    else:
        is_code = bool(_CODE.fullmatch(text)) and (len(text) > 1 or quote == '"')
    if is_code and bare not in ("true", "false", "null"):  # JSON's own values, taken for text
        return _QuotedName(lead, quote, text, bare)
    return f"{lead}{quote}{MASK}{quote}"


def _letters_and_digits(text: str) -> str:
    """What is left of a value that was trimmed, recased or stripped of its separators."""
    return _NOT_ALPHANUMERIC.sub("", text[:_LONGEST_KEPT]).casefold()
