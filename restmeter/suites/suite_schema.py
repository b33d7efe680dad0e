"""The models that a suite's file is checked against, once it is known to be of this version."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)

from restmeter.config.problems import Problem, shown
from restmeter.config.validation import (
    NOT_EMPTY,
    UNSET,
    Flag,
    Model,
    Wants,
    Wording,
    matches,
    satisfies,
)
from restmeter.formats.shapes import ANY, TYPES
from restmeter.openapi.templates import BRACES, bare_name, parameter_names
from restmeter.suites.fields import PLACES, split_pointer
from restmeter.suites.model import ADMIN, JSON, NEW, OR_REFUSED, Binding, Case, Step, Suite
from restmeter.suites.placeholders import without_placeholders


def _require_json_object(text: str) -> str:
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(text), dict):
            return text
    raise Problem("is damaged. Generate the suite again.")


def _require_outline(node: Any) -> Any:
    if isinstance(node, dict) or (isinstance(node, list) and len(node) <= 1):
        for inner in node.values() if isinstance(node, dict) else node:
            _require_outline(inner)
    elif not isinstance(node, str) or not set(node.split(" or ")) <= {ANY, *TYPES}:
        raise Problem(
            f"has {shown(node)}, which is no type. Write string, number, boolean, {ANY}, "
            "a mapping of fields or a list of one type."
        )
    return node


def _check_pointer(pointer: str, places: tuple[str, ...]) -> None:
    if not re.fullmatch(rf"/body|/(?:{'|'.join(places)})/.*", pointer, re.DOTALL):
        starts = ", ".join(f"/{place}/" for place in places)
        raise Problem(f"{pointer!r} is no field. Start with one of {starts}.")


# YAML reads an unquoted name such as 2024 as a number.
_Text = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v), Wants("text")]
_Whole = Annotated[int, Wants("a whole number")]
_Values = Annotated[dict[str, Any], Wants("a mapping of names to values", secret=True)]
_Role = Annotated[
    Any,
    satisfies(lambda role: role in (ADMIN, NEW) or (type(role) is int and role >= 1)),
    Wants(f"an account's number, counted from 1, or {ADMIN} or {NEW}"),
]
_Expectation = Annotated[
    str,
    matches(f"[234]XX|[23]XX{OR_REFUSED}"),
    Wants(f"2XX, 3XX, 4XX or `2XX{OR_REFUSED}`"),
]


class _Mapping(Model):
    """The base of these models, which words their messages for YAML."""

    wording = Wording(
        key="`{}`",
        table="{}",
        not_a_table="{key} is {found}, but must be a mapping of `name: value` lines.",
    )

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, node: object) -> object:
        """Drop each known key with nothing after it, so that it counts as left out."""
        if not isinstance(node, dict):
            return node
        return {k: v for k, v in node.items() if v is not None or k not in cls.model_fields}


class _Binding(_Mapping):
    step: _Whole
    source: _Text


class _Step(_Mapping):
    operation: Annotated[_Text, matches(r"[A-Z][A-Z_-]* \S.*"), Wants("text such as GET /pets")]
    base_path: _Text = UNSET
    role: _Role = UNSET
    signs_up: Flag = UNSET
    stays_open: Flag = UNSET
    path: _Values = Field(default_factory=dict)
    query: _Values = UNSET
    header: _Values = Field(default_factory=dict)
    content_type: _Text = UNSET
    body: Any = UNSET
    bind: dict[str, _Binding] = Field(default_factory=dict)
    expect: _Expectation = UNSET
    _step: Step = PrivateAttr()

    @model_validator(mode="after")
    def _fills_real_fields(self, info: ValidationInfo) -> Self:
        for field, binding in self.bind.items():
            _check_pointer(field, PLACES)
            _check_pointer(binding.source, ("body", "header"))
        # A value may be listed under all that its braces hold, as in `name=shelves/*`.
        in_braces = {text[1:-1]: bare_name(text) for text in BRACES.findall(self.operation)}
        for name in [name for name in self.path if in_braces.get(name, name) != name]:
            self.path.setdefault(in_braces[name], self.path.pop(name))
        known = {*self.path, *(split_pointer(f)[-1] for f in self.bind if f.startswith("/path/"))}
        for name in parameter_names(self.operation.partition(" ")[2]):
            if name and name not in known:
                raise Problem(f"{{{name}}} has no value. Give it one under `path`.")
        self._step = self._read((info.context or {})["version"])
        return self

    def _read(self, version: int) -> Step:
        header = {k: v if isinstance(v, str) else json.dumps(v) for k, v in self.header.items()}
        bind = {field: Binding(to.step, to.source) for field, to in self.bind.items()}
        step = replace(Step(**self.given()), header=header, bind=dict(bind))
        if step.expect and step.expect.endswith(OR_REFUSED):
            step = replace(step, expect=step.expect.removesuffix(OR_REFUSED), may_be_refused=True)
        if version == 1:  # it had no placeholders, so each `${` in it is text
            return step
        if isinstance(step.body, dict | list):
            step = replace(step, content_type=step.content_type or JSON)
        return without_placeholders(step)

    def to_step(self, base_path: str = "") -> Step:
        has_own = "base_path" in self.model_fields_set
        return self._step if has_own else replace(self._step, base_path=base_path)


class _Case(_Mapping):
    name: _Text
    steps: Annotated[list[_Step], NOT_EMPTY, Wants("a list of one or more steps", item="step")]

    @model_validator(mode="after")
    def _takes_from_earlier_steps(self) -> Self:
        has_signed_up = False
        for number, step in enumerate(map(_Step.to_step, self.steps), 1):
            for field, taken in step.references():
                if isinstance(taken, Binding) and not 1 <= taken.step < number:
                    raise Problem(
                        f"step {number} takes {field} from step {taken.step}, "
                        "which is no earlier step. They count from 1."
                    )
            if NEW in step.roles() and not has_signed_up:
                raise Problem(
                    f"step {number} has the role {NEW}, but no earlier step has `signs_up: true`."
                )
            has_signed_up = has_signed_up or step.signs_up
        return self


class SuiteFile(_Mapping):
    """The top level of a suite's file. The context has its `version`."""

    restmeter_suite: _Whole
    api: _Text
    seed: _Whole = 0
    base_path: _Text = ""
    answers: dict[str, Annotated[Any, AfterValidator(_require_outline)]] = Field(
        default_factory=dict
    )
    cases: Annotated[list[_Case], Wants("a list of cases", item="case")]
    specification: Annotated[_Text, AfterValidator(_require_json_object)] | None = None

    def to_suite(self) -> Suite:
        cases = tuple(
            Case(case.name, tuple(step.to_step(self.base_path) for step in case.steps))
            for case in self.cases
        )
        return Suite(self.api, self.seed, self.specification, cases, self.answers)
