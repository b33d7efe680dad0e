"""Checks what users write against pydantic models, and explains the first mistake.

A field's type says what it takes, with `Wants`, or has a validator that raises `Problem`.
Importing pydantic is slow, so import this module, and any with models, only once there is a file
to check.
"""

import re
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile
from types import NoneType
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
)
from pydantic_core import ErrorDetails

from restmeter.config.durations import read_duration
from restmeter.config.problems import Problem, shown, suggestion
from restmeter.config.values import read_regex
from restmeter.errors import RestmeterError


@dataclass(frozen=True)
class Wants:
    """What a type takes, in words. It goes into the type's `Annotated`, where the last counts."""

    what: str = ""  # completes "but must be"; a table needs none
    item: str = ""  # what a list's items are called, if a mistake is to be told by its number
    example: str = ""  # follows any message about this value or a part of it
    secret: bool = False  # no message quotes this value or a part of it


@dataclass(frozen=True)
class Wording:
    """The sentences that a model uses for mistakes in its keys. These suit TOML."""

    key: str = "{}"
    table: str = "[{}]"
    wrong: str = "{key} is {found}, but must be {wanted}."
    not_a_table: str = "{key} is {found}, but must be a table of settings."
    missing: str = "it has no {key}. Add it, as {wanted}."
    unknown: str = "unknown setting {key!r}. {suggestion}"


class Model(BaseModel):
    """A table that somebody typed. It refuses unknown keys, and never takes "1" or true for 1."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    wording: ClassVar[Wording] = Wording()

    def given(self) -> dict[str, Any]:
        """The checked values of the keys that the table has."""
        return {name: value for name, value in self if name in self.model_fields_set}


M = TypeVar("M", bound=Model)

# The default of a key that may be left out but not be null. Read such keys with `Model.given`.
UNSET: Any = None


def satisfies(test: Callable[[Any], object]) -> AfterValidator:
    """A constraint whose failure is explained by the type's `Wants`."""

    def check(value: object) -> object:
        if not test(value):
            raise ValueError
        return value

    return AfterValidator(check)


def matches(pattern: str) -> AfterValidator:
    """The constraint that all of a text fits a regular expression."""
    return satisfies(lambda text: re.fullmatch(pattern, text))


ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
NOT_EMPTY = satisfies(len)

Flag = Annotated[bool, Wants("true or false, without quotes")]
Text = Annotated[str, NOT_EMPTY, Wants("some text in quotes")]
Amount = Annotated[
    float, Field(gt=0, lt=2**53), Wants("a number above 0, without quotes or a unit")
]
Duration = Annotated[float, PlainValidator(read_duration)]
Regex = Annotated[str, PlainValidator(read_regex)]

_BUILDING = threading.Lock()  # a deferred model must not be built by two threads at once


def validate(
    model: type[M],
    table: object,
    where: object,
    *,
    at: Sequence[str] = (),
    ignore: Collection[str] = (),
    context: dict[str, Any] | None = None,
) -> M:
    """Check a table, which lies under the keys `at` of the file `where`.

    The keys to `ignore` are dropped unread. `context` is for the model's validators.
    """
    if ignore and isinstance(table, dict):
        table = {key: value for key, value in table.items() if key not in ignore}
    with _BUILDING:
        model.model_rebuild()
    try:
        return model.model_validate(table, context=context)
    except ValidationError as failure:
        # A misspelt key comes first, since it is also why the right one is missing.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    trail = [_Node(key, dict, Wants(), {}) for key in (str(where), *at)]
    trail[-1] = trail[-1]._replace(kind=model, value=table)
    raise RestmeterError(_explain_error(error, _follow_location(trail, error["loc"])))


class _Node(NamedTuple):
    """One value on the way from the top of a file down to a mistake."""

    label: str
    kind: Any
    wants: Wants
    value: Any

    @property
    def is_model(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, Model)

    @property
    def is_table(self) -> bool:
        return self.is_model or (get_origin(self.kind) or self.kind) is dict


