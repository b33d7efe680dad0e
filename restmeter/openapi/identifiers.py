"""Turns the references of JSON Schema 2020-12 (`$id`, `$anchor`, `$dynamicRef`) into pointers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, urljoin

KEYWORDS = ("$id", "$anchor", "$dynamicAnchor", "$dynamicRef")
_DOCUMENT = "https://document.invalid/a/b/c/"  # stands for wherever the document lies


class Identifiers:
    """The schemas of one parsed document that have a name of their own."""

    def __init__(self, document: Any) -> None:
        self._resources: dict[str, tuple[str, Any]] = {}  # the pointer and schema, by `$id`
        self._anchors: dict[tuple[str | None, str], str] = {}  # the pointer, by `$id` and name
        self._referring: list[tuple[dict[str, Any], str]] = []
        for node, keys, base in _objects_with_places(document):
            if isinstance(node.get("$id"), str):
                self._resources.setdefault(base, (_pointer(keys), node))
            names = [node.get("$anchor"), node.get("$dynamicAnchor")]
            if isinstance(older := node.get("$id"), str) and older.startswith("#"):
                names.append(older[1:])
            for name in (name for name in names if isinstance(name, str)):
                self._anchors.setdefault((base, name), _pointer(keys))
                self._anchors.setdefault((None, name), _pointer(keys))
            if "$ref" in node or "$dynamicRef" in node:
                self._referring.append((node, base))

    def anchor(self, name: str) -> str | None:
        """The JSON pointer of an anchor."""
        return self._anchors.get((None, name))

    def rewrite_references(self) -> None:
        """Change each reference to a named schema, in place, into a pointer from the root."""
        for node, base in self._referring if self._resources or self._anchors else ():
            reference = node.get("$ref", node.get("$dynamicRef"))
            if isinstance(reference, str) and (pointer := self._find(reference, base)) is not None:
                node["$ref"] = f"#{pointer}"

    def _find(self, reference: str, base: str) -> str | None:
        location, _, fragment = reference.partition("#")
        resource = _join(base, location)
        if fragment and not fragment.startswith("/"):
            anywhere = None if location else self.anchor(fragment)
            return self._anchors.get((resource, fragment), anywhere)
        if resource not in self._resources:
            return None
        pointer, schema = self._resources[resource]
        # Many writers mean the document's root by `#/…`, whatever `$id` lies around it.
        first = unquote(fragment.removeprefix("/").partition("/")[0])
        return pointer + fragment if location or not first or first in schema else None


def _objects_with_places(document: Any) -> Iterator[tuple[dict[str, Any], tuple[Any, ...], str]]:
    """Each mapping, with the keys that lead to it and the `$id` that holds in it."""
    own = document.get("$self") if isinstance(document, dict) else None
    waiting = [(document, tuple[Any, ...](), _join(_DOCUMENT, own) if own else _DOCUMENT)]
    while waiting:
        node, keys, base = waiting.pop()
        if isinstance(node, dict):
            yield node, keys, (base := _join(base, node.get("$id")))
        children = node.items() if isinstance(node, dict) else enumerate(node)
        inner = [(v, (*keys, k), base) for k, v in children if isinstance(v, dict | list)]
        waiting += reversed(inner)


def _join(base: str, location: object) -> str:
    if isinstance(location, str) and (location := location.partition("#")[0]):
        with suppress(ValueError):
            return urljoin(base, location)
    return base


def _pointer(keys: tuple[Any, ...]) -> str:
    escaped = (str(key).replace("~", "~0").replace("/", "~1") for key in keys)
    return "".join("/" + quote(key, "$", errors="replace") for key in escaped)
