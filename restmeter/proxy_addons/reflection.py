"""Asks a gRPC server for its descriptors.

The numbers of fields are those of reflection.proto and descriptor.proto.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from .folder import RecordingError
from .grpc_calls import UNIMPLEMENTED, code_name, frame, frames, grpc_status
from .journal import Row
from .wire_fields import read_fields, values_at, write_field

if TYPE_CHECKING:
    import ssl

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


def fetch_descriptors(
    target: str,
    *,
    tls: ssl.SSLContext | None,
    headers: Sequence[tuple[bytes, bytes]] = (),
) -> bytes:
    """The descriptors of the services that `target` lists, as a FileDescriptorSet."""
    from .http2_client import send_call

    def send(path: bytes, body: bytes) -> Row:
        return send_call(
            target, path, headers, body, tls=tls, timeout_s=_TIMEOUT_S, max_body=_MAX_BYTES
        )

    try:
        return _collect(partial(_ask, send))
    except (ValueError, IndexError) as error:
        cause = error if isinstance(error, ValueError) else "its answer is damaged"
        raise RecordingError(f"cannot ask {target} for reflection: {cause}. {_OTHERWISE}") from None


def _collect(ask: Callable[[int, Iterable[bytes]], list[bytes]]) -> bytes:
    """A FileDescriptorSet whose only services are the listed ones."""
    listed = values_at(ask(_LIST_SERVICES, [b"*"]), _SERVICES, 1, _NAME)
    wanted = {name for name in listed if not name.startswith(b"grpc.reflection.")}
    files: dict[bytes, bytes] = {}
    asked: set[bytes] = set()
    kind, names = _BY_SYMBOL, wanted
    while names:
        for file in values_at(ask(kind, sorted(names)), _FILES, 1):
            files.setdefault(b"".join(values_at([file], _NAME)), file)
        asked |= names
        kind, names = _BY_FILE_NAME, set(values_at(files.values(), _IMPORT)) - set(files) - asked
    descriptors, methods, described = b"", 0, set()
    for _, file in sorted(files.items()):
        kept, package = b"", values_at([file], _PACKAGE)
        for number, value, whole in read_fields(file):
            if number == _SERVICE:
                if (name := b".".join([*package, *values_at([value], _NAME)])) not in wanted:
                    continue
                described.add(name)
                methods += len(values_at([value], _METHOD))
            kept += whole
        descriptors += write_field(1, kept)
    if lacking := sorted(wanted - described):
        raise ValueError(
            f"it lists {lacking[0].decode(errors='replace')!r}, but cannot describe it"
        )
    if not methods:
        raise ValueError("it lists no method")
    return descriptors


def _ask(send: Callable[[bytes, bytes], Row], kind: int, names: Iterable[bytes]) -> list[bytes]:
    """The answers to one request for each name, in either version of the protocol."""
    body = b"".join(frame(write_field(kind, name)) for name in names)
    for path in _PATHS:
        row = send(path, body)
        if (code := grpc_status(row.response_headers)) == 0:
            return [each.data for each in frames(row.response_body or b"")]
        if code is None:
            raise ValueError(row.error or f"it answers with the HTTP status {row.status}")
        if code != UNIMPLEMENTED:
            raise ValueError(f"it answers {code_name(code)}")
    raise ValueError("it does not offer that")
