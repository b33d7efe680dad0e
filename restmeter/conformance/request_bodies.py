"""Judges the body of a request: its presence, its type, and its JSON or form."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from restmeter.conformance.bodies import (
    Body,
    Content,
    Unreadable,
    bare_type,
    content_of,
    documented_as,
    is_json,
    schema_among,
)
from restmeter.conformance.document import Document
from restmeter.conformance.fields import property_step
from restmeter.conformance.hidden_values import is_hidden
from restmeter.conformance.parameters import MISSING, Parameter
from restmeter.conformance.validation import Validator, Violation
from restmeter.formats.messages import parse_body
from restmeter.openapi.parameters import media_types
from restmeter.openapi.schemas import Node, as_list

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


class RequestBody:
    """The body that one operation takes, ready to judge the requests of a run."""

    def __init__(self, document: Document, operation: Node, parameters: list[Node]) -> None:
        self._document = document
        declared = document.schemas.mapping(operation.get("requestBody"))
        self._content: Content = content_of(document.schemas, declared)
        self._is_required = declared.get("required") is True
        self._form_data = [Parameter(document, p) for p in parameters if p.get("in") == "formData"]
        if own := [p for p in parameters if p.get("in") in ("body", "formData")]:
            consumes = media_types(operation.get("consumes", document.root.get("consumes")))
            # Swagger has one schema for all types, which then does not describe a patch.
            self._content = {
                name: [{} if "-patch" in name and len(consumes) > 1 else own[0]]
                for name in consumes or ["*/*"]
            }
            if self._form_data:  # many leave `consumes` at the document's JSON
                self._content = {name: [{}] for name in (*self._content, *_FORMS)}
            self._is_required = not self._form_data and own[0].get("required") is True
        self._validators: dict[str, Validator] = {}
        self._forms: dict[str, list[Parameter]] = {}

    @property
    def is_declared(self) -> bool:
        return bool(self._content)

    def violations(self, body: Body, headers: dict[str, str], query: Any) -> Iterator[Violation]:
        """What is surely wrong. `headers` are the request's by name, and `query` its fields."""
        if not self._content or not body.is_whole or _is_shorter_than_said(body, headers):
            return
        media_type = bare_type(headers.get("content-type"))
        media = documented_as(self._content, media_type)
        if not body.data:
            announces_one = headers.keys() & {"transfer-encoding", "content-type"}
            if (
                headers.get("content-length") == "0" or not announces_one
            ):  # else the log may lack it
                yield from [MISSING] * self._is_required
                yield from _form_violations(self._form_data, {}, query)
        elif media_type and media is None:
            yield Violation("", f"has a content type other than {', '.join(self._content)}")
        elif media and media_type in _FORMS:
            fields = parse_body(body.headers, body.data, body.decompressed)
            if isinstance(fields, dict) and not any(map(is_hidden, fields)):
                form = self._form(media_type, media)
                if media_type == _FORMS[1]:  # browsers and `anonymize` empty a part that is a file
                    form = [field for field in form if all(_texts(fields.get(field.key, [])))]
                yield from _form_violations(form, fields, query)
        elif media and is_json(media_type):
            with suppress(Unreadable):
                yield from self._json_violations(body, media_type, media)

    def _json_violations(self, body: Body, media_type: str, media: list[Any]) -> list[Violation]:
        schema = schema_among(media)
        try:
            value = body.as_json()
        except ValueError:
            parts = self._document.schemas.parts([schema])
            is_structured = any(part.get("type") in ("object", "array") for part in parts)
            is_sure = is_structured and not is_hidden(body.text)  # a string may be meant as it is
            return [Violation("", "is declared as JSON, but is not")] * is_sure
        if media_type not in self._validators:
            self._validators[media_type] = self._document.validator(schema, "request")
        return self._validators[media_type].violations(value)

    def _form(self, media_type: str, media: list[Any]) -> list[Parameter]:
        if media_type not in self._forms:
            is_plain = len(media) == 1
            declared = _form_fields(self._document, media[0], media_type) if is_plain else ()
            self._forms[media_type] = [Parameter(self._document, field) for field in declared]
        return self._form_data or self._forms[media_type]


def _form_fields(document: Document, media: Node, media_type: str) -> Iterator[Node]:
    """The properties of a form's schema as parameters. One with alternatives has none for sure."""
    schemas = document.schemas
    parts = schemas.parts([media.get("schema")])
    if any(part.keys() & {"oneOf", "anyOf"} for part in parts):
        return
    required = [name for part in parts for name in as_list(part.get("required"))]
    for name, own in schemas.properties(parts).items():
        if any(part.get("readOnly") is True for part in own):
            continue
        encoding = schemas.mapping(schemas.mapping(media.get("encoding")).get(name))
        listed = (schemas.mapping(part.get("properties")) for part in parts)
        field = {"in": "query", "name": name, "required": name in required}
        field["schema"] = {"allOf": [each[name] for each in listed if name in each]}
        is_file = any(part.keys() & {"contentMediaType", "contentEncoding"} for part in own)
        is_packed = media_type == _FORMS[1] and schemas.elements(own)  # as JSON, or part by part
        if "contentType" in encoding or is_file or is_packed:
            field["schema"] = True
        yield field | {key: encoding[key] for key in ("style", "explode") if key in encoding}


def _form_violations(form: list[Parameter], fields: Node, query: Any) -> Iterator[Violation]:
    """Servlets and Rails take a form's field from the query too, so one there is not missing."""
    sent = {name: _texts(value) for name, value in fields.items()}
    for field in form:
        for inner, message in field.violations(sent) if field.key not in query else ():
            yield Violation(property_step(field.name) + inner, message)


def _texts(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


def _is_shorter_than_said(body: Body, headers: dict[str, str]) -> bool:
    """Whether a log cut the body or left it out, and did not say so."""
    length = headers.get("content-length", "")
    is_unpacked = body.decompressed and body.data and "content-encoding" in headers
    said = int(length) if length.isdecimal() and len(length) < 20 else 0
    return not is_unpacked and len(body.data or b"") < said
