"""The models that a baseline file is checked against, once it is known to be of this format."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, InstanceOf, model_validator

from restmeter.config.problems import Problem
from restmeter.config.validation import Model, Wants, Wording
from restmeter.formats.shapes import TYPES
from restmeter.gate.behaviour import NO_BODY, TEXT
from restmeter.gate.model import CODE_METRICS


def _only_code_metrics(counts: dict[str, Any]) -> dict[str, Any]:
    if unknown := [metric for metric in counts if metric not in CODE_METRICS]:
        raise Problem(f"has {unknown[0]!r}, but can only have {', '.join(CODE_METRICS)}.")
    return counts


_Text = Annotated[str, Wants("text")]
_Whole = Annotated[InstanceOf[int], Wants("a whole number")]
_Flag = Annotated[InstanceOf[bool], Wants("true or false")]
_Mean = Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False), Wants("a number from 0 up")]
_Ids = Annotated[list[str], Wants("a list of ids")]
_TYPE = "|".join([*TYPES, NO_BODY, TEXT])
_Field = Annotated[
    str,
    Field(pattern=rf"^({_TYPE})( or ({_TYPE}))*(, [a-z]+)*$"),
    Wants("types, such as `number or string, optional`"),
]
_Operations = Annotated[list[str], Wants("a list of operations")]


class _JsonObject(Model):
    """The base of these models.

    Keys that this release does not know are let through, since a later one may add some.
    """

    model_config = ConfigDict(extra="ignore")
    wording = Wording(
        table="at {}",
        not_a_table="{key} is {found}, but must be a JSON object.",
        missing="{key} is missing.",
    )


class _Count(_JsonObject):
    covered: _Whole
    total: _Whole

    @model_validator(mode="after")
    def _is_a_share(self) -> Self:
        if not 0 <= self.covered <= self.total or not self.total:
            raise Problem(f"it cannot have {self.covered} of {self.total}.")
        return self


class _Example(_JsonObject):
    method: _Text
    path: _Text
    operation: _Text | None
    status: _Whole
    response: _Text
    echoed: Annotated[list[Any], Wants("a list")]


class _Fault(_JsonObject):
    algorithm: _Whole
    rules: _Text
    description: _Text
    example: _Example | None


class _Cause(_JsonObject):
    site: _Text | None
    description: _Text
    operations: _Operations
    messages: _Ids
    ruled: _Ids = Field(default_factory=list)


class _Tally(_JsonObject):
    refused: _Mean
    succeeded: _Mean


class _Operation(_JsonObject):
    requests: _Mean
    succeeded: _Flag
    milliseconds: _Whole | None = None
    responses: dict[str, dict[str, _Field]] = Field(default_factory=dict)
    refusals: dict[str, _Tally] = Field(default_factory=dict)
    tested: Annotated[list[str], Wants("a list of items")] = Field(default_factory=list)


class _Finding(_JsonObject):
    kind: _Text
    operation: _Text
    field: _Text


class _Api(_JsonObject):
    title: _Text | None
    covered: _Operations
    missed: _Operations
    code: Annotated[dict[str, _Count], AfterValidator(_only_code_metrics)]
    faults: dict[str, _Fault]
    causes: dict[str, _Cause] = Field(default_factory=dict)
    logged: dict[str, _Cause] = Field(default_factory=dict)
    server_log: _Flag = False
    rules: _Text = ""
    operations: dict[str, _Operation] = Field(default_factory=dict)
    spec_items: _Flag = False
    findings: Annotated[list[_Finding] | None, Wants("a list of findings")] = None


class BaselineFile(_JsonObject):
    """The top level of a baseline file."""

    restmeter_baseline: _Whole
    definitions: _Text
    apis: dict[str, _Api]
