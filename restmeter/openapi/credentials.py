"""Finds the credentials that a logged request carries, and reads whose they are."""

import base64
import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from restmeter.formats.messages import cookies
from restmeter.openapi.schemas import Node
from restmeter.openapi.security import api_keys
from restmeter.proxy_addons.redaction.secret_names import identifies_user, is_anti_forgery

Place = tuple[str, str]  # header, cookie or query, and a name there

_JWT = re.compile(r"eyJ[\w-]*\.(eyJ[\w-]*)\.")


def declared_places(root: Node) -> set[Place]:
    """Where a specification says that API keys travel. The names are in lower case."""
    return {(place, name.lower()) for place, name in api_keys(root)}


def sent_credentials(
    headers: dict[str, str], query: Mapping[str, Any], declared: Collection[Place] = ()
) -> dict[Place, str]:
    """The values that say whose a request is, known by their names or `declared`.

    `headers` and `query` are as `formats.messages` gives them.
    """
    sent = {"header": headers, "cookie": cookies(headers), "query": query}
    return {
        (place, name): str(values[name])
        for place, values in sent.items()
        for name in sorted(values)
        if identifies_user(name, place) or (place, name.lower()) in declared
    }


def user_credential(found: Mapping[Place, str]) -> str | None:
    """The one text of `sent_credentials` that tells a user from others, or None for nobody."""
    telling = (value for (_, name), value in found.items() if not is_anti_forgery(name))
    return found.get(("header", "authorization")) or " ".join(telling) or None


def token_claims(credential: str) -> dict[str, Any]:
    """The claims of a JSON Web Token in a credential, unverified. A number as `sub` is one."""
    if found := _JWT.search(credential):
        with suppress(ValueError, RecursionError):
            claims = json.loads(base64.urlsafe_b64decode(found[1] + "=="))
            if re.fullmatch(r"[1-9][0-9]{0,17}", str(claims.get("sub"))):
                claims["sub"] = int(claims["sub"])
            return dict(claims)
    return {}


def basic_login(credential: str) -> tuple[str, str] | None:
    """The name and the password of a Basic credential."""
    scheme, _, encoded = credential.partition(" ")
    with suppress(ValueError):
        name, colon, password = base64.b64decode(encoded, validate=True).decode().partition(":")
        if colon and scheme.lower() == "basic":
            return name, password
    return None
