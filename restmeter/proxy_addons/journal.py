"""The row, and the checksummed frames that hold it until it is sealed into Parquet."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple
from zlib import crc32

MAGIC = b"\x89RJ1"
_FRAME = struct.Struct("<4sII")  # the magic, the payload's length and its checksum
_CHECK = struct.Struct("<I")  # of the above, so that a damaged length is not taken for a torn tail
_START = _FRAME.size + _CHECK.size
_FIXED = struct.Struct("<qddqqi8i")  # the numbers, then the length of each string; -1 is None


class Row(NamedTuple):
    """One exchange. A later row with the same `seq` replaces it."""

    started_at: float
    responded_at: float | None = None
    method: bytes | None = None
    path: bytes | None = None
    request_headers: bytes | None = None
    request_body: bytes | None = None
    request_size: int | None = None
    status: int | None = None
    response_headers: bytes | None = None
    response_body: bytes | None = None
    response_size: int | None = None
    outcome: str | None = None
    error: str | None = None
    seq: int = 0  # given by the log


def encode(row: Row) -> bytes:
    """One row as a frame, to append to a journal."""
    texts = [
        None if text is None else text.encode("utf-8", "backslashreplace")
        for text in (row.outcome, row.error)
    ]
    strings = [row.method, row.path, row.request_headers, row.request_body]
    strings += [row.response_headers, row.response_body, *texts]
    fixed = _FIXED.pack(
        row.seq,
        row.started_at,
        math.nan if row.responded_at is None else row.responded_at,
        *[-1 if n is None else n for n in (row.request_size, row.response_size, row.status)],
        *[-1 if string is None else len(string) for string in strings],
    )
    payload = b"".join([fixed, *filter(None, strings)])
    frame = _FRAME.pack(MAGIC, len(payload), crc32(payload))
    return b"".join([frame, _CHECK.pack(crc32(frame)), payload])


def decode(data: bytes) -> tuple[list[Row], list[int]]:
    """Every readable row, and the offset of each damaged frame. A torn last frame is no damage."""
    rows, damaged = [], []
    at = 0
    while at + _START <= len(data):
        _, length, checksum = _FRAME.unpack_from(data, at)
        if _CHECK.unpack_from(data, at + _FRAME.size)[0] != crc32(data[at : at + _FRAME.size]):
            damaged.append(at)
            at = data.find(MAGIC, at + 1)
            if at < 0:
                break
            continue
        payload = data[at + _START : at + _START + length]
        if len(payload) < length:
            break
        if crc32(payload) == checksum:
            rows.append(_decode_row(payload))
        else:
            damaged.append(at)
        at += _START + length
    return rows, damaged


def _decode_row(payload: bytes) -> Row:
    seq, started, responded, *numbers = _FIXED.unpack_from(payload)
    request_size, response_size, status = [None if n < 0 else n for n in numbers[:3]]
    strings = []
    at = _FIXED.size
    for length in numbers[3:]:
        strings.append(None if length < 0 else payload[at : at + length])
        at += max(length, 0)
    method, path, request_headers, request_body, headers, body, outcome, error = strings
    return Row(
        started,
        None if math.isnan(responded) else responded,
        method,
        path,
        request_headers,
        request_body,
        request_size,
        status,
        headers,
        body,
        response_size,
        None if outcome is None else outcome.decode(),
        None if error is None else error.decode(),
        seq,
    )
