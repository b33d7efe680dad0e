"""The shape of JSON values: which fields they have and of what types, whatever those hold."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import islice
from typing import Any, TypeAlias

# The fields that every value had, as plain data: `{"id": "number", "tags": ["string"]}`.
Outline: TypeAlias = str | list["Outline"] | dict[str, "Outline"]
ANY = "any"
TYPES = ("string", "number", "boolean", "object", "array", "null")
OTHER_KEYS = "*"  # stands for the keys that are data, as in a map from ids to things

_MASK = re.compile(r"\*{3,}$|anon_[0-9a-f]{16}$")
_DEEPEST, _MOST_ITEMS, _MOST_FIELDS = 8, 200, 200
_DATA_KEY = re.compile(r"^-?\d|\d{3}|\d\D+\d|\w@\w|^/|://|^anon_|^\*|^.{65}", re.DOTALL)


class Shape:
    """All the values that were seen at one place in some JSON documents. It grows with `add`."""

    def __init__(self) -> None:
        self.types: Counter[str] = Counter()
        self.fields: dict[str, Shape] = {}  # of the objects among them
        self.items: Shape | None = None  # of the arrays among them
        self.masks = 0  # the strings among them that may stand for a secret of any type

    def add(self, value: Any, data_keys: Container[str] = (), depth: int = 0) -> None:
        """Take in a value. `data_keys` are known to be ids or names, whatever they look like."""
        self.types[type_name(value)] += 1
        if isinstance(value, str) and _MASK.match(value):
            self.masks += 1
        if depth >= _DEEPEST:
            return
        if isinstance(value, dict):
            for key, inner in islice(value.items(), _MOST_FIELDS):
                is_data = key in data_keys or _DATA_KEY.search(key)
                is_new = key not in self.fields
                if is_data or (is_new and len(self.fields) >= _MOST_FIELDS):
                    key = OTHER_KEYS
                if key not in self.fields:
                    self.fields[key] = Shape()
                self.fields[key].add(inner, data_keys, depth + 1)
        elif isinstance(value, list) and value:
            self.items = self.items or Shape()
            for inner in value[:_MOST_ITEMS]:
                self.items.add(inner, data_keys, depth + 1)

    def merge(self, other: "Shape") -> None:
        """Take in all that another shape has seen."""
        self.types += other.types
        self.masks += other.masks
        for name, inner in other.fields.items():
            self.fields.setdefault(name, Shape()).merge(inner)
        if other.items:
            self.items = self.items or Shape()
            self.items.merge(other.items)

    @property
    def known_types(self) -> frozenset[str]:
        """The types of the values, less nulls and masks, which say nothing of a field's type."""
        return frozenset((self.types - Counter(string=self.masks)).keys() - {"null"})

    @property
    def is_full(self) -> bool:
        """Whether the objects had so many fields that some may have been passed over."""
        return len(self.fields) >= _MOST_FIELDS

    def always_has(self, name: str) -> bool:
        """Whether each of the objects had this field, be it null."""
        inner = self.fields.get(name) if name != OTHER_KEYS else None
        return inner is not None and inner.types.total() == self.types["object"]

    def outline(self, optional: Container[str] = ()) -> Outline:
        """What all the values have in common, less the fields with `optional` names."""
        kinds = sorted(self.types.keys() - {"null"})
        if kinds == ["object"]:
            return {
                name: inner.outline(optional)
                for name, inner in sorted(self.fields.items())
                if name not in optional and self.always_has(name)
            }
        if kinds == ["array"]:
            return [self.items.outline(optional)] if self.items else []
        return " or ".join(kinds) or ANY

    def breaches(self, outline: Outline, path: str = "") -> Iterator[str]:
        """Say where no value keeps to an outline. Nulls, further fields and empty lists all do."""
        kinds = self.types.keys() - {"null"}
        wanted = outline.split(" or ") if isinstance(outline, str) else [type_name(outline)]
        if not kinds or outline == ANY:
            return
        if kinds.isdisjoint(wanted):
            found = " or ".join(sorted(kinds))
            yield f"{path or 'the body'} is of type {found}, not {' or '.join(wanted)}"
        elif isinstance(outline, dict):
            for name, inner in outline.items():
                below = f"{path}.{name}".removeprefix(".")
                if name in self.fields:
                    yield from self.fields[name].breaches(inner, below)
                elif not _DATA_KEY.search(name) and not self.is_full:
                    yield f"{below} is missing"
        elif isinstance(outline, list) and outline and self.items:
            yield from self.items.breaches(outline[0], f"{path}[]")


def type_name(value: Any) -> str:
    """A parsed value's JSON type. Whole numbers are numbers too, since 2.0 may be written as 2."""
    return _TYPE_NAMES.get(type(value), "null")


_TYPE_NAMES: dict[type, str] = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
}
