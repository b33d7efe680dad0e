"""Turns the messages of a call into JSON, and back."""

import base64
import binascii
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import DecodeError, EncodeError

from restmeter.protos import typed_values
from restmeter.protos.descriptors import googles_file, pool_of
from restmeter.protos.sides import MISFIT, Side
from restmeter.protos.unknown_fields import discard_unknown_fields
from restmeter.proxy_addons.codings import undo_codings
from restmeter.proxy_addons.grpc_calls import Frame, frame, frames
from restmeter.proxy_addons.headers import header

MAX_BYTES = 16 << 20  # of one side's messages, once unpacked
_STATUS_FILES = ("google/rpc/status.proto", "google/rpc/error_details.proto")
# What the library raises for a value that its JSON mapping does not allow.
_REFUSALS = (json_format.Error, DecodeError, EncodeError, TypeError, ValueError, OverflowError)


class Decoded(NamedTuple):
    """One side of a call: a message, or a list of them if that side is a stream."""

    value: Any  # None if it cannot be decoded
    is_whole: bool = True
    problem: str | None = None  # goes on from `the request` or `the response`


class Messages:
    """The messages of one API's methods, which are named by their paths."""

    def __init__(self, descriptors: bytes) -> None:
        files = FileDescriptorSet.FromString(descriptors)
        self._pool = pool_of(files)
        self._methods: dict[str, Any] = {
            f"/{service.full_name}/{method.name}": method
            for file in files.file
            for service in self._pool.FindFileByName(file.name).services_by_name.values()
            for method in service.methods
        }
        for name in ("google/protobuf/any.proto", "google/protobuf/duration.proto", *_STATUS_FILES):
            with suppress(TypeError):  # the API has its own copy
                self._pool.Add(googles_file(name))

    def message_type(self, path: str, side: Side) -> Any:
        """The descriptor of what a method takes or gives, or None for an unknown method."""
        method = self._methods.get(path)
        return method and (method.input_type if side == "request" else method.output_type)

    def is_stream(self, path: str, side: Side) -> bool:
        """False also for an unknown method."""
        if not (method := self._methods.get(path)):
            return False
        return bool(method.client_streaming if side == "request" else method.server_streaming)

    def decode(
        self, path: str, side: Side, headers: bytes | None, body: bytes, size: int | None = None
    ) -> Decoded:
        """Read framed messages. `size` is the body's true one, if it may have been stored cut."""
        if not (kind := self.message_type(path, side)):
            return Decoded(None)
        values, problem, is_whole = [], None, len(body) >= (size or 0)
        try:
            for data in _unpacked(frames(body), headers):
                message = _parse(kind, data)
                if (unknown := discard_unknown_fields(message)) and not problem:
                    problem = f"has fields that do not fit the specification, such as {unknown}"
                values.append(self._as_json(message))
        except EOFError:
            problem, is_whole = "breaks off within a message", False
        except ValueError as error:
            problem, is_whole = str(error), False
        if len(body) < (size or 0):
            problem = "is longer than --max-body, and was stored cut"
        if self.is_stream(path, side):
            return Decoded(values if values or is_whole else None, is_whole, problem)
        if len(values) > 1:
            return Decoded(
                None, False, "has several messages, but is no stream in the specification"
            )
        return Decoded(values[0] if values else None, is_whole, problem)

    def encode(self, path: str, side: Side, value: Any) -> bytes:
        """The framed messages for what `decode` gives. A ValueError says what does not fit."""
        if not (kind := self.message_type(path, side)):
            raise ValueError(f"the specification has no method {path}")
        values = value if self.is_stream(path, side) and isinstance(value, list) else [value]
        encoded = []
        for each in values:
            message = message_factory.GetMessageClass(kind)()
            try:
                fitted = typed_values.as_declared(kind, each)
                json_format.ParseDict(fitted, message, descriptor_pool=self._pool)
                encoded.append(frame(message.SerializePartialToString(deterministic=True)))
            except (*_REFUSALS, AttributeError, RecursionError) as error:
                said = str(error).partition("\n")[0].rstrip(".")
                raise ValueError(f"it does not fit {kind.full_name}: {said}") from None
        return b"".join(encoded)

    def zero_in_answer(self, path: str, keys: Sequence[str]) -> Any:
        """As `typed_values.zero_value`, for a field of a method's answer."""
        return typed_values.zero_value(self.message_type(path, "response"), keys)

    def schema_in_request(self, path: str, value: Any, keys: Sequence[str]) -> dict[str, Any]:
        """As `typed_values.schema_at`, for a method's request."""
        kind = self.message_type(path, "request")
        return typed_values.schema_at(kind, value, keys) if kind else {}

    def rivals_in_request(self, path: str, value: Any) -> list[list[typed_values.Keys]]:
        """As `typed_values.rival_fields`, for a method's request."""
        return list(typed_values.rival_fields(self.message_type(path, "request"), value))

    def wire_layout(self, path: str) -> list[set[tuple[str, ...]]]:
        """As `typed_values.wire_layout`, for both sides of a method."""
        kinds = self.message_type(path, "request"), self.message_type(path, "response")
        return [typed_values.wire_layout(kind) for kind in kinds if kind]

    def error_details(self, response_headers: bytes | None) -> list[Any]:
        """What a failed call's `grpc-status-details-bin` says, as far as that can be read."""
        sent = header(response_headers, "grpc-status-details-bin") or ""
        with suppress(ValueError, binascii.Error, KeyError):
            kind = self._pool.FindMessageTypeByName("google.rpc.Status")
            status = _parse(kind, base64.b64decode(sent + "=="))
            return list(self._as_json(status).get("details", ()))
        return []

    def _as_json(self, message: Any) -> Any:
        try:
            return json_format.MessageToDict(
                message, preserving_proto_field_name=True, descriptor_pool=self._pool
            )
        except _REFUSALS:  # its text may quote the message, secrets and all
            raise ValueError(
                f"has a {message.DESCRIPTOR.full_name} that JSON cannot hold, as when a time is "
                "out of range or an Any has a type that the specification lacks"
            ) from None


@lru_cache(maxsize=8)
def messages_of(descriptors: str) -> Messages:
    """Those of a descriptor set, in base64 as a specification holds it."""
    return Messages(base64.b64decode(descriptors))


def _unpacked(found: Iterator[Frame], headers: bytes | None) -> Iterator[bytes]:
    room = MAX_BYTES
    for data, is_compressed, is_whole in found:
        if not is_whole:
            raise EOFError
        if is_compressed:
            coding = (header(headers, "grpc-encoding") or "identity")[:40]
            try:
                data = undo_codings(b"Content-Encoding: " + coding.encode(), data)
            except ValueError:
                raise ValueError(f"is compressed as {coding!r}, and cannot be unpacked") from None
        if (room := room - len(data)) < 0:
            raise ValueError(f"has over {MAX_BYTES >> 20} MiB, which is too much to decode")
        yield data


def _parse(kind: Any, data: bytes) -> Any:
    try:
        return message_factory.GetMessageClass(kind).FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise ValueError(f"{MISFIT} {kind.full_name}") from None
