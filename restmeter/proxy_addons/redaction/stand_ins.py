"""Makes up a value of the same type for personal data: a date for a date, a number for a number."""

from __future__ import annotations

import ipaddress
import re

from .names import words_of

NUMBER = re.compile(r"(-?)(\d{1,40})(\.\d{1,40})?([eE][+-]?\d{1,3})?", re.ASCII)
EMAIL = re.compile(r"[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_IP = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])|(?<![\w:])[0-9a-fA-F:]{3,39}(?![\w.])"
)
# What may stand around the addresses in `X-Forwarded-For`, in `Forwarded` and in a network's name.
_AROUND_IPS = re.compile(r"""[\s,;"\[\]]|[:/]\d{1,5}|(?:for|by)=|proto=\w+|unknown""", re.I)
_YEAR_FIRST = re.compile(r"(?:1[89]|20)\d\d([-/.]?)[01]\d\1[0-3]\d([T ][\d:.]+(?:Z|[+-][\d:]+)?)?")
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1\d{4}")
_RANGES = {"day": (1, 28), "month": (1, 12), "year": (1900, 1909)}


def ip_spans(value: str) -> list[tuple[int, int]]:
    """Where a value has IP addresses. None are given if it holds anything else of note."""
    spans, rest, at = [], "", 0
    for found in _IP.finditer(value):
        if _ip_version(found[0]):
            spans.append(found.span())
            rest, at = rest + value[at : found.start()], found.end()
    return [] if _AROUND_IPS.sub("", rest + value[at:]) else spans


def stand_in(name: str, kind: str, value: str, digest: bytes) -> str | None:
    """Another value in the form of this one, chosen by its keyed `digest`. None if it has no form.

    Dates lie in 1900 to 1909, and IP addresses in reserved ranges, so that a reader can tell.
    """
    seed = int.from_bytes(digest, "big")
    if version := _ip_version(value):
        if version == 4:
            return str(ipaddress.IPv4Address(0xF << 28 | seed % (1 << 27)))
        return str(ipaddress.IPv6Address(0x20010DB8 << 96 | seed % (1 << 64)))
    if kind == "birth":
        year, month, day = 1900 + seed % 10, 1 + seed // 10 % 12, 1 + seed // 120 % 12
        if found := _YEAR_FIRST.fullmatch(value):
            time = re.sub(r"\d", "0", found[2] or "").replace("-", "+")
            return f"{year}{found[1]}{month:02}{found[1]}{day:02}{time}"
        if found := _YEAR_LAST.fullmatch(value):
            return f"{day:02}{found[1]}{month:02}{found[1]}{year}"
    if found := NUMBER.fullmatch(value):
        return _number(name, kind, found, seed)
    return None


def _number(name: str, kind: str, found: re.Match[str], seed: int) -> str:
    sign, whole, fraction, _ = found.groups("")
    last_word = "".join(words_of(name)[-1:])
    low, high = 10 ** (len(whole) - 1), 10 ** len(whole) - 1
    if kind == "position" and len(whole) <= 3:
        sign, low, high = "-" * (seed & 1), 1, 89
    elif len(whole) <= 4 and last_word in _RANGES:
        low, high = _RANGES[last_word]
    elif len(whole) in (10, 19):
        high = 2 * low  # so that it still fits into 32 or 64 bits
    number = low + seed // 2 % (high - low + 1)
    if number == int(whole):
        number = low if number == high else number + 1
    digits = str(seed).replace("0", "")[1 - len(fraction) :]  # a parser would drop a last zero
    return f"{sign}{number}{fraction and '.' + digits}"


def _ip_version(text: str) -> int | None:
    if text.count(".") != 3 and text.count(":") < 2:
        return None
    try:
        return ipaddress.ip_address(text).version
    except ValueError:
        return None
