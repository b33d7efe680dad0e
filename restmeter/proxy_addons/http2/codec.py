"""Sets the h2 library up for a proxy, which leaves it to the two ends to judge each other."""

from __future__ import annotations

from typing import Any

import hpack
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.settings import SettingCodes, Settings

from .stream import WINDOW, Fields

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
FRAME_HEAD = 9  # bytes: the length, the type, the flags and the stream
HEADERS, SETTINGS, PING, GOAWAY, CONTINUATION = 1, 4, 6, 7, 9  # types of frames
LARGEST = 2**31 - 1  # of windows and of stream ids
_HEADER_BYTES = 1 << 20


class HeaderReader(hpack.Decoder):
    """Keeps each block of headers for `take`, and shows h2 only the status.

    h2 would end the whole connection over one wrong `content-length`, and drop those headers.
    """

    _fields: Fields | None = None

    def decode(self, data: bytes, raw: bool = False) -> Any:
        decoded: Any = super().decode(data, raw=True)
        self._fields = list(decoded)
        return [field for field in decoded[:1] if field[0] == b":status"]

    def take(self) -> Fields | None:
        fields, self._fields = self._fields, None
        return fields


class _HeaderWriter(hpack.Encoder):
    def encode(self, headers: Any, huffman: bool = False) -> bytes:
        """Without Huffman's code, which costs more in Python than the bytes that it saves."""
        return super().encode(headers, huffman=False)


class Codec(H2Connection):  # type: ignore[misc, unused-ignore]  # h2 has types from 4.2 on
    """The state of one connection, with its opening frames ready to be sent."""

    MAX_CLOSED_STREAMS = 1 << 12  # remembered, for frames that cross a reset
    decoder: HeaderReader

    def __init__(self, *, is_client: bool) -> None:
        super().__init__(
            H2Configuration(
                client_side=is_client,
                validate_inbound_headers=False,
                validate_outbound_headers=False,
                normalize_inbound_headers=False,
                normalize_outbound_headers=False,
            )
        )
        self.decoder, self.encoder = HeaderReader(_HEADER_BYTES), _HeaderWriter()
        settings = {SettingCodes.INITIAL_WINDOW_SIZE: WINDOW, SettingCodes.ENABLE_PUSH: 0}
        self.local_settings = Settings(client=is_client, initial_values=settings)
        self.initiate_connection()
        self.refill_window()

    def refill_window(self) -> None:
        """Keep the connection's window open, so that one slow stream never stalls the others."""
        if (left := self.inbound_flow_control_window) < LARGEST // 4:
            self.increment_flow_control_window(LARGEST // 2 - left)
