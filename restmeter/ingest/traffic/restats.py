"""Reads Restats' folders: raw HTTP in `N-request.txt` and `N-response.txt`, without times."""

import codecs
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from restmeter.formats.files import read_bytes
from restmeter.ingest.facts import Note
from restmeter.ingest.traffic.exchange import (
    MAX_ENTRY_BYTES,
    Exchange,
    Message,
    split_url,
    status_of,
)
from restmeter.proxy_addons.headers import TOKEN, header

_FILE_NAME = re.compile(r"([0-9]+)-(request|response)\.txt(?:\.gz|\.xz|\.zst)?")
_REQUEST_LINE = re.compile(rb"(%s) +(?:(.+?) +HTTP/[\d.]+|([/*]\S*|\S+://\S+)) *" % TOKEN.pattern)
_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})(?: .*)?")
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,15})(?:;[^\r\n]*)?(?:\r?\n|\Z)")


def looks_like(names: Sequence[str]) -> bool:
    """Whether a folder with these entries is one of Restats."""
    return any(map(_FILE_NAME.fullmatch, names))


def read(folder: Path, notes: list[Note]) -> Iterator[Exchange]:
    """Yield a folder's exchanges by number. Files that cannot be read get one note."""
    pairs: dict[str, dict[str, Path]] = {}
    for path in sorted(folder.iterdir(), reverse=True):  # a plain file wins over its packed copy
        if found := _FILE_NAME.fullmatch(path.name):
            pairs.setdefault(found[1], {})[found[2]] = path
    problems = []
    for number in sorted(pairs, key=int):
        files = pairs[number]
        if "request" not in files:
            problems.append(f"{files['response']} has no request")
        elif not (exchange := _parse_request(_read_file(files["request"]))):
            problems.append(f"{files['request']} does not start like GET /path HTTP/1.1")
        else:
            if "response" in files and not _add_response(exchange, _read_file(files["response"])):
                problems.append(f"{files['response']} does not start like HTTP/1.1 200 OK")
            yield exchange
    if problems:
        more = f", like {len(problems) - 1:,} more files" if len(problems) > 1 else ""
        notes.append(Note("damaged-log", f"{problems[0]}, and was left out{more}."))


def _read_file(path: Path) -> bytes:
    return read_bytes(path, MAX_ENTRY_BYTES).removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")


def _parse_request(data: bytes) -> Exchange | None:
    line, message = _split_message(data)
    if not (found := _REQUEST_LINE.fullmatch(line)):
        return None
    target, host = found[2] or found[3], header(message.headers, "host") or ""
    if re.match(rb"https?://", target, re.IGNORECASE):
        host, target = split_url(target.decode(errors="surrogateescape"))
    return Exchange(found[1], target, host, message)


def _add_response(exchange: Exchange, data: bytes) -> bool:
    """Put a response into its exchange, and say whether it could be read.

    An empty file is a request that got no answer.
    """
    while data:
        line, message = _split_message(data)
        if not (found := _STATUS_LINE.fullmatch(line)):
            return False
        data = message.body or b""
        if not (found[1].startswith(b"1") and data.startswith(b"HTTP/")):  # 100 Continue
            exchange.status, exchange.response = status_of(int(found[1])), message
            break
    return True


def _split_message(data: bytes) -> tuple[bytes, Message]:
    head, *rest = re.split(rb"\r?\n\r?\n", data, maxsplit=1)
    line, *fields = re.split(rb"\r?\n", head.rstrip(b"\r\n"))
    headers, body = b"".join(field + b"\r\n" for field in fields), b"".join(rest)
    if "chunked" in (header(headers, "transfer-encoding") or "").lower():
        body = _unchunked(body)
    return line, Message(headers, body)


def _unchunked(body: bytes) -> bytes:
    """A body without its chunked framing, if it has any.

    Some proxies join the chunks themselves, and leave the header.
    """
    chunks: list[bytes] = []
    at = 0
    while found := _CHUNK.match(body, at):
        if not (size := int(found[1], 16)):
            return b"".join(chunks) if chunks or b"\n" in body else body
        at = found.end() + size
        chunks.append(body[found.end() : at])
    return body
