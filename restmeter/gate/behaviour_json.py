"""An API's behaviour as a baseline file holds it."""

from typing import Any

from restmeter.gate.behaviour import Behaviour, Field, Finding, OperationBehaviour, Tally

_ONLY_NULL = "null"
_FLAGS = ("optional", "sent", "converted")  # in the order of Field


def behaviour_to_json(behaviour: Behaviour) -> dict[str, Any]:
    """The keys for an API's entry. What never succeeded and was never refused is left out."""
    operations = {
        name: _operation_to_json(operation)
        for name, operation in behaviour.operations.items()
        if operation.is_worth_saving
    }
    findings = behaviour.findings
    return {
        "operations": operations,
        "spec_items": behaviour.has_spec_items,
        "findings": None if findings is None else [each._asdict() for each in sorted(findings)],
    }


def behaviour_from_json(api: dict[str, Any]) -> Behaviour | None:
    """The behaviour in an API's checked entry. None if it has none, as in format 1."""
    if "operations" not in api:
        return None
    findings = api.get("findings")
    if findings is not None:
        findings = {Finding(each["kind"], each["operation"], each["field"]) for each in findings}
    operations = {name: _operation_from_json(each) for name, each in api["operations"].items()}
    return Behaviour(operations, findings, api.get("spec_items", False))


def _operation_to_json(operation: OperationBehaviour) -> dict[str, Any]:
    parts = {
        "responses": {
            status: {path: _field_to_text(field) for path, field in fields.items()}
            for status, fields in operation.responses.items()
        },
        "refusals": {
            caller: {"refused": _plain(tally.refused), "succeeded": _plain(tally.succeeded)}
            for caller, tally in operation.callers.items()
            if tally.refused
        },
        "tested": sorted(operation.tested),
    }
    return {key: part for key, part in parts.items() if part} | {
        "requests": _plain(operation.requests),
        "succeeded": operation.succeeded,
        "milliseconds": operation.milliseconds,
    }


def _operation_from_json(entry: dict[str, Any]) -> OperationBehaviour:
    responses = {
        status: {path: _field_from_text(text) for path, text in fields.items()}
        for status, fields in entry.get("responses", {}).items()
    }
    callers = {
        caller: Tally(tally["refused"], tally["succeeded"])
        for caller, tally in entry.get("refusals", {}).items()
    }
    counts = entry["requests"], entry["succeeded"]
    return OperationBehaviour(
        *counts, responses, callers, entry.get("milliseconds"), set(entry.get("tested", ()))
    )


def _field_to_text(field: Field) -> str:
    """Such as `number or string, optional, sent`."""
    types = " or ".join(sorted(field.types)) or _ONLY_NULL
    flags = (flag for flag, is_set in zip(_FLAGS, field[1:], strict=True) if is_set)
    return ", ".join([types, *flags])


def _field_from_text(text: str) -> Field:
    types, *flags = text.split(", ")
    return Field(frozenset(types.split(" or ")) - {_ONLY_NULL}, *(f in flags for f in _FLAGS))


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number
