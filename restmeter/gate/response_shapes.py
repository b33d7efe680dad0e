"""Gathers the shapes of an API's successful responses, and sums them up as fields."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from restmeter.formats.shapes import OTHER_KEYS, Shape, type_name
from restmeter.gate.behaviour import NO_BODY, ROOT, TEXT, Example, Field, Fields
from restmeter.gate.exchanges import EMPTY, NOT_JSON, UNREAD, Exchange
from restmeter.openapi.inference import is_api_prefix
from restmeter.protos.method_names import MethodName

_CHOOSES_FIELDS = re.compile(r"[?&](?:_|\$|%24)?(?:fields|select)(?:=|\[|%5B)", re.IGNORECASE)
_MOST_BODIES, _MOST_BYTES = 500, 8 << 20  # that are read of one run, operation and status
_MOST_VALUES, _LONGEST_VALUE = 200_000, 64
_RAREST_FIELD = 0.1
_ALIKE_IN_A_MAP = 3


class ResponseShapes:
    """The bodies of one API's runs. Give it the successful exchanges, and then ask for `fields`."""

    def __init__(self) -> None:
        self.shapes: dict[str, dict[str, Shape]] = defaultdict(dict)  # by operation and status
        self.examples: dict[tuple[str, str], Example] = {}
        self.has_unread = False  # whether a body was cut or not kept
        self._sent: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._values: set[str] = set()  # texts in bodies and ids in paths, which may key a map
        self._nouns: dict[str, str] = {}  # of the gRPC methods
        self._bodies: Counter[tuple[int, str, str]] = Counter()
        self._bytes: Counter[tuple[int, str, str]] = Counter()
        self._varying: list[tuple[str, set[str], set[str]]] | None = None

    def add(self, exchange: Exchange, operation: str) -> None:
        """Take in a response, unless its request asked for only a part of it."""
        status = str(exchange.status)
        if exchange.is_grpc_call and operation not in self._nouns:
            self._nouns[operation] = MethodName(operation).noun.removesuffix("s")
        key = exchange.example[0], operation, status
        is_part = exchange.method == "HEAD" or status == "206"
        is_enough = self._bodies[key] >= _MOST_BODIES or self._bytes[key] >= _MOST_BYTES
        if is_part or is_enough or _CHOOSES_FIELDS.search(exchange.target):
            return
        for name, value in _members(exchange.sent):
            self._sent[self._resource(operation)][name].add(type_name(value))
            self._note_value(value, name)
        answer = EMPTY if status == "204" else exchange.answer
        if answer is UNREAD:
            self.has_unread = True
            return
        self._bodies[key] += 1
        self._bytes[key] += exchange.size
        shape = self.shapes[operation].setdefault(status, Shape())
        self.examples.setdefault((operation, status), exchange.example)
        if answer is EMPTY or answer is NOT_JSON:
            shape.types[NO_BODY if answer is EMPTY else TEXT] += 1
            return
        shape.add(answer)
        for name, value in _members(answer):
            self._note_value(value, name)
        for part in exchange.segments:
            if f"/{part}" not in operation and not is_api_prefix([part]):
                self._note_value(part)

    @property
    def has_content(self) -> bool:
        """Whether any response was read that had a body."""
        shapes = (shape for by_status in self.shapes.values() for shape in by_status.values())
        return any(shape.types.keys() - {NO_BODY} for shape in shapes)

    def sent_types(self, operation: str, name: str) -> set[str]:
        """The types that requests to the operation's resource gave a field of this name."""
        return self._sent[self._resource(operation)].get(name, set())

    def is_left_out(self, operation: str, name: str) -> bool:
        """Whether requests to the operation's resource had fields, but none of this name."""
        sent = self._sent[self._resource(operation)]
        return name not in sent and any(sent)

    def fields(self, operation: str) -> dict[str, Fields]:
        """By status, the fields that an operation answers with."""
        return {
            status: dict(self._described(shape, ROOT, Field(shape.known_types), operation))
            for status, shape in self.shapes.get(operation, {}).items()
        }

    def _described(
        self, shape: Shape, path: str, own: Field, operation: str
    ) -> Iterator[tuple[str, Field]]:
        yield path, own
        inside: list[tuple[str, Shape, Field]] = []
        # A gRPC answer has no field at all if each is zero. What lies inside it may be a map.
        is_message = operation in self._nouns and path in (ROOT, f"{ROOT}[]")
        if shape.items:
            inside.append((f"{path}[]", shape.items, own._replace(is_optional=False)))
        if self._is_map(shape):
            values = merged_fields(shape)
            inside.append((child_path(path, OTHER_KEYS), values, own._replace(is_optional=True)))
        elif (always := _always(shape)) or is_message:  # else nothing shows that keys are fields
            required = always - self._optional_elsewhere(always, self._resource(operation))
            for name, inner in shape.fields.items():
                times = inner.types.total()
                is_usual = times >= max(2, _RAREST_FIELD * shape.types["object"])
                is_telling = name != OTHER_KEYS and name not in self._values and inner.known_types
                if name in always or (is_usual and is_telling):
                    sent, types = self.sent_types(operation, name), inner.known_types
                    is_converted = bool(types and "array" not in types and sent - {"null"} - types)
                    field = Field(types, name not in required, bool(sent), is_converted)
                    inside.append((child_path(path, name), inner, field))
        for below, inner, field in inside:
            described = field._replace(types=inner.known_types)
            yield from self._described(inner, below, described, operation)

    def _is_map(self, shape: Shape) -> bool:
        """Whether the keys are data: they are values elsewhere, or all hold one kind of object."""
        inners = shape.fields.values()
        if not inners or len({inner.known_types for inner in inners} - {frozenset()}) > 1:
            return False
        data = sum(name == OTHER_KEYS or name in self._values for name in shape.fields)
        kinds = {frozenset(_always(inner)) for inner in inners}
        are_alike = len(inners) >= _ALIKE_IN_A_MAP and len(kinds) == 1 and all(kinds)
        return are_alike or 2 * data + (OTHER_KEYS in shape.fields) > len(inners)

    def _optional_elsewhere(self, always: set[str], resource: str) -> set[str]:
        """The fields that objects of the same kind lack at times, as in another operation.

        Two fields in common, such as `id` and `name`, show the same kind only within a resource.
        """
        if self._varying is None:
            self._varying = [
                (self._resource(operation), core, set(shape.fields))
                for operation, by_status in self.shapes.items()
                for root in by_status.values()
                for shape in _within(root)
                if 2 <= len(core := _always(shape)) < len(shape.fields)
            ]
        kin = (
            core
            for other, core, seen in self._varying
            if core <= always <= seen and (other == resource or len(core) > 2)
        )
        return always - max(kin, key=lambda core: (-len(core), sorted(core)), default=always)

    def _note_value(self, value: Any, name: str = "") -> None:
        """Keep a text that may key a map. Test data such as `title: title` shows no such thing."""
        is_short_text = isinstance(value, str) and len(value) <= _LONGEST_VALUE
        if is_short_text and value != name and len(self._values) < _MOST_VALUES:
            self._values.add(value)

    def _resource(self, operation: str) -> str:
        """The last word of the path, which `POST /notes` shares with `GET /notes/{id}`."""
        words = [part for part in operation.split("/")[1:] if part and "{" not in part]
        return self._nouns.get(operation, words[-1] if words else "")


def child_path(path: str, name: str) -> str:
    """The path of an object's field. A name's own dots and brackets are escaped."""
    return path + "." + re.sub(r"[.\[\\]", r"\\\g<0>", name)


def merged_fields(shape: Shape) -> Shape:
    """The shape of all the values of a map."""
    merged = Shape()
    for inner in shape.fields.values():
        merged.merge(inner)
    return merged


def _always(shape: Shape) -> set[str]:
    return set(filter(shape.always_has, shape.fields))


def _within(shape: Shape) -> Iterator[Shape]:
    yield shape
    for inner in filter(None, [shape.items, *shape.fields.values()]):
        yield from _within(inner)


def _members(value: Any, name: str = "", depth: int = 8) -> Iterator[tuple[str, Any]]:
    """Each value in a document, with the name of the field that holds it or its list."""
    yield name, value
    if depth and isinstance(value, dict):
        for key, inner in value.items():
            yield from _members(inner, key, depth - 1)
    elif depth and isinstance(value, list):
        for inner in value[:50]:
            yield from _members(inner, name, depth - 1)
