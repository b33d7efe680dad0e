"""Decides where a replay may connect, from the text alone: no name is looked up."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from restmeter.errors import RestmeterError
from restmeter.proxy_addons.addresses import USUAL_PORTS

_URL = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?/?", re.ASCII | re.IGNORECASE)


class Target(NamedTuple):
    """The scheme, host and port that requests are sent to."""

    scheme: str
    host: str
    port: int

    @property
    def authority(self) -> str:
        """The host and port as in a Host header, which leaves out the scheme's usual port."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == USUAL_PORTS[self.scheme] else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"


def origin_of(url: str) -> Target:
    parts = urlsplit(url)
    port = USUAL_PORTS[parts.scheme] if parts.port is None else parts.port
    return Target(parts.scheme, parts.hostname or "", port)


def check_target(url: str, allow_remote: bool) -> Target:
    """Parse --target. It must be only an origin, and on loopback unless `allow_remote` is set."""
    try:
        target = origin_of(url) if _URL.fullmatch(url) else None
    except ValueError:
        target = None
    if not target or not target.port:
        raise RestmeterError(
            f"--target is {url!r}, but must be only the API's scheme, host and port, as in "
            "http://localhost:8080. Each request brings its whole path."
        )
    check_host(target.host, "--target", allow_remote)
    return target


def check_host(host: str, option: str, allow_remote: bool) -> None:
    """Refuse a host that is not on loopback, unless `allow_remote` is set."""
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    if not is_loopback and not allow_remote:
        raise RestmeterError(
            f"{option} names {host}, which is not a loopback address. A replay creates, changes "
            "and deletes data. If that is a test system of yours, add --allow-remote."
        )
