"""What an operation promises of its answer with some status, and whether a body keeps that."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from restmeter.conformance.bodies import (
    Body,
    Content,
    Unreadable,
    content_of,
    documented_as,
    is_json,
    schema_among,
)
from restmeter.conformance.document import Document
from restmeter.conformance.validation import Validator, Violation
from restmeter.openapi.items import documented_responses
from restmeter.openapi.parameters import media_types
from restmeter.openapi.schemas import Node


class Promise:
    """What one operation documents for one status: its own code, else its range, else `default`."""

    def __init__(self, document: Document, operation: Node, status: int) -> None:
        self._document, schemas = document, document.schemas
        responses = documented_responses(schemas, operation)
        keys = (str(status), f"{status // 100}XX", "default")
        self.key = next((key for key in keys if key in responses), None)
        self._documented = list(responses)
        response = responses.get(self.key or "", {})
        self.content: Content = content_of(schemas, response)
        if document.is_swagger and "schema" in response:
            produces = media_types(operation.get("produces", document.root.get("produces")))
            self.content = {name: [response] for name in produces or ["*/*"]}
        self._required_headers = [
            name.lower()
            for name, header in schemas.mapping(response.get("headers")).items()
            if schemas.mapping(header).get("required") is True and name.lower() != "content-type"
        ]
        self._validators: dict[str, Validator | None] = {}

    def columns(self) -> dict[str, Any]:
        """Its columns in `_store.promises`, from which SQL judges a status and headers."""
        return {
            "response": self.key,
            "documented": self._documented,
            "media_types": list(self.content),
            "required_headers": self._required_headers,
        }

    def _validator(self, media_type: str) -> Validator | None:
        """What judges a body of this type. There is none unless it is JSON and has a schema."""
        if media_type not in self._validators:
            media = documented_as(self.content, media_type) if is_json(media_type) else None
            schema = schema_among(media) if media else True
            found = None if schema is True else self._document.validator(schema, "response")
            self._validators[media_type] = found
        return self._validators[media_type]

    def violations(self, media_type: str, data: bytes) -> list[Violation]:
        """What is wrong with a whole body. That it is no JSON at all is for SQL to find."""
        if not data:
            return [Violation("", "has no body, but one is documented")] * self._needs_body
        if validator := self._validator(media_type):
            with suppress(ValueError, Unreadable):
                return validator.violations(Body(None, data, None, decompressed=True).as_json())
        return []

    @cached_property
    def _needs_body(self) -> bool:
        """Whether all that it documents are JSON lists, or objects with required properties."""
        schemas = self._document.schemas
        nodes = [schemas.mapping(schema_among(media)) for media in self.content.values()]
        is_filled = all(node.get("type") == "array" or node.get("required") for node in nodes)
        return bool(nodes) and is_filled and all(map(is_json, self.content))
