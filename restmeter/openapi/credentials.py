"""Finds the credentials that a logged request carries."""

from collections.abc import Collection, Mapping
from typing import Any

from restmeter.formats.messages import cookies
from restmeter.openapi.schemas import Node
from restmeter.openapi.security import api_keys
from restmeter.proxy_addons.redaction.secret_names import identifies_user, is_anti_forgery

Place = tuple[str, str]  # header, cookie or query, and a name there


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
