"""Redacts a gRPC call's messages as JSON, and encodes them again."""

import base64
import hashlib
import json
import re
from contextlib import suppress
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field

from restmeter.protos.messages import Messages
from restmeter.protos.sides import SIDES, Side, parts_of, path_of, with_body
from restmeter.protos.walking import with_values_changed
from restmeter.proxy_addons.grpc_calls import is_grpc
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.bodies import to_bytes, to_text
from restmeter.proxy_addons.redaction.replacements import PSEUDONYM
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.text import Scrubber

_SHORT_BYTES = 4  # such as the zero that ends a range of keys
_BINARY = re.compile("[\0-\x08\x0e-\x1f\udc80-\udcff]")


class CallRedactor:
    """A `Redactor` for a run whose specification has methods. Other rows go straight through."""

    def __init__(self, redactor: Redactor, scrubber: Scrubber, messages: Messages) -> None:
        self._redactor, self._scrubber, self._messages = redactor, scrubber, messages

    def learn(self, row: Row) -> Row:
        return self._redactor.learn(self._with_json(row)[0])

    def __call__(self, row: Row) -> Row:
        plain, are_whole = self._with_json(row)
        redacted = self._redactor(plain)
        for side, is_whole in are_whole.items():
            if body := getattr(redacted, f"{side}_body"):
                frames = self._encoded(path_of(row), side, body)
                redacted = with_body(redacted, side, frames, is_whole)
        return redacted

    def _with_json(self, row: Row) -> tuple[Row, dict[Side, bool]]:
        """The row with a JSON list for each side that can be decoded, and which are whole."""
        path, are_whole = path_of(row), {}
        for side in SIDES:
            headers, body, size = parts_of(row, side)
            if not body or not is_grpc(headers):
                continue
            value, is_whole, _ = self._messages.decode(path, side, headers, body, size)
            if value is not None:
                kind = self._messages.message_type(path, side)
                values = value if self._messages.is_stream(path, side) else [value]
                shown = [with_values_changed(kind, each, self._searchable) for each in values]
                row, are_whole[side] = with_body(row, side, json.dumps(shown).encode()), is_whole
        return row, are_whole

    def _searchable(self, field: Any, _: Any, value: Any) -> Any:
        """Bytes as the text that they hold. Others cannot be searched, and are hidden whole."""
        if not field or field.type != Field.TYPE_BYTES:
            return value
        text = to_text(data := base64.b64decode(value))
        if len(data) > _SHORT_BYTES and _BINARY.search(text.rstrip("\0")):
            return self._scrubber.hide(hashlib.sha256(data).hexdigest())
        return text

    def _encoded(self, path: str, side: Side, body: bytes) -> bytes | None:
        kind = self._messages.message_type(path, side)
        with suppress(ValueError):
            values = [with_values_changed(kind, each, _fitted) for each in json.loads(body)]
            values = [value for value in values if value is not None]
            whole = values if self._messages.is_stream(path, side) else next(iter(values), None)
            return None if whole is None else self._messages.encode(path, side, whole)
        return None


def _fitted(field: Any, kind: Any, value: Any) -> Any:
    """A redacted value in its field's type. A pseudonym for a number becomes a number."""
    if field and field.type == Field.TYPE_BYTES:
        return base64.b64encode(to_bytes(str(value))).decode()
    if field and field.type == Field.TYPE_STRING:
        return str(value)
    if kind:
        message = message_factory.GetMessageClass(kind)()
        with suppress(json_format.ParseError, TypeError, ValueError):
            json_format.ParseDict(value, message)
            return value
        return None
    if field.enum_type:
        return value if type(value) is int or value in field.enum_type.values_by_name else None
    if field.type == Field.TYPE_BOOL:
        return value if value in (True, False, "true", "false") else None
    if found := re.search(PSEUDONYM, str(value)):
        return int(found[0][-7:], 16) + 1
    return value if re.fullmatch(r"[-+.\deE]+|NaN|-?Infinity", str(value)) else None
