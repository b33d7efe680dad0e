"""The address of a live server, as `--restmeter-url` gives it."""

from typing import NamedTuple
from urllib.parse import urlsplit

from restmeter.proxy_addons.addresses import USUAL_PORTS

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class BaseUrl(NamedTuple):
    """A scheme, a host, a port and the path that all requests start with."""

    scheme: str
    host: str
    port: int | None  # None stands for any
    path: str

    @classmethod
    def parse(cls, text: str) -> "BaseUrl | None":
        """None if it is no HTTP URL. The port may be `*`."""
        try:
            url = urlsplit(text)
            port = None if url.netloc.endswith(":*") else url.port or USUAL_PORTS[url.scheme]
        except (ValueError, KeyError):
            return None
        if url.scheme not in USUAL_PORTS or not url.hostname:
            return None
        host = "localhost" if url.hostname in _LOOPBACK else url.hostname
        return cls(url.scheme, host, port, url.path.rstrip("/") + "/")

    def holds(self, other: "BaseUrl") -> bool:
        is_same_server = self[:2] == other[:2] and self.port in (None, other.port)
        return is_same_server and other.path.startswith(self.path)
