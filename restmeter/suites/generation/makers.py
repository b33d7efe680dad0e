"""Finds the operation that makes the thing which a field names, or which a list holds."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from restmeter.protos.method_names import MethodName, verb_of
from restmeter.suites.fields import (
    child_pointer,
    field_name,
    request_fields,
    split_pointer,
    value_at,
    walk,
)
from restmeter.suites.generation.inputs import OperationInputs
from restmeter.suites.generation.lessons import Lessons
from restmeter.suites.generation.method_inputs import picks_range
from restmeter.suites.generation.path_lessons import Origin
from restmeter.suites.generation.user_values import UserValues
from restmeter.suites.model import SENT, Step
from restmeter.suites.scenarios.naming import (
    collection_of,
    guess_meaning,
    last_parameter,
    names_its_thing,
    picking_fields,
    picks_own_thing,
    stems,
)
from restmeter.suites.scenarios.resource_names import resource_name
from restmeter.suites.scenarios.values import any_position


class Maker(NamedTuple):
    """An operation that makes a thing, and where the thing's id then is."""

    operation: str
    source: str
    is_anothers: bool = False  # in the traffic, the thing was not its user's own


class Makers:
    """Knows which operation makes which kind of thing, for one `generate`.

    `request_of` gives an operation's plainest request, recorded or drawn.
    """

    def __init__(
        self,
        lessons: Lessons,
        operations: Mapping[str, OperationInputs],
        request_of: Callable[[str], Step | None],
        user_values: UserValues,
    ) -> None:
        self.lessons, self.request_of, self._operations = lessons, request_of, operations
        self.user_values = user_values
        self._by_collection: dict[tuple[str, ...], Maker] = {}
        ranked = sorted(self._candidates(operations), key=lambda ranked: ranked[0])
        for _, maker in ranked:
            self._by_collection.setdefault(collection_of(maker.operation).segments, maker)

    def may_call(self, operation: str) -> bool:
        """Whether the suite may have an operation, which is to say that it is not excluded."""
        return operation in self._operations

    def is_enum(self, operation: str, field: str) -> bool:
        inputs = self._operations.get(operation)
        return inputs is not None and "enum" in inputs.schema_at(field)

    def of_list(self, step: Step) -> Maker | None:
        """What adds to the collection that a step lists, if the traffic shows that."""
        operation = step.operation
        maker = self._by_collection.get(collection_of(operation).segments)
        is_list = verb_of(operation) == "GET" and not last_parameter(operation)
        is_list &= not any(picks_own_thing(operation, field) for field in picking_fields(step))
        return maker if maker and is_list and self.lessons.passed(maker.operation) else None

    def of_field(self, step: Step, field: str) -> Maker | None:
        """What makes the thing that a field names: by the learned links, its path or its name."""
        counts = self.lessons.origins.get((step.operation, any_position(field)), Counter())
        learned = [Maker(*origin) for origin, _ in counts.most_common()]
        if isinstance(usual := self.lessons.paths.usual(step.operation, field), Origin):
            learned.append(Maker(*usual))
        for each in learned:
            if each.operation in self._operations and each.operation != step.operation:
                return each
        if field.startswith("/path/"):
            picked = collection_of(step.operation, split_pointer(field)[-1])
            if maker := self._by_collection.get(picked.segments):
                return maker if maker.operation != step.operation else None
        if picks_own_thing(step.operation, field):
            return self._of_own_thing(step, field) or self._of_resource_name(step, field)
        if maker := self._of_resource_name(step, field):
            return maker
        meaning = guess_meaning(step.operation, field)
        is_recorded = self.lessons.passed(step.operation)
        if not is_recorded and not meaning.is_key:  # such as the `project` of other requests
            for origin, source, _ in self.lessons.origins_of_name(field_name(field)):
                is_so_called = collection_of(origin).things == meaning.things
                if is_so_called and origin in self._operations:
                    return Maker(origin, source)
            if isinstance(step.operation, MethodName):  # the `topic` of `Publish`
                maker = self._by_collection.get((field_name(field).removesuffix("_name"),))
                return maker if maker and maker.operation != step.operation else None
        if not meaning.is_key or (step.verb == "POST" and names_its_thing(step.operation, field)):
            return None
        for maker in self._by_collection.values():
            is_known = self.lessons.passed(maker.operation) or not is_recorded
            is_id = meaning.words[-1] in ("id", "uuid", "pk") or meaning.words[-1] in stems(
                maker.source
            )
            made = collection_of(maker.operation)
            if made.things == meaning.things and is_known and is_id:
                return maker if maker.operation != step.operation else None
        return None

    def _of_resource_name(self, step: Step, field: str) -> Maker | None:
        """What makes a book and gives its whole name, for a value such as `shelves/7/books/3`."""
        name = resource_name(step.operation, value_at(vars(step), field))
        if not name or not (maker := self._by_collection.get((name.noun,))):
            return None
        if maker.operation == step.operation or picks_range(step):
            return None
        if not self.lessons.creates(maker.operation):
            return None  # a `SetBook` would write to the book of its own recording
        if self.lessons.passed(maker.operation):
            gives_name = name.noun in self.lessons.by_operation[maker.operation].nouns
        else:  # an answer with `done` is a long-running operation, which has a name of its own
            given = self._operations[maker.operation].answer_fields
            gives_name = "/body/name" in given and "/body/done" not in given
        return Maker(maker.operation, "/body/name") if gives_name else None

    def _of_own_thing(self, step: Step, field: str) -> Maker | None:
        """What makes the thing that a gRPC call acts on, if this field takes what that gives."""
        collection = collection_of(step.operation)
        maker = self._by_collection.get(collection.segments)
        if not maker or maker.operation == step.operation or picks_range(step):
            return None
        takes, gives = (stems(field_name(p)) - collection.things for p in (field, maker.source))
        return maker if takes <= gives else None

    def _source_of_method(self, operation: str, inputs: OperationInputs) -> str | None:
        """Where a gRPC method has the id or the name of what it makes: best in its answer."""
        lesson = self.lessons.by_operation[operation] if self.lessons.passed(operation) else None
        if lesson and lesson.id_source and names_its_thing(operation, lesson.id_source):
            return lesson.id_source
        given, sent = list(inputs.answer_fields), inputs.fields("/body")
        if lesson:
            given = [pointer for pointer, _ in walk(lesson.shape.outline(), "/body")]
            sent = [field for step in lesson.requests.values() for field in request_fields(step)]
        ranked = [
            (start, not guess_meaning(operation, field).is_key, field)
            for start, fields in (("", given), (SENT, sent))
            for field in fields
            if names_its_thing(operation, field)
        ]
        return "".join(min(ranked)[::2]) if ranked else None

    def _candidates(
        self, operations: Mapping[str, OperationInputs]
    ) -> Iterator[tuple[tuple[int, ...], Maker]]:
        """Each operation that may make a thing, with a rank that puts the surest first."""
        sources = Counter(
            filter(None, (each.id_source for each in self.lessons.by_operation.values()))
        )
        usual_source = max(sources, key=sources.__getitem__, default="/body/id")
        for operation in operations:
            method, parameter = operation.partition(" ")[0], last_parameter(operation)
            passed, depth = self.lessons.passed(operation), len(collection_of(operation).parents)
            lesson = self.lessons.by_operation[operation] if passed else None
            if isinstance(operation, MethodName):
                may_make = operation.creates or operation.verb == "PUT"
                if may_make and (found := self._source_of_method(operation, operations[operation])):
                    rank = (0 if lesson else 2) if operation.creates else 3
                    yield (rank, depth, -passed), Maker(operation, found)
            elif method in ("PUT", "POST") and parameter:
                creates = self.lessons.creates(operation)
                source = child_pointer(f"{SENT}/path", parameter)
                yield (0 if creates else 3, depth, -passed), Maker(operation, source)
            elif method == "POST" and (not lesson or lesson.id_source):
                source = (lesson and lesson.id_source) or usual_source
                yield (0 if lesson else 2, depth, -passed), Maker(operation, source)
