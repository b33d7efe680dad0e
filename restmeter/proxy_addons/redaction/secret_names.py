"""The one rule for which names hold secrets: of headers, cookies, parameters and fields.

Passwords and credentials are secrets. Reproducers, baselines and generated suites leave those out,
and keep all else, since it may be what sets a fault off. `anonymize` leaves out all that is
sensitive, which adds personal data. Names match in any letter case and with any punctuation.
"""

from __future__ import annotations

import re
from functools import lru_cache

from .names import LONGEST, QUALIFIERS, Names, words_of
from .personal_names import personal_kind

# What may also follow a word that can only mean a secret, as in `privateKeyPem` or `token_v2`.
_FORMS = "pem|json|data|content|bytes|base|b|encoded|str|header|assertion|number|code|key|v"
# A name that ends so describes a password, and holds none: `passwordChangedAt`, `secret_name`.
_ABOUT = re.compile(
    "ids?|names?|type|ur[il]|arn|at|on|date|time|count|length|policy|enabled|required|status"
    "|expir[a-z]+|changed|updated|valid|error|exception"
)
_PASSWORDS = Names(
    "pass|pw|pin|t?otp",
    "(?:passw(?:or)?d|pwd|passphrase|passcode|secret|(?:pin|otp)code)s?",
    f"{QUALIFIERS}|{_FORMS}",
)
_PASSWORD_WORD = re.compile(r"\w*(?:passw(?:or)?d|pwd|passphrase|passcode)\w*|secret|credentials?")
_KEYS = Names(
    "cv[vc]",
    "token|jwt|authorization|credentials?|sess(?:ion)?id"
    "|(?:api|access|private|secret|auth|session|subscription|functions?|master|signing)keys?"
    "|(?:(?:en|de)cryption|cipher|symmetric|aes|hmac)keys?",
    f"{QUALIFIERS}|{_FORMS}",
)
# Wherever one of these stands in a name's words, it means a key: `apiKeyProd`, `otp_input`.
_KEY_WORDS = re.compile(
    r"\b(?:(?:api|access|private|secret) ?key|(?:access|refresh|auth) ?token|t?otp|cv[vc])\b"
)
# These may, or may not: `tokenId` is a session in one API, and a number in another.
_DOUBTFUL_WORDS = re.compile(
    r"secret|credential|authorization|(?:api|access|private) ?key|jwt|session ?id|token\b"
    r"|\b(?:pass|pin|otp|cv[vc])\b|passw(?:or)?d|pwd|pass(?:phrase|code)|^tokens$"
)
# These also name whole objects, such as a talk at a conference, most of which is no secret.
_SESSIONS = Names("sid", "auth|cookie|session")
_OTHER_SECRETS = Names(
    "ssn|iban|sig",
    "[cx]srf|signature|codeverifier|creditcard|(?:card|account|passport|security)(?:number|no)s?"
    "|(?:auth|authorization|security|verification|recovery|reset|oob|interaction)codes?"
    "|(?:state|interaction)handle"
    "|saml(?:response|art(?:ifact)?|assertion)|^wresult|clientassertion|idtokenhint|oauthverifier",
)
# The plurals among these are as often counts, as in `max_tokens`, or lists of ordinary objects.
_ONLY_SENSITIVE = Names(
    "pgt|wctx",
    "(?:token|session|sess(?:ion)?id|cookie|signature|authorization|creditcard|codeverifier)s"
    # What goes with a single sign-on, but lets nobody in or is also an ordinary name.
    "|samlrequest|relaystate|logoutrequest|^(?:saml|samlp)?nameid(?:entifier)?|sessionindex"
    "|ciphervalue|xcertificates?|(?:device|user|session|onetime|mfa|backup)codes?|codechallenge"
    "|log(?:in|out)hint|sessionstate|authreqid|oauth(?:nonce|consumerkey)|pgt(?:id|iou)"
    "|(?:service|proxy|granting|kerberos)ticket|^casuser|openid(?:claimedid|identity)"
    "|clientprincipal",
)
# Tokens that only mark a place in a list, and without which a request is another one.
_CURSOR = re.compile(r"(?:page ?|\b(?:pagination|next|continuation|sync|idempotency) ?)token$")

# What tells one user from another, by where it stands. Other tokens, such as that of an upload or
# of an invitation's link, are inputs like any other.
_IDENTITIES = {
    "header": r"^(?:authorization|.*api-?key|(?:.*-)?(?:auth|jwt|secret|session(?:-id)?)"
    r"|(?:x-)?(?:(?:auth|access|api|session|user|private|id|csrf|xsrf)-?)?token)$",
    "cookie": r"sess|auth|token|jwt|login|(?:^|[._-])sid$",
    "query": r"^(?:access_token|api[-_]?key)$",
    "response": r"(?:token|jwt|session[-_]?(?:id|key)?|^authorization|^set-cookie)$",
}


@lru_cache(maxsize=4096)
def is_password(name: str) -> bool:
    """Whether it holds what a person logs in with, or goes with that, as `secretAnswer` does."""
    if name in _PASSWORDS:
        return True
    words = words_of(name[-LONGEST:].rpartition(".")[2])
    return any(map(_PASSWORD_WORD.fullmatch, words)) and not _ABOUT.fullmatch(words[-1])


def is_credential(name: str) -> bool:
    """Whether it lets a request in: a password, a token, a key or a session."""
    return is_wholly_secret(name) or name in _SESSIONS


def is_secret(name: str) -> bool:
    """Whether its value must never be shown, stored in a suite or committed."""
    return _is_secret(name[-LONGEST:])


@lru_cache(maxsize=4096)
def is_wholly_secret(name: str) -> bool:
    """Whether all that is nested under it is secret too, as under `credentials`."""
    words = " ".join(words_of(name))
    if name in _KEYS and not _CURSOR.search(words):
        return True
    key = _KEY_WORDS.search(words)
    if key and not any(map(_ABOUT.fullmatch, words[key.end() :].split())):
        return True
    return is_password(name)


@lru_cache(maxsize=4096)
def may_be_secret(name: str) -> bool:
    """As `is_wholly_secret`, but in doubt it says yes. That is for suites, which get committed."""
    words = " ".join(words_of(name))
    return is_wholly_secret(name) or bool(_DOUBTFUL_WORDS.search(_CURSOR.sub("", words)))


def is_secret_in_login(name: str) -> bool:
    """As `is_secret`, for a field of an auth file's login, where even a plain `key` is one."""
    return is_secret(name) or bool(re.search("pass|key|token", name, re.IGNORECASE))


def is_opaque(name: str) -> bool:
    """Whether it holds a token of any kind, which only `anonymize` may take for a secret."""
    return name in _KEYS or name in _ONLY_SENSITIVE


def is_sensitive(name: str) -> bool:
    """Whether it is a secret or personal data, or a cursor, which may encode either."""
    return is_secret(name) or is_opaque(name) or bool(personal_kind(name))


def identifies_user(name: str, place: str) -> bool:
    """Whether it says whose a request is. `place` is header, cookie, query or response."""
    return bool(re.search(_IDENTITIES[place], name[-LONGEST:], re.IGNORECASE))


def is_anti_forgery(name: str) -> bool:
    """Whether it is a CSRF token, which changes while its user stays the same."""
    return bool(re.search("[cx]srf", name, re.IGNORECASE))


@lru_cache(maxsize=4096)
def _is_secret(name: str) -> bool:
    return is_credential(name) or name in _OTHER_SECRETS
