"""Finds the values of single sign-on whose names are also ordinary ones, such as `code`.

An error's code or an order's state must stay, so the value and what stands near it decide.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from .named_values import NamedValue
from .names import WORD

AMBIGUOUS_NAMES = ("code", "state", "nonce", "ticket", "assertion", "artifact")
_NEAR = 500  # characters
_LONGEST_NUMBER = 8  # digits of an error's code
_NAMES = "|".join(AMBIGUOUS_NAMES)
_ANY_NAME = re.compile(rf"(?:{_NAMES})[\"'\s=:>/]")  # far quicker than `_PLACES`
_VALUE = r"[\w.~+/=%!*$:|-]+"
_PLACES = re.compile(
    rf"(?<![\w.-])({_NAMES})"
    rf"""(?:["']?[ \t]{{0,8}}(?:=>?|:)[ \t]{{0,8}}["']?|>\s{{0,80}})({_VALUE})"""
    rf"""|<input\b(?=[^<>]{{0,2000}}\sname=["']?({_NAMES})["'\s/>])"""
    rf"""[^<>]{{0,2000}}?\svalue=["']?((?:{_VALUE[:-1]}|&#?\w{{1,10}};)+)""",
    re.IGNORECASE,
)
# These three read text in lower case.
_GRANT = re.compile(r"grant_?type\W{1,12}(?:value\W{1,3})?authorization_code")
_FLOW_FIELD = re.compile(r"session_?state|code_?verifier|redirect_?ur[il]|client_?secret|id_?token")
_FLOW_URL = re.compile(
    r"""[?&#;](?:state|client_id|iss)=|name=["']?state\b"""
    r"|/(?:[\w-]{0,20}callback|oauth|oidc|openid|authorize|sso|sign-?in|cb\b)[\w/.-]{0,60}[?#]"
)
_CAS_TICKET = re.compile(r"(?:ST|PT|TGT|PGT|PGTIOU)-[\w.-]{6,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_RUN = re.compile(
    r"(?=\d{0,15}[a-f])[0-9a-f]{16}"
    r"|(?=.{0,19}\d)(?=.{0,19}[a-z])[A-Za-z0-9]{20}|(?=.{0,31}\d)[A-Z0-9]{32}"
)
_RUN = re.compile(r"[A-Za-z0-9]+")
_DIGITS = re.compile(r"\d+")
# As `access_denied`, `NoSuchKeyInThisBucket` or `auth/invalid-email`.
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,20}(?![a-z])|[A-Z]{1,20}(?![A-Za-z]))[_./:-]{0,2})+")
_CAPITALISED = re.compile(r"[A-Z][a-z]{2,20}")
_UNLIKE_WORDS = re.compile(
    r"\d[a-z]{2}|^[a-z\d]|[Qq][^uA-Z]|[JjZz][^aeiouA-Z]|[Xx][^aeiouyptcA-Z\d]"
)
_SAML_ELEMENT = re.compile(r"<(?:\w{1,20}:)?(?:AttributeValue|Artifact)\b[^<>]*>\s*([^<]*[^<\s])")


def is_sign_on_value(name: str, value: str, text: str, at: int, *, in_url: bool) -> bool:
    """Whether the value of one of `AMBIGUOUS_NAMES`, found `at` a place in a text, is a secret.

    `in_url` is for queries, fragments and forms. In a document, a UUID is more often a plain id.
    """
    name, value = name.lower(), value.partition("#")[0]
    if name == "ticket" and _CAS_TICKET.fullmatch(value):
        return True
    if _looks_random(value) and (in_url or not _UUID.fullmatch(value)):
        return name != "artifact" or value.startswith("AA")  # SAML's begin with a zero byte
    if name != "code":
        return False
    near = text[max(0, at - _NEAR) : at + len(value) + _NEAR].lower()
    if "authorization_code" in near and _GRANT.search(near):
        return True
    if len(value) < 6 or " " in value or value.isupper() or _is_words(value):
        return False
    if value.isdigit() and len(value) <= _LONGEST_NUMBER:
        return False
    return bool(_FLOW_FIELD.search(near) or (in_url and _FLOW_URL.search("&" + near)))


def has_sign_on_value(fields: Iterable[tuple[str, str]], document: str) -> bool:
    """Whether one of a document's names and values could be such a secret, wherever it stood."""
    found = [(name, value) for name, value in fields if name.lower() in AMBIGUOUS_NAMES]
    if any(name.lower() == "code" for name, _ in found):
        lower = document.lower()
        if "authorization_code" in lower or _FLOW_FIELD.search(lower):
            return True
    return any(is_sign_on_value(name, value, "", 0, in_url=False) for name, value in found)


def has_ambiguous_name(text: str) -> bool:
    return bool(_ANY_NAME.search(text.lower()))


def sign_on_spans(text: str) -> Iterator[NamedValue]:
    """Where a text has such secrets: in URLs, pairs, elements and a form's inputs."""
    if "urn:oasis:names:tc:SAML" in text or "<saml" in text:
        for found in _SAML_ELEMENT.finditer(text):
            yield NamedValue(*found.span(1), html.unescape(found[1]), "AttributeValue")
    if not has_ambiguous_name(text):
        return
    for found in _PLACES.finditer(text):
        name, group = found[1] or found[3], found.lastindex or 0
        start, end = found.span(group)
        value = unquote(html.unescape(found[group]))
        in_url = bool(found[3]) or text[found.end(1) : start] == "="
        if is_sign_on_value(name, value, text, start, in_url=in_url):
            yield NamedValue(start, end, value, name)


def _is_words(value: str) -> bool:
    """Whether it is made of words. A long one may also hold numbers, as `S3AccessDenied` does."""
    words = "".join(_CAPITALISED.findall(value)) if len(value) >= 16 else ""
    if len(words) > 0.6 * len(value) and sum(map(words.lower().count, "aeiou")) > 0.28 * len(words):
        return bool(_WORDS.fullmatch(value)) or not _UNLIKE_WORDS.search(value)
    return bool(_WORDS.fullmatch(value))


def _looks_random(value: str) -> bool:
    """Whether it is long, and changes between letters, capitals and digits as no words do."""
    value = value[:200]
    if len(value) < 16 or value.count(" ") * 12 > len(value) or value.isdigit():
        return False
    if _is_words(value):
        return False
    if _UUID.search(value) or _LONG_RUN.search(value):
        return True
    pieces = len(WORD.findall(value)) + len(_DIGITS.findall(value))
    return (pieces - len(_RUN.findall(value))) * 5 >= len(value)
