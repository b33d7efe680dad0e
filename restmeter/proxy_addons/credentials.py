"""What proves who sends a request, and how it is put into one. Needs no mitmproxy."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote_to_bytes

if TYPE_CHECKING:
    from typing import TypeAlias

Pairs: TypeAlias = "tuple[tuple[bytes, bytes], ...]"  # in quotes for Python 3.8


class Credentials(NamedTuple):
    """The headers, cookies and query parameters that sign a request in.

    Each part replaces what a request has under the same name. Other bytes stay as they are.
    """

    headers: Pairs = ()
    cookies: Pairs = ()
    query: Pairs = ()
    secrets: tuple[bytes, ...] = ()  # the bare token and cookie values

    def in_headers(self, fields: Iterable[tuple[bytes, bytes]]) -> Pairs:
        """A request's header fields, with these headers and cookies put in."""
        names = {name.lower() for name, _ in self.headers}
        result = [field for field in fields if field[0].lower() not in names] + list(self.headers)
        if not self.cookies:
            return tuple(result)
        ours = dict(self.cookies)
        sent = b";".join(value for name, value in result if name.lower() == b"cookie").split(b";")
        jar = [part for part in map(bytes.strip, sent) if part and part.split(b"=")[0] not in ours]
        jar += map(b"=".join, self.cookies)
        others = [field for field in result if field[0].lower() != b"cookie"]
        return (*others, (b"Cookie", b"; ".join(jar)))

    def in_path(self, path: bytes) -> bytes:
        """A request's target, with these query parameters put in."""
        if not self.query or not path.startswith(b"/"):
            return path
        path, mark, fragment = path.partition(b"#")
        path, _, query = path.partition(b"?")
        ours = dict(self.query)
        sent = query.split(b"&") if query else []
        parts = [part for part in sent if unquote_to_bytes(part.split(b"=")[0]) not in ours]
        parts += [f"{quote(name, '')}={quote(value, '*')}".encode() for name, value in self.query]
        return path + b"?" + b"&".join(parts) + mark + fragment
