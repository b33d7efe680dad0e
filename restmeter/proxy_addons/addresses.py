"""Where a URL leads."""

from __future__ import annotations

from urllib.parse import urlsplit

USUAL_PORTS = {"http": 80, "https": 443}


def address_of(url: str) -> tuple[str, int]:
    """The host and the port of an http or https URL, which may leave out the usual port."""
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or USUAL_PORTS[parts.scheme]
