"""Finds the schema for a logged body, and reads the body if the log holds all of it."""

import json
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from restmeter.formats.bodies import decode_body
from restmeter.formats.messages import parse_finite
from restmeter.openapi.parameters import media_types
from restmeter.openapi.schemas import Schemas

Content = dict[str, list[Any]]  # what is documented for each media type or range


class Body(NamedTuple):
    """The body of a logged request or response."""

    headers: bytes | None
    data: bytes | None
    size: int | None  # as it was sent
    decompressed: bool

    @property
    def is_whole(self) -> bool:
        return self.data is not None and len(self.data) >= (self.size or 0)

    def as_json(self) -> Any:
        """The value of a whole body. Raises ValueError if it is not JSON."""
        try:
            return json.loads(self.text, parse_constant=parse_finite, parse_float=parse_finite)
        except json.JSONDecodeError:
            raise
        except (RecursionError, ValueError):  # too deep, or a number that Python cannot hold
            raise Unreadable from None

    @property
    def text(self) -> str:
        text, problem = decode_body(self.headers, self.data, self.decompressed)
        if problem:
            raise Unreadable
        return text.removeprefix("\ufeff")


class Unreadable(Exception):
    """We cannot read a body, though there may be nothing wrong with it."""


def content_of(schemas: Schemas, holder: Any) -> Content:
    """The media type objects in the `content` of OpenAPI 3, by their types without parameters."""
    found: Content = {}
    for declared, media in schemas.mapping(schemas.mapping(holder).get("content")).items():
        for name in media_types(declared):
            found.setdefault(name, []).append(schemas.mapping(media))
    return found


def documented_as(content: Content, media_type: str) -> list[Any] | None:
    """What the most specific entry for a media type holds. None if no entry covers it."""
    fitting = (name for name in content if name == media_type or fnmatchcase(media_type, name))
    best = max(fitting, key=lambda name: ("*" not in name, len(name)), default=None)
    return None if best is None else content[best]


def schema_among(media: list[Any]) -> Any:
    """The schema for a body of one type. Its entries may differ in a parameter such as version."""
    schemas = [each.get("schema", True) for each in media]
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def bare_type(content_type: str | None) -> str:
    """A Content-Type in lower case, without its parameters."""
    return (content_type or "").replace(",", ";").partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json"))
