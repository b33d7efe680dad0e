"""Takes out of a message whatever differs from one occurrence of an error to the next."""

import re
from collections.abc import Collection
from functools import lru_cache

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
    for value in sorted(echoed, key=lambda value: (-len(value), value)):
        for form in dict.fromkeys((value, value.upper(), value.lower())):
            message = _mask_value(message, form, exact=form == value)
    if "'" in message or '"' in message or "`" in message:
        message = _QUOTED.sub(
            lambda found: _mask_quoted_data(found, sent), message[: 4 * _LONGEST_KEPT]
        )
    return message[:_LONGEST_KEPT]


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


def _mask_quoted_data(found: re.Match[str], sent: Collection[str]) -> str:
    """Mask a quoted text, unless it looks like code.

    Quotes hold data, but also the names of variables and columns, which tell errors apart.
    """
    lead, quote, text = found.groups("")
    if text == MASK:
        return found[0]
    bare = _letters_and_digits(text)
    if bare in ("true", "false", "null"):  # JSON's own values, taken for text
        return f"{lead}{quote}{MASK}{quote}"
    if lead == ": ":
        is_code = _NAME.fullmatch(text) and not any(
            bare in _letters_and_digits(value) for value in sent
        )
    elif lead:
        is_code = _NAME.fullmatch(text) and not any(text in value for value in sent)
    else:
        is_code = (
            _CODE.fullmatch(text)
            and (len(text) > 1 or quote == '"')
            and not any(
                bare == _letters_and_digits(value) for value in sent if len(value) < 4 * len(text)
            )
        )
    return found[0] if is_code else f"{lead}{quote}{MASK}{quote}"


def _letters_and_digits(text: str) -> str:
    """What is left of a value that was trimmed, recased or stripped of its separators."""
    return _NOT_ALPHANUMERIC.sub("", text[:_LONGEST_KEPT]).casefold()
