"""Which parts of an account must stay out of the log."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_plus

from ..credentials import Credentials, Pairs
from ..headers import cookie_pairs
from ..redaction.secret_names import is_secret_in_login
from .accounts import Account

# Any other header of an auth file is there to prove who the user is, whatever its name.
_PUBLIC = re.compile(r"accept.*|content-.*|host|origin|referer|user-agent|x-requested-with", re.I)
_FIELD = re.compile(r'([\w.%\[\]-]{1,128})(?:"\s*:\s*"([^"]+)|=([^&]+))')


def starred_credentials(used: Credentials) -> Credentials:
    """The credentials as they are logged, with a `*` for each byte of a secret.

    Unlike a search for the values, this also hides short ones.
    """
    return Credentials(
        _star_private_pairs(used.headers),
        _star_private_pairs(used.cookies),
        _star_private_pairs(used.query),
    )


def _star_private_pairs(pairs: Pairs) -> Pairs:
    return tuple(
        (name, b"*" * len(value))
        for name, value in pairs
        if not _PUBLIC.fullmatch(name.decode("latin-1"))
    )


def account_secrets(account: Account) -> Iterator[str]:
    """The values to mask wherever they turn up, such as in an API's error message."""
    login = account.get("loginEndpointAuth", {})
    for header in [*account.get("fixedHeaders", []), *login.get("headers", [])]:
        name, value = header["name"], header["value"]
        if not _PUBLIC.fullmatch(name):
            yield value
        if name.lower() == "cookie":
            yield from (text for _, text in cookie_pairs(value) if text)
        if value.lower().startswith("basic "):
            with suppress(ValueError):
                yield base64.b64decode(value[6:]).decode().partition(":")[2]
    if "payloadUserPwd" in login:
        yield login["payloadUserPwd"]["password"]
    for key in ("payloadRaw", "endpoint", "externalEndpointURL"):
        for name, in_json, in_form in _FIELD.findall(login.get(key, "")):
            if is_secret_in_login(name):
                yield in_json or unquote_plus(in_form)
