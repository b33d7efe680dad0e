"""Reads what a JSON schema allows: its listed values, and its properties at any depth."""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from restmeter.openapi.references import overridden_targets, resolve_mapping

MAX_DEPTH = 8  # steps from the body: a name, or a way into an array or a map
MAX_PROPERTIES = 1000  # once a response has this many, no further object is opened

Node = dict[str, Any]


class Step(NamedTuple):
    """From `parent` to `path` by `.name`, `[]` (each element) or `*` (each name not listed)."""

    parent: str
    step: str
    path: str


def as_list(node: Any) -> list[Any]:
    """The node if it is a list. Anything else reads as an empty one."""
    return node if isinstance(node, list) else []


class Schemas:
    """Reads the schemas of one parsed document, and remembers what each of them combines."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._parts: dict[int, tuple[Any, list[Node]]] = {}

    def mapping(self, node: Any) -> Node:
        """A node with its `$ref`s followed. What is no mapping reads as an empty one."""
        return resolve_mapping(self._root, node)

    def overridden(self, node: Any) -> list[Node]:
        """The targets of a `$ref` that `mapping` shows only in part, for the keys beside it."""
        return list(overridden_targets(self._root, node))

    def parts(self, schemas: list[Any]) -> list[Node]:
        """The schemas, with all that they combine by allOf, oneOf and anyOf."""
        for schema in schemas:
            if id(schema) not in self._parts:  # kept beside its parts, so that its id stays its own
                self._parts[id(schema)] = schema, list(self._combined(schema))
        return [part for schema in schemas for part in self._parts[id(schema)][1]]

    def _combined(self, schema: Any) -> Iterator[Node]:
        waiting, seen = deque([schema]), set()
        while waiting:
            if id(node := waiting.popleft()) not in seen:
                seen.add(id(node))
                yield (part := self.mapping(node))
                waiting += self.overridden(node)
                for keyword in ("allOf", "oneOf", "anyOf"):
                    waiting += as_list(part.get(keyword))

    def elements(self, parts: list[Node]) -> list[Node]:
        """The parts that describe an array's elements."""
        found = [part["items"] for part in parts if isinstance(part.get("items"), dict)]
        return self.parts(found + [s for part in parts for s in as_list(part.get("prefixItems"))])

    def properties(self, parts: list[Node]) -> dict[str, list[Node]]:
        """The parts that describe each property, by its name."""
        found: dict[str, list[Any]] = {}
        for listed in _property_lists(parts):
            for name, schema in listed.items():
                found.setdefault(name, []).append(schema)
        return {name: self.parts(_distinct(schemas)) for name, schemas in found.items()}

    def steps(self, schemas: list[Any]) -> tuple[list[Step], bool]:
        """What a response may hold, shallowest first, and whether a limit left some of it out.

        A schema is not opened inside itself.
        """
        is_cut = False
        found: list[Step] = []
        waiting: deque[tuple[str, list[Node], tuple[set[int], ...], Node]]
        waiting = deque([("", self.parts(schemas), (), {})])
        while waiting:
            parent, parts, above, anchors = waiting.popleft()
            parts = self._follow_dynamic_references(parts, anchors)
            anchors = _dynamic_anchors(parts) | anchors
            identity = set(map(id, _property_lists(parts)))
            if identity and identity in above:
                continue
            if len(above) == MAX_DEPTH or len(found) >= MAX_PROPERTIES:
                is_cut = is_cut or any(self._children(parts))
                continue
            for step, inner in self._children(_distinct(parts)):
                path = (parent + step_in_path(step)).removeprefix(".")
                found.append(Step(parent, step, path))
                waiting.append((path, inner, (*above, identity), anchors))
        return found, is_cut

    def _follow_dynamic_references(self, parts: list[Node], anchors: Node) -> list[Node]:
        """What a `$dynamicRef` stands for here: the outermost schema above that has its anchor."""
        names = [str(p["$dynamicRef"]).partition("#")[2] for p in parts if "$dynamicRef" in p]
        return self.parts([anchors[name] for name in names if name in anchors]) or parts

    def _children(self, parts: list[Node]) -> Iterator[tuple[str, list[Node]]]:
        for name, inner in self.properties(parts).items():
            if not any(part.get("writeOnly") is True for part in inner):
                yield f".{name}", inner
        if elements := self.elements(parts):
            yield "[]", elements
        others = [part.get("additionalProperties") for part in parts]
        others += [s for p in parts for s in self.mapping(p.get("patternProperties")).values()]
        if others := [other for other in others if other is True or isinstance(other, dict)]:
            yield "*", self.parts(others)


def has_type(parts: list[Node], name: str) -> bool:
    """Whether any of a schema's parts allows the JSON type `name`."""
    return any(name == part.get("type") or name in as_list(part.get("type")) for part in parts)


def listed_values(parts: list[Node]) -> dict[str, bool]:
    """Each enum or boolean value as a request would spell it, and whether it is a boolean."""
    values = [value for part in parts for value in as_list(part.get("enum"))]
    values += [part["const"] for part in parts if "const" in part]
    if has_type(parts, "boolean") and not any(str(v).lower() in ("true", "false") for v in values):
        values += [True, False]
    return {
        _spell_value(v): isinstance(v, bool) for v in values if isinstance(v, str | int | float)
    }


def _spell_value(value: str | float) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)


def _dynamic_anchors(parts: list[Node]) -> Node:
    """The schemas among these parts and their `$defs` that have a `$dynamicAnchor`, by its name."""
    found: Node = {}
    for part in parts:
        defined = part["$defs"].values() if isinstance(part.get("$defs"), dict) else ()
        for schema in (part, *defined):
            if isinstance(schema, dict) and "$dynamicAnchor" in schema:
                found.setdefault(str(schema["$dynamicAnchor"]), schema)
    return found


def _property_lists(parts: list[Node]) -> list[Node]:
    lists = (part.get("properties") for part in parts)
    return [listed for listed in lists if listed and isinstance(listed, dict)]


def _distinct(nodes: list[Any]) -> list[Any]:
    return list({id(node): node for node in nodes}.values())


def step_in_path(step: str) -> str:
    """A step as a path writes it. Odd names are quoted, so that no two properties share a path."""
    if step[0] != ".":
        return step.replace("*", ".*")
    odd = step == "." or re.search(r'[.\[\]*"]', step[1:])
    return "." + json.dumps(step[1:], ensure_ascii=False) if odd else step
