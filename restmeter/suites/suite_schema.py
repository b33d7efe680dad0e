"""The models that a suite's file is checked against, once it is known to be of this version."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from restmeter.config.problems import Problem
from restmeter.config.validation import NOT_EMPTY, UNSET, Model, Wants, Wording, matches
from restmeter.openapi.templates import BRACES, bare_name, parameter_names
from restmeter.suites.fields import PLACES, split_pointer
from restmeter.suites.model import Binding, Case, Step, Suite


def _require_json_object(text: str) -> str:
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(text), dict):
            return text
    raise Problem("is damaged. Generate the suite again.")


def _check_pointer(pointer: str, places: tuple[str, ...]) -> None:
    if not re.fullmatch(rf"/body|/(?:{'|'.join(places)})/.*", pointer, re.DOTALL):
        starts = ", ".join(f"/{place}/" for place in places)
        raise Problem(f"{pointer!r} is no field. Start with one of {starts}.")


# YAML reads an unquoted name such as 2024 as a number.
_Text = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v), Wants("text")]
_Whole = Annotated[int, Wants("a whole number")]
_Values = Annotated[dict[str, Any], Wants("a mapping of names to values", secret=True)]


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
    role: Annotated[int, Field(ge=1), Wants("an account's number, counted from 1")] = UNSET
    path: _Values = Field(default_factory=dict)
    query: _Values = UNSET
    header: _Values = Field(default_factory=dict)
    content_type: _Text = UNSET
    body: Any = UNSET
    bind: dict[str, _Binding] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _fills_real_fields(self) -> Self:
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
        return self

    def to_step(self) -> Step:
        header = {k: v if isinstance(v, str) else json.dumps(v) for k, v in self.header.items()}
        bind = {field: Binding(to.step, to.source) for field, to in self.bind.items()}
        return replace(Step(**self.given()), header=header, bind=bind)


class _Case(_Mapping):
    name: _Text
    steps: Annotated[list[_Step], NOT_EMPTY, Wants("a list of one or more steps", item="step")]

    @model_validator(mode="after")
    def _binds_to_earlier_steps(self) -> Self:
        for number, step in enumerate(self.steps, 1):
            for field, binding in step.bind.items():
                if not 1 <= binding.step < number:
                    raise Problem(
                        f"step {number} takes {field} from step {binding.step}, "
                        "which is no earlier step. They count from 1."
                    )
        return self


class SuiteFile(_Mapping):
    """The top level of a suite's file."""

    restmeter_suite: _Whole
    api: _Text
    seed: _Whole = 0
    cases: Annotated[list[_Case], Wants("a list of cases", item="case")]
    specification: Annotated[_Text, AfterValidator(_require_json_object)] | None = None

    def to_suite(self) -> Suite:
        cases = (Case(case.name, tuple(map(_Step.to_step, case.steps))) for case in self.cases)
        return Suite(self.api, self.seed, self.specification, tuple(cases))