def _explain_error(error: ErrorDetails, trail: list[_Node]) -> str:
    """The message for one of pydantic's errors: where, what was found, and what is wanted."""
    *parents, node = trail
    wording = next((n.kind.wording for n in reversed(parents) if n.is_model), None)
    wording = wording or node.kind.wording
    key = wording.key.format(node.label) if parents and not parents[-1].wants.item else node.label
    problem = error.get("ctx", {}).get("error")
    if error["type"] == "extra_forbidden":
        parents, unknown = trail, str(error["loc"][-1])
        hint = suggestion(unknown, _field_types(node.kind))
        sentence = node.kind.wording.unknown.format(key=unknown, suggestion=hint)
    elif isinstance(problem, Problem) and node.is_model:
        parents, sentence = trail, problem.text
    elif isinstance(problem, Problem):
        inside = isinstance(error["loc"][-1], int) and isinstance(node.value, list)
        sentence = f"{'an item of ' if inside else ''}{key} {problem.text}"
    else:
        template = wording.wrong if node.wants.what else wording.not_a_table
        if error["type"] == "missing":
            template = wording.missing
        elif any(each.wants.secret for each in trail):
            template = "{key} must be {wanted}."
        wanted = node.wants.what or "a table"
        sentence = template.format(key=key, found=shown(node.value), wanted=wanted)
    if example := next((n.wants.example for n in reversed(trail) if n.wants.example), None):
        sentence += f" For example:\n{example}" if "\n" in example else f" For example: {example}"
    return ": ".join([*_describe_place(parents, wording), sentence])


def _describe_place(trail: list[_Node], wording: Wording) -> list[str]:
    """The file and the place in it, as in `[api.pets] preprocessing, step 2`."""
    below_file = trail[1:]
    tables = [node.label for node in takewhile(lambda node: node.is_table, below_file)]
    header = wording.table.format(".".join(tables)) if tables else ""
    # "steps, step 2" would say it twice.
    rest = [n.label for n in below_file[len(tables) :] if n.label != f"{n.wants.item}s"]
    inside = f"{header} {', '.join(rest)}".strip()
    return [node.label for node in trail[:1]] + ([inside] if inside else [])


def _follow_location(trail: list[_Node], location: Sequence[str | int]) -> list[_Node]:
    """Extend a trail along an error's location, through tables and numbered lists."""
    for key in location:
        parent, label = trail[-1], str(key)
        value = parent.value.get(key) if isinstance(parent.value, dict) else None
        if parent.is_model:
            annotation = _field_types(parent.kind).get(label)
        elif parent.is_table:
            annotation = get_args(parent.kind)[-1]
        elif parent.wants.item and isinstance(key, int):
            annotation, value = get_args(parent.kind)[0], parent.value[key]
            label = f"{parent.wants.item} {key + 1}"
            if isinstance(value, dict) and isinstance(value.get("name"), str):
                label += f" ({value['name']!r})"
        else:
            annotation = None
        if annotation is None:
            break
        trail = [*trail, _Node(label, *_unwrap_annotation(annotation), value)]
    return trail


def _field_types(model: type[Model]) -> dict[str, Any]:
    """Each field's annotation, by the key that users write."""
    fields = model.model_fields
    return {field.alias or name: field.rebuild_annotation() for name, field in fields.items()}


def _unwrap_annotation(annotation: Any) -> tuple[Any, Wants]:
    """A type without `Annotated` and `| None`, and what it wants."""
    kind, *extras = get_args(annotation) or [annotation]
    if get_origin(annotation) is not Annotated and extras != [NoneType]:
        return annotation, Wants()
    kind, inner = _unwrap_annotation(kind)
    return kind, next((extra for extra in reversed(extras) if isinstance(extra, Wants)), inner)
