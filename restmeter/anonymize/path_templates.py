"""Lists a specification's paths as plain data, for a recorder that cannot read specifications."""

from collections.abc import Iterable
from typing import Any

from restmeter.openapi import Specification
from restmeter.openapi.servers import base_path
from restmeter.openapi.templates import is_catch_all, parameter_names, parse_template


def describe_paths(spec: Specification, base_paths: Iterable[str]) -> dict[str, Any]:
    """What `TemplateRedactor` needs to know, in a form that JSON can hold."""
    bases = sorted({*spec.base_paths, *map(base_path, base_paths)} - {""})
    paths = dict.fromkeys(operation.path for operation in spec.operations)
    return {"base_paths": list(map(_segments, bases)), "templates": list(map(_segments, paths))}


def _segments(template: str) -> list[dict[str, Any]]:
    names = iter(parameter_names(template))
    segments: list[dict[str, Any]] = [
        {
            "texts": [text.decode(errors="replace") for text in segment],
            "names": [next(names, "") for _ in segment[1:]],
            "holds_slashes": False,
        }
        for segment in parse_template(template)
        if segment != (b"",)
    ]
    if is_catch_all(template) and segments[-1]["names"]:
        segments[-1]["holds_slashes"] = True
    return segments
