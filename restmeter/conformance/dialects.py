"""Rewrites a schema of OpenAPI 2.0, 3.0 or 3.1 as one self-contained JSON Schema 2020-12.

The result is built from known keywords only. It has no `$id`, no `$schema` and no reference but
to its own `$defs`, so there is nothing in it that a validator could fetch.
"""

from typing import Any, Literal

from restmeter.conformance.keywords import Doubt, is_usable_pattern, value_keywords
from restmeter.openapi.references import look_up
from restmeter.openapi.schemas import Node, Schemas, as_list
from restmeter.openapi.specification import is_swagger

Side = Literal["request", "response"]
TAGS = "x-tags"  # beside alternatives: the discriminator's name, and the branch for each value

_ONE_SCHEMA = ("additionalProperties", "not")
_ONE_SCHEMA_SINCE_31 = ("propertyNames", "contains", "unevaluatedProperties", "unevaluatedItems")
_NEWER_KEYWORDS = {"const", "if", "prefixItems", "dependentRequired", *_ONE_SCHEMA_SINCE_31}


class Translation:
    """One schema as the validator gets it, in `schema`.

    Where it accepts more than the original, `is_exact` is false. It can then not be trusted to
    say that a value fits too much, as `not` and `oneOf` do.
    """

    def __init__(self, root: Node, schemas: Schemas, node: Any, side: Side, doubt: Doubt) -> None:
        self._root, self._schemas, self._tell = root, schemas, doubt
        self._is_2020 = not is_swagger(root) and not str(root.get("openapi")).startswith("3.0")
        self._other_side = "readOnly" if side == "request" else "writeOnly"
        self._names: dict[tuple[str, frozenset[str]], str] = {}
        self._waiting: list[tuple[str, Any, frozenset[str]]] = []
        self.is_exact = True
        top, definitions = self._translate(node), {}
        while self._waiting:
            name, target, exempt = self._waiting.pop()
            definitions[name] = self._translate(target, exempt)
        self.schema: Node = {"allOf": [top], "$defs": definitions}

    def _doubt(self, reason: str) -> None:
        self.is_exact = False
        self._tell(reason)

    def _translate(self, node: Any, exempt: frozenset[str] = frozenset()) -> Node | bool:
        """`exempt` has the properties that the schemas around this one keep for the other side."""
        if not isinstance(node, dict):
            return node is not False
        if node.get("type") == "file" or node.get("format") == "binary" or "$dynamicRef" in node:
            self.is_exact = False
            return True
        exempt |= self._kept_for_other_side(node)
        found: Node = {}
        if self._is_2020 or "$ref" not in node:  # before 3.1, a reference has no siblings
            found = value_keywords(node, self._doubt) | self._object_keywords(node, exempt)
            found |= self._inner_schemas(node) | self._combinations(node, exempt)
            if exempt or "format" in node:  # most formats are checked loosely, or not at all
                self.is_exact = False
            if not self._is_2020 and node.keys() & _NEWER_KEYWORDS:
                self.is_exact = False
        if "$ref" in node:
            found |= self._reference(str(node["$ref"]), exempt)
        return {"anyOf": [{"type": "null"}, found]} if self._is_nullable(node) else found

    def _is_nullable(self, node: Node) -> bool:
        """The flag also counts beside a `$ref`, an enum or in an `allOf`, as writers mean it."""
        holders = [node, *(part for part in as_list(node.get("allOf")) if isinstance(part, dict))]
        flags = (holder.get(key) for holder in holders for key in ("nullable", "x-nullable"))
        return not self._is_2020 and any(flag in (True, "true") for flag in flags)

    def _kept_for_other_side(self, node: Node) -> frozenset[str]:
        properties = self._schemas.properties(self._schemas.parts([node]))
        return frozenset(
            name
            for name, parts in properties.items()
            if any(part.get(self._other_side) is True for part in parts)
        )

    def _reference(self, reference: str, exempt: frozenset[str]) -> Node:
        target = look_up(self._root, reference[1:]) if reference.startswith("#/") else None
        if not isinstance(target, dict | bool):
            self._doubt("a $ref leads to nothing, or out of the specification")
            return {}
        if (reference, exempt) not in self._names:
            self._names[reference, exempt] = f"s{len(self._names)}"
            self._waiting.append((self._names[reference, exempt], target, exempt))
        return {"$ref": f"#/$defs/{self._names[reference, exempt]}"}

    def _object_keywords(self, node: Node, exempt: frozenset[str]) -> Node:
        found: Node = {}
        if isinstance(listed := node.get("properties"), dict):
            found["properties"] = {n: n in exempt or self._translate(s) for n, s in listed.items()}
        if required := _names(node.get("required"), exempt):
            found["required"] = required
        if isinstance(listed := node.get("patternProperties"), dict):
            usable = [pattern for pattern in listed if is_usable_pattern(pattern, self._doubt)]
            found["patternProperties"] = {p: self._translate(listed[p]) for p in usable}
            if len(usable) < len(listed):
                found["patternProperties"][""] = True  # any name may be one that it meant
        for key in ("dependentRequired", "dependentSchemas") if self._is_2020 else ():
            if isinstance(listed := node.get(key), dict):
                read = _names if key == "dependentRequired" else self._translate
                found[key] = {name: read(each, exempt) for name, each in listed.items()}
        return found

    def _inner_schemas(self, node: Node) -> Node:
        keys = [*_ONE_SCHEMA, *(_ONE_SCHEMA_SINCE_31 if self._is_2020 else ())]
        if "discriminator" in node and not node.keys() & {"oneOf", "anyOf"}:
            keys.remove("additionalProperties")  # it stands for its heirs, which add properties
        found: Node = {
            key: self._translate(node[key])
            for key in keys
            if isinstance(node.get(key), dict | bool)
        }
        first, rest = node.get("prefixItems"), node.get("items")
        if isinstance(rest, list):  # draft 4's tuple
            first, rest = rest, node.get("additionalItems")
        if as_list(first):
            found["prefixItems"] = [self._translate(each) for each in as_list(first)]
        if rest is not None:
            found["items"] = self._translate(rest)
        if self._is_2020:
            counts = (key for key in ("minContains", "maxContains") if type(node.get(key)) is int)
            found |= {key: node[key] for key in counts}
            found |= {"const": node["const"]} if "const" in node else {}
        return found

    def _combinations(self, node: Node, exempt: frozenset[str]) -> Node:
        found: Node = {
            key: [self._translate(branch, exempt) for branch in node[key]]
            for key in ("allOf", "anyOf", "oneOf")
            if as_list(node.get(key))
        }
        if self._is_2020:
            conditions = (key for key in ("if", "then", "else") if key in node)
            found |= {key: self._translate(node[key], exempt) for key in conditions}
        branches = as_list(node.get("oneOf")) or as_list(node.get("anyOf"))
        if "discriminator" in node:
            self.is_exact = False  # alternatives may overlap, since the tag tells them apart
        if branches and isinstance(discriminator := node.get("discriminator"), dict):
            found[TAGS] = [str(discriminator.get("propertyName")), _tags(discriminator, branches)]
        return found


def _names(listed: Any, exempt: frozenset[str]) -> list[str]:
    return list({name: 0 for name in as_list(listed) if type(name) is str and name not in exempt})


def _tags(discriminator: Node, branches: list[Any]) -> dict[str, int]:
    """The position of the branch that each value of a discriminator names."""
    references = (branch.get("$ref") if isinstance(branch, dict) else None for branch in branches)
    places = {str(ref).rpartition("/")[2]: at for at, ref in enumerate(references) if ref}
    mapping = discriminator.get("mapping")
    pairs = mapping.items() if isinstance(mapping, dict) else ()
    named = {tag: str(target).rpartition("/")[2] for tag, target in pairs}
    return places | {tag: places[name] for tag, name in named.items() if name in places}
