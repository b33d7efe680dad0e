"""The models of `restmeter.toml`. Its steps and signature rules are in `fault_tables`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, PlainValidator, ValidationInfo, create_model

from restmeter.config.fault_tables import FaultRulesTable
from restmeter.config.gate_names import read_change_ids, read_check_names
from restmeter.config.log_choices import read_log_format, read_path_prefixes
from restmeter.config.validation import (
    ONE_OR_MANY,
    UNSET,
    Duration,
    Flag,
    Model,
    Regex,
    Text,
    Wants,
)
from restmeter.config.values import (
    read_definitions,
    read_field_values,
    read_max_values,
    read_path,
    read_regex,
    read_request_budget,
    read_specs,
    read_texts,
)
from restmeter.queries.checks import CHECKS


def _path_or_url(value: object, info: ValidationInfo) -> Path:
    return read_path(value, **(info.context or {}))


def _specs(value: object, info: ValidationInfo) -> tuple[Path, ...]:
    return read_specs(value, **(info.context or {}))


_PathOrUrl = Annotated[Path, PlainValidator(_path_or_url)]
_Texts = Annotated[tuple[str, ...], PlainValidator(read_texts)]
_FieldValues = Annotated[list[Any], PlainValidator(read_field_values)]
_Share = Annotated[float, Field(ge=0, le=1), Wants("a share from 0 to 1, such as 0.8")]
_Severity = Annotated[Literal["error", "warning", "off"], Wants('"error", "warning" or "off"')]
_TEXT_LIST = Wants('a list of texts, such as ["a"]')


class ApiTable(FaultRulesTable):
    """An `[api.NAME]` table. The top of the file takes the same keys, for all APIs."""

    model_config = ConfigDict(extra="forbid")

    spec: Annotated[tuple[Path, ...], PlainValidator(_specs)] = UNSET
    base_path: _Texts = UNSET
    ignore_case: Flag = UNSET
    host: _Texts = UNSET
    path_prefix: Annotated[tuple[str, ...], PlainValidator(read_path_prefixes)] = UNSET
    service: _Texts = UNSET
    log_format: Annotated[str, PlainValidator(read_log_format)] = UNSET
    application_code: _Texts = UNSET
    code_include: _Texts = UNSET
    code_exclude: _Texts = UNSET


class SettingsFile(ApiTable):
    """What every command checks. The context has the file's `folder`, and the `remotes`."""

    apis: _PathOrUrl = UNSET
    budget: Duration = UNSET
    max_requests: Annotated[Any, PlainValidator(read_request_budget)] = UNSET
    definitions: Annotated[str, PlainValidator(read_definitions)] = UNSET
    api: Annotated[dict[str, ApiTable], Wants("a table such as [api.petstore]")] = UNSET
    # Each of these is checked only by the commands that use it.
    signatures: Any = UNSET
    anonymize: Any = UNSET
    check: Any = UNSET
    gate: Any = UNSET
    generate: Any = UNSET
    jobs: Any = UNSET
    scenarios: Any = UNSET


class AnonymizeTable(Model):
    """The `[anonymize]` table: what to hide beside the built-in rules, and what to keep."""

    names: Annotated[list[Text], _TEXT_LIST] = UNSET
    patterns: Annotated[list[Annotated[Text, AfterValidator(read_regex)]], _TEXT_LIST] = UNSET
    keep: Annotated[list[Text], _TEXT_LIST] = UNSET


_severity_fields: dict[str, Any] = dict.fromkeys(CHECKS, (_Severity, UNSET))
_Severities: Any = create_model("Severities", __base__=Model, **_severity_fields)


class CheckTable(Model):
    """The `[check]` table: the audit's bounds, and how severe each check is."""

    min_requests_per_minute: Annotated[float, Field(ge=0), Wants("a number from 0 up")] = UNSET
    min_span_share: _Share = UNSET
    min_sample_share: _Share = UNSET
    max_unmatched_share: _Share = UNSET
    max_unanswered_share: _Share = UNSET
    max_unauthorized_share: _Share = UNSET
    max_unsure_share: _Share = UNSET
    max_load_difference: _Share = UNSET
    max_clock_offset: Duration = UNSET
    grace: Duration = UNSET
    severity: _Severities = UNSET


class GateTable(Model):
    """The `[gate]` table: the checks to leave out, the changes to accept, and a bound on time."""

    skip: Annotated[tuple[str, ...], PlainValidator(read_check_names)] = UNSET
    accept: Annotated[tuple[str, ...], PlainValidator(read_change_ids)] = UNSET
    max_slowdown: Duration = UNSET


class GenerateTable(Model):
    """The `[generate]` table: the size of a suite, what it leaves out, and values for fields."""

    max_tests: Annotated[int, Field(ge=1), Wants("a whole number above 0")] = UNSET
    exclude: _Texts = UNSET
    max_values: Annotated[int, PlainValidator(read_max_values)] = UNSET
    values: Annotated[dict[str, _FieldValues], Wants(secret=True)] = UNSET
    patterns: dict[str, Regex] = UNSET


class ScenariosTable(Model):
    """The `[scenarios]` table: what tells users apart, and what pause ends a sequence."""

    identity: Annotated[
        list[str], ONE_OR_MANY, Wants('text such as "header:X-User", or a list of such texts')
    ] = UNSET
    gap: Duration = UNSET


COMMAND_TABLES: dict[str, type[Model]] = {
    "anonymize": AnonymizeTable,
    "check": CheckTable,
    "gate": GateTable,
    "generate": GenerateTable,
    "scenarios": ScenariosTable,
}
