"""Lists a specification's paths as plain data, for a recorder that cannot read specifications."""

from collections.abc import Iterable
from typing import Any

from restmeter.openapi import Specification
from restmeter.openapi.extents import ANY, SEVERAL
from restmeter.openapi.routes import Route
from restmeter.openapi.servers import base_path
from restmeter.openapi.templates import EMPTY


def describe_paths(spec: Specification, base_paths: Iterable[str]) -> dict[str, Any]:
    """What `TemplateRedactor` needs to know, in a form that JSON can hold."""
    bases = sorted({*spec.base_paths, *map(base_path, base_paths)} - {""})
    routes = dict.fromkeys(operation.route for operation in spec.operations)
    return {
        "base_paths": [_segments(Route.parse(base)) for base in bases],
        "templates": list(map(_segments, routes)),
    }


def _segments(route: Route) -> list[dict[str, Any]]:
    segments: list[dict[str, Any]] = []
    for part in (part for part in route.parts if part.segment != EMPTY):
        names = [hole.name for hole in part.holes]
        spans = any(ANY in hole.extent or SEVERAL in hole.extent for hole in part.holes)
        shape = part.shape(spanning=False)  # several for `{name=shelves/*}`
        for number, segment in enumerate(shape, 1):
            segments.append(
                {
                    "texts": [text.decode(errors="replace") for text in segment],
                    "names": (names * len(segment))[: len(segment) - 1],
                    "holds_slashes": spans and number == len(shape) and len(segment) > 1,
                }
            )
    return segments
