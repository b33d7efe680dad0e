"""Asks a gRPC server for its descriptors, and keeps them with the run.

An API's image may lack protobuf, so the few fields that this takes are read by their numbers, as
in reflection.proto and descriptor.proto.
"""

from __future__ import annotations

import ssl
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from .folder import RecordingError, write_atomically
from .grpc_calls import UNIMPLEMENTED, code_name, frame, frames, grpc_status
from .journal import Row

ASKED = "reflection"  # as the value of --spec
DESCRIPTORS = "descriptors.binpb"  # in the run folder, a FileDescriptorSet

_PATHS = [
    b"/grpc.reflection.%s.ServerReflection/ServerReflectionInfo" % version
    for version in (b"v1", b"v1alpha")
]
_BY_FILE_NAME, _BY_SYMBOL, _LIST_SERVICES = 3, 4, 7  # of a request
_FILES, _SERVICES = 4, 6  # of a response
_NAME, _PACKAGE, _IMPORT, _SERVICE = 1, 2, 3, 6  # of a file
_METHOD = 2  # of a service
_TIMEOUT_S, _MAX_BYTES = 30.0, 64 << 20
_OTHERWISE = "Leave out --spec, and give the .proto files to the commands that read the run."


def keep_descriptors(
    target: str,
    folder: Path,
    *,
    tls: ssl.SSLContext | None,
    headers: Sequence[tuple[bytes, bytes]] = (),
) -> int:
    """Write the descriptors of the services that `target` lists, and count their methods."""
    from .http2_client import send_call

    def send(path: bytes, body: bytes) -> Row:
        return send_call(
            target, path, headers, body, tls=tls, timeout_s=_TIMEOUT_S, max_body=_MAX_BYTES
        )

    try:
        descriptors, methods = _collect(partial(_ask, send))
    except (ValueError, IndexError) as error:
        cause = error if isinstance(error, ValueError) else "its answer is damaged"
        raise RecordingError(f"cannot ask {target} for reflection: {cause}. {_OTHERWISE}") from None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / DESCRIPTORS, descriptors)
    except OSError as error:
        raise RecordingError(f"cannot write to {folder}: {error.strerror}.") from error
    return methods


def _collect(ask: Callable[[int, Iterable[bytes]], list[bytes]]) -> tuple[bytes, int]:
    """A FileDescriptorSet whose only services are the listed ones, and their number of methods."""
    listed = _inside(ask(_LIST_SERVICES, [b"*"]), _SERVICES, 1, _NAME)
    wanted = {name for name in listed if not name.startswith(b"grpc.reflection.")}
    files: dict[bytes, bytes] = {}
    kind, names, asked = _BY_SYMBOL, wanted, set[bytes]()
    while names:
        for file in _inside(ask(kind, sorted(names)), _FILES, 1):
            files.setdefault(b"".join(_inside([file], _NAME)), file)
        asked |= names
        kind, names = _BY_FILE_NAME, set(_inside(files.values(), _IMPORT)) - set(files) - asked
    descriptors, methods, described = b"", 0, set()
    for _, file in sorted(files.items()):
        kept, package = b"", _inside([file], _PACKAGE)
        for number, value, whole in _fields(file):
            if number == _SERVICE:
                if (name := b".".join([*package, *_inside([value], _NAME)])) not in wanted:
                    continue
                described.add(name)
                methods += len(_inside([value], _METHOD))
            kept += whole
        descriptors += _field(1, kept)
    if lacking := sorted(wanted - described):
        raise ValueError(
            f"it lists {lacking[0].decode(errors='replace')!r}, but cannot describe it"
        )
    if not methods:
        raise ValueError("it lists no method")
    return descriptors, methods


def _ask(send: Callable[[bytes, bytes], Row], kind: int, names: Iterable[bytes]) -> list[bytes]:
    """The answers to one request for each name, in either version of the protocol."""
    body = b"".join(frame(_field(kind, name)) for name in names)
    for path in _PATHS:
        row = send(path, body)
        if (code := grpc_status(row.response_headers)) == 0:
            return [each.data for each in frames(row.response_body or b"")]
        if code is None:
            raise ValueError(row.error or f"it answers with the HTTP status {row.status}")
        if code != UNIMPLEMENTED:
            raise ValueError(f"it answers {code_name(code)}")
    raise ValueError("it does not offer that")


def _inside(messages: Iterable[bytes], *numbers: int) -> list[bytes]:
    """The values of a field of the messages, or of a field within that one, and so on."""
    for wanted in numbers:
        messages = [v for each in messages for number, v, _ in _fields(each) if number == wanted]
    return list(messages)


def _fields(message: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each field's number, its value if that has a length, and all its bytes."""
    at = 0
    while (start := at) < len(message):
        tag, at = _read_varint(message, at)
        length = {1: 8, 5: 4}.get(tag & 7, 0)
        if tag & 7 in (0, 2):
            number, at = _read_varint(message, at)
            length = number if tag & 7 else 0
        at += length
        yield tag >> 3, message[at - length : at], message[start:at]


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def _field(number: int, value: bytes) -> bytes:
    encoded, length = bytearray([number << 3 | 2]), len(value)
    while length > 127:
        encoded.append(length & 127 | 128)
        length >>= 7
    return bytes([*encoded, length]) + value
