"""The models of what users say about faults: preprocessing steps and `[[signatures]]` rules.

They only check. The rules are stored as they were written, and `faults/` carries them out.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, PlainValidator, model_validator

from restmeter.config.problems import Problem, shown
from restmeter.config.validation import (
    NOT_EMPTY,
    ONE_OR_MANY,
    UNSET,
    Model,
    Regex,
    Text,
    Wants,
    Wording,
    matches,
    satisfies,
)
from restmeter.config.values import read_regex, read_threshold

MASKS = ("uuids", "timestamps", "numbers")


def _only_names(fields: list[object]) -> list[object]:
    if not fields or not all(isinstance(field, str) for field in fields):
        raise Problem(f"needs names in quotes, not {shown(fields)}.")
    return fields


def _only_known_masks(masks: list[object]) -> list[object]:
    if unknown := [mask for mask in masks if mask not in MASKS]:
        raise Problem(f"does not know {shown(unknown[0])}, only {', '.join(MASKS)}.")
    return masks


def _no_settings(settings: object) -> None:
    if settings not in (None, True, {}):
        raise Problem("takes no settings.")


_AnyText = Annotated[str, Wants("text")]


class _StepSettings(Model):
    wording = Wording(
        wrong="it needs {wanted} for {key}, which is {found}.",
        missing="it needs a value for {key}.",
        unknown="it has no setting {key!r}. {suggestion}",
    )


class _Between(_StepSettings):
    start: Text
    end: Text


class _JsonFields(_StepSettings):
    fields: Annotated[list[Any], AfterValidator(_only_names), Wants("a list")]
    separator: _AnyText = UNSET
    min_length: Annotated[int, Wants("a whole number")] = UNSET


class _Replace(_StepSettings):
    text: _AnyText = UNSET
    pattern: Regex = UNSET
    replacement: _AnyText = Field(UNSET, alias="with")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.text) == bool(self.pattern):
            raise Problem("it needs either text or pattern.")
        return self


class PreprocessingStep(Model):
    """One step, written as its name or as a table whose only key is its name."""

    wording = Wording(
        wrong="{key} needs {wanted}, but is {found}.",
        not_a_table="{key} needs a table of settings, but is {found}.",
        unknown="unknown step {key!r}. {suggestion}",
    )

    between: Annotated[
        _Between, Wants(example='{ between = { start = "<body>", end = "</body>" } }')
    ] = UNSET
    drop_prefix: Annotated[str, Wants("text", example='{ drop_prefix = "Error: " }')] = UNSET
    first_line: Annotated[Any, AfterValidator(_no_settings), Wants(example='"first_line"')] = UNSET
    json_fields: Annotated[
        _JsonFields, Wants(example='{ json_fields = { fields = ["title", "detail"] } }')
    ] = UNSET
    mask: Annotated[
        list[Any],
        ONE_OR_MANY,
        AfterValidator(_only_known_masks),
        Wants(example='{ mask = ["uuids", "timestamps", "numbers"] }'),
    ] = UNSET
    replace: Annotated[
        _Replace, Wants(example='{ replace = { pattern = "[0-9]+", with = " " } }')
    ] = UNSET

    @model_validator(mode="before")
    @classmethod
    def _as_table_of_one(cls, step: object) -> object:
        if isinstance(step, str):
            return {step: None}
        if not isinstance(step, dict) or len(step) != 1:
            found = f"a table with {len(step)} keys" if isinstance(step, dict) else shown(step)
            raise Problem(f"a step is a name, or one name with its settings, not {found}.")
        return step


class FaultRulesTable(Model):
    """The keys that say how 5XX bodies are grouped. A manifest may have others beside them."""

    model_config = ConfigDict(extra="ignore")

    similarity_threshold: Annotated[float, PlainValidator(read_threshold)] | None = None
    preprocessing: Annotated[
        list[PreprocessingStep] | None,
        Wants('a list of steps. Write a list even for one, as in ["first_line"]', item="step"),
    ] = None


def _check_signature(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{12}", text):
        raise Problem(f"is {text!r}, which is not a signature. Copy one from `restmeter faults`.")
    return text


class _SignatureRule(Model):
    """One `[[signatures]]` table: which faults it takes, and what is done with them."""

    api: Text = UNSET
    signature: Annotated[
        list[Annotated[str, AfterValidator(_check_signature)]],
        ONE_OR_MANY,
        NOT_EMPTY,
        Wants("a signature in quotes, or a list of them"),
    ] = UNSET
    match: Annotated[Text, AfterValidator(read_regex)] = UNSET
    operation: Annotated[
        list[Annotated[str, matches("(?s)[A-Z-]+ /.*")]],
        ONE_OR_MANY,
        NOT_EMPTY,
        Wants('an operation such as "GET /pets/{id}", or a list of them'),
    ] = UNSET
    merge: Text = UNSET
    split: Annotated[
        Literal["operation", "frame", "status"], Wants('"operation", "frame" or "status"')
    ] = UNSET
    ignore: Annotated[bool, satisfies(bool), Wants("true, or left out")] = UNSET

    @model_validator(mode="after")
    def _has_one_action_and_a_condition(self) -> Self:
        keys = self.model_fields_set
        if len(keys & {"merge", "split", "ignore"}) != 1:
            raise Problem("it needs exactly one of merge, split and ignore.")
        if not keys & {"split", "signature", "match", "operation"}:
            raise Problem(
                "it would take every fault. Say which, with signature, match or operation."
            )
        return self


class SignatureRules(Model):
    """The `[[signatures]]` tables of a settings file, in order."""

    signatures: Annotated[
        list[_SignatureRule],
        Wants(
            "a list of tables",
            item="rule",
            example='[[signatures]]\nmatch = "SocketTimeout"\nmerge = "timeouts"',
        ),
    ]
