"""Tells whether an operation needs credentials, and whether a request had any."""

from restmeter.formats.messages import headers_by_name, query_fields
from restmeter.openapi.credentials import Place, declared_places, sent_credentials
from restmeter.openapi.schemas import Node, as_list
from restmeter.openapi.security import required_schemes

_AUTHORIZATION = ("header", "authorization")
_IN_AUTHORIZATION = ("http", "basic", "oauth2", "openidconnect")


def needed_credentials(root: Node, operation: Node) -> dict[str, Place]:
    """Where the credentials of each scheme travel, if the operation cannot do without.

    It is empty for `security: []`, for an alternative `{}`, and where some scheme leaves no mark
    in a log, as a client's certificate does.
    """
    if not all(as_list(operation.get("security", root.get("security")))):
        return {}
    places = {name: _place(scheme) for name, scheme in required_schemes(root, operation).items()}
    known = {name: place for name, place in places.items() if place}
    return known if len(known) == len(places) else {}


class CredentialFinder:
    """Finds the credentials in one run's requests, and remembers in which places it `saw` any."""

    def __init__(self, root: Node) -> None:
        self._declared = declared_places(root)
        self.saw: set[Place] = set()

    def has_credentials(self, headers: bytes | None, target: bytes) -> bool:
        """Whether a request has anything that may say whose it is, declared or not."""
        found = sent_credentials(headers_by_name(headers), query_fields(target), self._declared)
        self.saw.update((place, name.lower()) for place, name in found)
        return bool(found)


def _place(scheme: Node | None) -> Place | None:
    if scheme and str(scheme.get("type")).lower() in _IN_AUTHORIZATION:
        return _AUTHORIZATION
    if scheme and scheme.get("in") in ("header", "query", "cookie") and "name" in scheme:
        return scheme["in"], str(scheme["name"]).lower()
    return None
