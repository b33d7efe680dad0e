"""What a specification says about secrets, and the secrets that it holds itself."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from restmeter.openapi import Specification
from restmeter.openapi.matcher import Matcher
from restmeter.openapi.references import all_objects
from restmeter.openapi.templates import Segment, fits, parameter_names, parse_template
from restmeter.proxy_addons.redaction.bodies import to_bytes, to_text
from restmeter.proxy_addons.redaction.text import Scrubber

_EXAMPLE_KEYS = ("example", "examples", "x-example", "x-examples", "default")
_PROSE_KEYS = ("description", "summary", "url", "email")
_MAPS_OF_NAMES = ("properties", "headers", "schemas", "definitions", "responses")


def enum_values(root: Any) -> Iterator[str]:
    """Every value of every `enum`. These are public, even under a sensitive name."""
    for node in all_objects(root):
        if isinstance(node.get("enum"), list):
            yield from map(str, node["enum"])


def redact_document(node: Any, scrubber: Scrubber, name: str = "", parent: str = "") -> Any:
    """Copy a specification without its secrets.

    Only examples, defaults and prose change, so that it still describes the same API.
    """
    if isinstance(node, list):
        return [redact_document(item, scrubber, name) for item in node]
    if not isinstance(node, dict):
        return node
    if parent in _MAPS_OF_NAMES:
        return {key: redact_document(value, scrubber, key) for key, value in node.items()}
    name = "password" if node.get("format") == "password" else str(node.get("name", name))
    redacted = {}
    for key, value in node.items():
        if key in _EXAMPLE_KEYS:
            redacted[key] = _redact_example(value, scrubber, name)
        elif key in _PROSE_KEYS and isinstance(value, str):
            redacted[key] = scrubber.plain(value, is_name=True)
        else:
            redacted[key] = redact_document(value, scrubber, name, key)
    return redacted


def _redact_example(value: Any, scrubber: Scrubber, name: str) -> Any:
    if isinstance(value, list):
        return [_redact_example(item, scrubber, name) for item in value]
    if isinstance(value, dict):
        inherits = scrubber.rules.is_sensitive(name)
        return {
            key: item
            if key == "$ref"
            else _redact_example(item, scrubber, name if inherits else key)
            for key, item in value.items()
        }
    if value is None or isinstance(value, bool):
        return value
    new = scrubber.field(name, str(value))
    return value if new == str(value) else new


class PathRedactor:
    """Redacts a path's parameters and never its literal parts, so that its operation stays."""

    def __init__(self, spec: Specification, base_paths: list[str], scrubber: Scrubber) -> None:
        self._matcher, self._scrubber = Matcher(spec, base_paths), scrubber
        self._methods = sorted({operation.method.encode() for operation in spec.operations})
        self._templates = [
            ([part for part in parse_template(o.path) if part != (b"",)], parameter_names(o.path))
            for o in spec.operations
        ]
        paths = [*(operation.path for operation in spec.operations), *spec.base_paths, *base_paths]
        self._literals = {part[0] for p in paths for part in parse_template(p) if len(part) == 1}

    def __call__(self, method: str, path: str) -> str | None:
        methods = [to_bytes(method), *self._methods]  # a wrong method's path is as secret
        matches = (self._matcher.match(each, to_bytes(path)) for each in methods)
        found = next((match for match in matches if match is not None), None)
        template, names = ([], []) if found is None else self._templates[found]
        template, names = list(template), list(names)
        parts = path.split("/")
        for at in reversed([at for at, part in enumerate(parts) if part]):
            segment = template.pop() if template else (b"", b"")
            own = [names.pop() for _ in segment[1:] if names]
            parts[at] = self._redact_segment(parts[at], segment, own)
        return "/".join(parts)

    def _redact_segment(self, raw: str, segment: Segment, names: list[str]) -> str:
        scrubber, plain = self._scrubber, to_bytes(unquote(raw, errors="surrogateescape"))
        if plain in self._literals or any(map(scrubber.rules.is_kept, names)):
            return raw
        if len(segment) == 1 or not fits(segment, plain):
            return scrubber.plain(raw, is_name=True)
        value = to_text(plain[len(segment[0]) : len(plain) - len(segment[-1])])
        if not any(map(scrubber.rules.is_sensitive, names)) and scrubber.plain(value) == value:
            return raw
        hidden = re.sub(r"\s+", "%20", scrubber.hide(value))
        return hidden.join(map(to_text, segment))
