"""Which values tell of nobody, although they stand under a personal name."""

from __future__ import annotations

import re
from functools import lru_cache

from .names import words_of
from .personal_names import personal_kind

_LONG_NUMBER = re.compile(r"\d(?:[ ()./-]{0,2}\d){5}")
_SHORT = r"(?!.*\d(?:[ ()./-]{0,2}\d){5}).*"  # without a long number
_FLAG = r"(?i:true|false|yes|no|on|off|[ynt01f]|)"
_ROW_ID = r"\d{0,5}|(?i:(?=.*[a-f])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{24}))"
_TIME = r"\d{4}-\d\d-\d\d(?:[T ][\d:.]{5,18}(?:Z|[+-][\d:]{2,5})?)?"
# The fields that may only describe the personal value beside them, as in {"type": "work", …}:
# their last words, the kinds of data under which they do (any if empty), and the values they have.
_DESCRIPTIONS = (
    ("primary|verified|required|enabled", "", _FLAG),
    ("type|use|kind|system|status|format|object|country(?: code)?|currency", "", _SHORT),
    ("(?:created|updated)(?: at)?", "(?!birth).*", _TIME),
    ("id", "email|phone", _ROW_ID),
    ("id", "address|position|bank", f"{_ROW_ID}|{_SHORT}"),
    ("message", "address|position|bank|document|trait", _SHORT),
)
# A switch's setting, a count or a table's cell.
_SETTING = re.compile(rf"{_FLAG}|[a-z_]+|[A-Z_]+|-?\d{{1,5}}(?:\.\d+)?|[A-Z]{{1,3}}\d{{1,5}}")
# To replace these would also take them out of the error messages that use them.
_FILLER = re.compile(
    r"[\W_]*|and|a[nst]|are|b[ey]|for|from|i[dnst]|int|key|nil|not?|o[fnr]|the|to|was|with|array"
    r"|boolean|empty|index|input|integer|list|name|NaN|number|object|text|type|value"
)
# What an API says about a field, under that field's name. The group is what it speaks of.
_COMPLAINT = re.compile(
    r"^(?:Must|Invalid|Missing|Required|Expected|Enter|Ensure) [a-z]|^(?!\d)(.{0,60}?)"
    r"\b(?:must|should|cannot|can't|may not|is not|required|invalid|missing|is too|already|valid)\b"
)
# Any other word with a capital that a complaint begins with may be somebody's name.
_SUBJECT = re.compile(
    r"a|an|the|this|that|your|it|is|not?|please|enter|provide|use|only|field|value|path|input|string"
    r"|property|parameter|attribute|length|size|format|user|account|first|last|full|name|date|of"
    r"|number|postal|code|line|id|e|must|should|cannot|invalid|missing|required|expected|ensure"
)
_CAPITALISED = re.compile(r"\b[^\W\d_a-z]\w*")


def only_describes(parent: str, name: str, value: str) -> bool:
    """Whether a field under a personal name holds nothing personal, as a type or a row's id."""
    harmless = _describing_values(parent, name)
    return bool(harmless and harmless.fullmatch(value))


def is_setting(value: str) -> bool:
    """Whether it is what `show_email` or `cell` holds when that is not a person's."""
    return bool(_SETTING.fullmatch(value))


def is_impersonal(name: str, value: str) -> bool:
    """Whether it tells of nobody, as a validator's message or a fuzzer's filler does."""
    if _FILLER.fullmatch(value):
        return True
    complaint = " " in value and _COMPLAINT.match(value)
    if not complaint or _LONG_NUMBER.search(value):
        return False
    return all(
        personal_kind(word)
        or (word.isascii() and all(_is_subject(each, name) for each in words_of(word)))
        for word in _CAPITALISED.findall(complaint[1] or "")
    )


def _is_subject(word: str, name: str) -> bool:
    return bool(_SUBJECT.fullmatch(word)) or word in words_of(name)


@lru_cache(maxsize=4096)
def _describing_values(parent: str, name: str) -> re.Pattern[str] | None:
    words, kind = " ".join(words_of(name)), personal_kind(parent)
    for ending, kinds, values in _DESCRIPTIONS:
        if re.fullmatch(f"(?:.* )?(?:{ending})", words) and re.fullmatch(kinds or ".*", kind):
            return re.compile(values, re.DOTALL)
    return None
