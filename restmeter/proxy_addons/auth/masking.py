"""Overwrites known secrets in a row with as many `*`, so that sizes stay true."""

from __future__ import annotations

import html
import json
import re
from collections import deque
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from ..codings import MAX_SEARCHED, salvage, salvageable_codings
from ..grpc_calls import MESSAGE_CODINGS, PREFIX_BYTES, frame, frames, is_grpc, quote_message
from ..headers import header
from ..journal import Row

try:
    from mitmproxy.net import encoding
except ImportError:  # before version 7
    from mitmproxy.net.http import encoding  # type: ignore[attr-defined, no-redef]

# Shorter values, and plain words, also occur by chance: masking them would change paths and faults.
_SHORTEST = 8
_WORD = re.compile(rb"[A-Za-z]{1,15}")
_LOGINS_KEPT = 32  # each costs a search of every row


class Mask:
    """Stars out an account's secrets in each row that it is called with, for one recording.

    It knows the `lasting` secrets of the auth file, and those of the latest logins.
    """

    def __init__(self, lasting: Iterable[bytes]) -> None:
        self._lasting = _spellings(lasting)
        self._logins: deque[set[bytes]] = deque(maxlen=_LOGINS_KEPT)
        self._secrets: list[bytes] = []
        self.add(())

    def add(self, secrets: Iterable[bytes]) -> None:
        """Also mask the secrets of a new login."""
        if (spellings := _spellings(secrets)) not in self._logins:
            self._logins.append(spellings)
        self._secrets = sorted(self._lasting.union(*self._logins), key=len, reverse=True)

    def __call__(self, row: Row) -> Row:
        request, request_size = self._mask_body(
            row.request_headers, row.request_body, row.request_size
        )
        body, size = self._mask_body(row.response_headers, row.response_body, row.response_size)
        return row._replace(
            method=row.method and self.mask_bytes(row.method),
            path=row.path and self.mask_bytes(row.path),
            request_headers=row.request_headers and self.mask_bytes(row.request_headers),
            request_body=request,
            request_size=request_size,
            response_headers=row.response_headers and self.mask_bytes(row.response_headers),
            response_body=body,
            response_size=size,
            error=row.error and self.mask_bytes(row.error.encode(errors="replace"), True).decode(),
        )

    def mask_bytes(self, data: bytes, may_be_cut: bool = False) -> bytes:
        """Star out each secret and, if the data `may_be_cut`, the start of one at its end."""
        for secret in self._secrets:
            data = data.replace(secret, b"*" * len(secret))
        for secret in self._secrets if may_be_cut else ():
            at = data.find(secret[:_SHORTEST], -len(secret))
            if at >= 0 and secret.startswith(data[at:]):
                data = data[:at].ljust(len(data), b"*")
        return data

    def _mask_body(
        self, headers: bytes | None, body: bytes | None, size: int | None
    ) -> tuple[bytes | None, int | None]:
        """The masked body and its size.

        A compressed body is packed anew only if it held a secret, or is too large to search.
        """
        if not body:
            return body, size
        if is_grpc(headers):
            masked = self._mask_compressed_messages(body, header(headers, "grpc-encoding"))
            body, size = masked, len(masked) if size == len(body) else size
        codings = salvageable_codings(headers)
        plain, too_large = body, False
        for coding in reversed(codings):
            plain = salvage(plain, coding, MAX_SEARCHED)
            too_large |= len(plain) > MAX_SEARCHED
        masked = self.mask_bytes(plain, True)
        if not codings:
            return masked, size
        if masked == plain and not too_large:
            return self.mask_bytes(body, True), size  # it may only claim to be compressed
        for coding in codings:
            masked = encoding.encode(masked, coding)
        return masked, len(masked) if size == len(body) else size

    def _mask_compressed_messages(self, body: bytes, coding: str | None) -> bytes:
        """A call's messages. One that hid a secret by its compression is stored without that."""
        if coding not in MESSAGE_CODINGS:
            return body
        parts, at = [], 0
        for message in frames(body):
            sent = body[at : at + PREFIX_BYTES + len(message.data)]
            at += len(sent)
            plain = salvage(message.data, coding, MAX_SEARCHED) if message.is_compressed else b""
            masked = self.mask_bytes(plain, not message.is_whole)
            if masked == plain and len(plain) <= MAX_SEARCHED:
                parts.append(sent)
            elif message.is_whole and len(plain) <= MAX_SEARCHED:
                parts.append(frame(masked))
            else:  # it stays a cut one, and so the last
                return b"".join([*parts, frame(masked + b"*")[:-1]])
        return b"".join(parts)


def _spellings(secrets: Iterable[bytes]) -> set[bytes]:
    """Each secret as URLs, JSON, HTML and gRPC write it, also without a scheme like `Bearer`."""
    found = set()
    for secret in {form for whole in secrets for form in (whole, whole.split(b" ", 1)[-1])}:
        secret = secret.strip(b'"')
        if len(secret) >= _SHORTEST and not _WORD.fullmatch(secret):
            text = secret.decode(errors="replace")
            escaped = json.dumps(text)[1:-1]
            forms = [quote(secret), quote(secret, ""), quote_plus(secret), html.escape(text)]
            forms += [escaped, escaped.replace("/", "\\/"), escaped.replace("=", "\\u003d")]
            forms += [escaped.replace("+", "\\u002B")]
            found |= {secret, quote_message(secret), *map(str.encode, forms)}
    return found
