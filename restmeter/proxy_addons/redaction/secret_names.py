"""The one rule for which names hold secrets: of headers, cookies, parameters and fields.

Each kind includes the ones before it: passwords and credentials, secrets, sensitive values.
Reproducers, baselines and generated suites leave out secrets. `anonymize` leaves out all.
Names match in any letter case, and with any punctuation between their words.
"""

from __future__ import annotations

import re
from functools import lru_cache

_LONGEST = 128  # of a longer name, only the end is read
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What may follow the telling word, as in `passwordConfirm`.
_QUALIFIERS = "hash|value|confirm|confirmation|repeat|again|new|old|plain|raw|string|text"
# A name that ends so describes a secret, and holds none: `passwordChangedAt`, `secret_name`.
_ABOUT = re.compile(
    "ids?|names?|type|ur[il]|arn|at|on|date|time|count|length|policy|enabled|required|status"
    "|expir[a-z]+|changed|updated|valid|error|exception"
)


class _Names:
    """Names of one kind. A short word such as `pin` must stand alone, or `spin` would match."""

    def __init__(self, short_words: str, endings: str) -> None:
        self._word = re.compile(short_words)
        self._ending = re.compile(f"(?:{endings})s?(?:{_QUALIFIERS})?$")

    def __contains__(self, name: str) -> bool:
        words = _words(name)
        if len(words) > 1 and words[-1] in _QUALIFIERS.split("|"):
            words = words[:-1]
        return bool(
            words and (self._word.fullmatch(words[-1]) or self._ending.search("".join(words)))
        )


_PASSWORDS = _Names(
    "pass|pwd?|pin|t?otp", "passw(?:or)?d|passphrase|passcode|secret|(?:pin|otp)code"
)
_PASSWORD_WORD = re.compile("passw(?:or)?d|pwd|passphrase|passcode|secret|credentials?")
_CREDENTIALS = _Names(
    "sid|auth|jwt",
    "token|secret|credential|authorization|cookie|session|sess(?:ion)?id"
    "|(?:api|access|private|secret|auth|session|subscription)key",
)
_OTHER_SECRETS = _Names(
    "cv[vc]|ssn|iban|sig",
    "[cx]srf|signature|codeverifier|creditcard|(?:card|account|passport|security)(?:number|no)"
    "|(?:auth|authorization|security|verification|recovery|reset)code",
)
_PERSONAL = _Names(
    "mail|tel|mobile",
    "email(?:address)?|phone|(?:phone|mobile)(?:number|no)|(?:first|last|sur|full|given|family)name"
    "|birth(?:date|day)|dateofbirth|forwarded(?:for)?|realip|clientip|connectingip",
)
# Tokens that say nothing of who sends them, and without which a request is another one.
_CURSORS = _Names("", "(?:page|pagination|next|continuation|sync|idempotency)token")
_QUERY_CREDENTIALS = re.compile("accesstoken|apikey")
_SESSION_COOKIE = re.compile(r"sess|auth|token|jwt|login|(?:^|[._-])sid$", re.IGNORECASE)


@lru_cache(maxsize=4096)
def is_password(name: str) -> bool:
    """Whether it holds what a person logs in with."""
    return name in _PASSWORDS


@lru_cache(maxsize=4096)
def is_credential(name: str, place: str = "header") -> bool:
    """Whether it proves who sends a request. `place` is header, cookie, query or body.

    In a query few names do: a plain `token` there is mostly that of a link, as in an invitation.
    """
    if place == "cookie":
        return bool(_SESSION_COOKIE.search(name))
    if place == "query":
        return bool(_QUERY_CREDENTIALS.fullmatch("".join(_words(name))))
    return name in _CREDENTIALS and name not in _CURSORS


def is_anti_forgery(name: str) -> bool:
    """Whether it is a CSRF token, which changes while its user stays the same."""
    return bool(re.search("[cx]srf", name, re.IGNORECASE))


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    """Whether its value must never be shown, stored in a suite or committed."""
    if is_password(name) or is_credential(name) or name in _OTHER_SECRETS:
        return True
    *leading, last = _words(name.rpartition(".")[2]) or [""]  # as in `secretAnswer`
    return any(map(_PASSWORD_WORD.fullmatch, leading)) and not _ABOUT.fullmatch(last)


def is_secret_in_login(name: str) -> bool:
    """As `is_secret`, for a field of an auth file's login, where even a plain `key` is one."""
    return is_secret(name) or bool(re.search("pass|key|token", name, re.IGNORECASE))


def is_sensitive(name: str) -> bool:
    """Whether it is a secret or personal data, or a cursor, which may encode either."""
    return is_secret(name) or name in _PERSONAL or name in _CURSORS


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name[-_LONGEST:]))
