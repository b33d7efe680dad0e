"""The shape of JSON values: which fields they have and of what types, whatever those hold."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

from restmeter.proxy_addons.redaction.replacements import FOREIGN_MASK, PSEUDONYM

# The fields that every value had, as plain data: `{"id": "number", "tags": ["string"]}`.
Outline: TypeAlias = str | list["Outline"] | dict[str, "Outline"]
ANY = "any"
TYPES = ("string", "number", "boolean", "object", "array", "null")
OTHER_KEYS = "*"  # stands for the keys that are data, as in a map from ids to things

_MASK = re.compile(rf"\*{{3,}}$|{PSEUDONYM}$|{FOREIGN_MASK}$")
_DEEPEST, _MOST_ITEMS, _MOST_FIELDS = 8, 200, 200
_DATA_KEY = re.compile(r"^-?\d|\d{3}|\d\D+\d|\w@\w|^/|://|^anon_|^\*|^.{65}", re.DOTALL)
_TERM = re.compile(  # digits that belong to a field's name
    r"(?<![a-z0-9])(?:(?:sha|iso|rfc|utf|base|ipv|md|oauth)[-_]?\d{1,4}|2fa|3ds|x509|e164)(?!\d)"
)
_MAP_NAME = re.compile(
    r"(?:^|_)(?:by|per)[_A-Z]|[a-z](?:By|Per)[A-Z]|(?:_m|M)ap$|^(?:labels|annotations|tags|counts)$"
)
_PAGING_KEY = re.compile(
    r"(?:@odata\.)?(?:next|prev|previous|continuation|continue)"
    r"(?:[-_]?(?:page|cursor|token|marker|url|uri|link|offset))*|(?:\w*[-_])?cursor",
    re.IGNORECASE,
)
_FIELD_NAME = re.compile(r"[a-z]_[a-z]|[a-z][A-Z]|^(?:id|name)$")


class Shape:
    """All the values that were seen at one place in some JSON documents. It grows with `add`."""

    def __init__(self) -> None:
        self.types: Counter[str] = Counter()
        self.fields: dict[str, Shape] = {}  # of the objects among them
        self.items: Shape | None = None  # of the arrays among them
        self.masks = 0  # the strings among them that may stand for a secret of any type

    def add(
        self, value: Any, data_keys: Container[str] = (), depth: int = 0, name: str = ""
    ) -> None:
        """Take in a value. `data_keys` are known to be ids or names, whatever they look like."""
        self.types[type_name(value)] += 1
        if isinstance(value, str) and _MASK.match(value):
            self.masks += 1
        if depth >= _DEEPEST:
            return
        if isinstance(value, dict):
            is_map = _is_named_as_map(name, value)
            for key, inner in islice(value.items(), _MOST_FIELDS):
                is_data = is_map or key in data_keys or _is_data(key)
                is_new = key not in self.fields
                if is_data or (is_new and len(self.fields) >= _MOST_FIELDS):
                    key = OTHER_KEYS
                if key not in self.fields:
                    self.fields[key] = Shape()
                self.fields[key].add(inner, data_keys, depth + 1, key)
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
        """Whether each object had this field, be it null. A shorter list may lose its `next`."""
        inner = self.fields.get(name) if name != OTHER_KEYS else None
        if inner is None or inner.types.total() != self.types["object"]:
            return False
        is_paging = _PAGING_KEY.fullmatch(name) or (
            name in ("first", "last") and self.fields.keys() & {"next", "prev"}
        )
        return not is_paging or "null" in inner.types

    def may_be_map(self, before: Mapping[str, frozenset[str]]) -> bool:
        """Whether the fields seen here `before`, with their types, may have been keys of a map.

        So they may if none is left or is named like a field, and all values are of one type.
        A single key that became another is more likely a field that was renamed.
        """
        if any(name in self.fields or _FIELD_NAME.search(name) for name in before):
            return False
        types = {*before.values(), *(inner.known_types for inner in self.fields.values())}
        is_renamed = len(before) == 1 and self.fields and OTHER_KEYS not in self.fields
        return len(types) == 1 and not is_renamed

    def outline(self, optional: Container[str] = (), holder: str = "") -> Outline:
        """What all the values have in common, less the `optional` `name`s and `holder.name`s."""
        kinds = sorted(self.known_types)
        if kinds == ["object"]:
            return {
                name: inner.outline(optional, name)
                for name, inner in sorted(self.fields.items())
                if name not in optional
                and f"{holder}.{name}" not in optional
                and self.always_has(name)
            }
        if kinds == ["array"]:
            return [self.items.outline(optional)] if self.items else []
        return " or ".join(kinds) or ANY

    def breaches(self, outline: Outline, path: str = "") -> Iterator[str]:
        """Say where no value keeps to an outline. Nulls, further fields and empty lists all do."""
        kinds = self.known_types
        wanted = _types_in(outline)
        if not kinds or outline == ANY:
            return
        if kinds.isdisjoint(wanted):
            found = " or ".join(sorted(kinds))
            yield f"{path or 'the body'} is of type {found}, not {' or '.join(sorted(wanted))}"
        elif isinstance(outline, dict):
            if path and self.may_be_map({k: _types_in(v) for k, v in outline.items()}):
                return
            for name, inner in outline.items():
                below = f"{path}.{name}".removeprefix(".")
                if name in self.fields:
                    yield from self.fields[name].breaches(inner, below)
                elif not _is_data(name) and not self.is_full:
                    yield f"{below} is missing"
        elif isinstance(outline, list) and outline and self.items:
            yield from self.items.breaches(outline[0], f"{path}[]")


def _is_data(key: str) -> bool:
    """Whether a key looks like an id, a date, an address or a path."""
    return bool(_DATA_KEY.search(key) and _DATA_KEY.search(_TERM.sub("term", key)))


def _is_named_as_map(name: str, value: dict[str, Any]) -> bool:
    """Whether an object is one like `by_tag: {red: 1}`, and not like `made_by_user: {id: 1}`."""
    is_named = _MAP_NAME.search(name) and "id" not in value
    return bool(is_named and len(set(map(type_name, value.values()))) == 1)


def _types_in(outline: Outline) -> frozenset[str]:
    return frozenset(outline.split(" or ") if isinstance(outline, str) else [type_name(outline)])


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
