"""Follows a name that a gRPC call makes unique into the later calls that sent the same name."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import field_name, request_fields
from restmeter.suites.model import SENT, Binding, Step, Steps, Text, Unique
from restmeter.suites.scenarios.naming import guess_meaning
from restmeter.suites.scenarios.values import pieces_among


def with_renames_followed(steps: Steps, schema_of: Callable[[Step, str], dict[str, Any]]) -> Steps:
    """The steps with each recorded value bound that an earlier one of them no longer sends."""
    renamed: dict[Any, Binding] = {}  # by the recorded value
    followed = list(steps)
    for number, step in enumerate(steps, 1):
        if not isinstance(step.operation, MethodName):
            continue
        sent = {f: v for f, v in request_fields(step).items() if type(v) in (str, int)}
        bind = dict(step.bind)
        for field in (field for field in sent if renamed and field not in step.bind):
            to, schema = renamed.get(sent[field]), schema_of(step, field)
            if to and "enum" not in schema and _may_be_same(steps[to.step - 1], to, step, field):
                bind[field] = to
            elif schema.get("format") != "byte" and (text := _within(str(sent[field]), renamed)):
                bind[field] = text
        followed[number - 1] = replace(step, bind=bind)
        for field, taken in step.references():
            if isinstance(taken, Unique) and field in sent and field.startswith("/body/"):
                renamed[sent[field]] = Binding(number, SENT + field)
    return tuple(followed)


def _may_be_same(maker: Step, to: Binding, step: Step, field: str) -> bool:
    """Equal values prove little if they are numbers, or if the maker keeps one in that field."""
    source, value = to.source.removeprefix(SENT), request_fields(step)[field]
    if str(value).isdecimal():
        given, wanted = guess_meaning(maker.operation, source), guess_meaning(step.operation, field)
        return bool(given.things & wanted.things)
    kept = (f for f, v in request_fields(maker).items() if v == value and f not in maker.bind)
    return field not in kept or field_name(field) == field_name(source)


def _within(text: str, renamed: dict[Any, Binding]) -> Text | None:
    """A text such as `jobs/etl-1` with the first renamed piece bound, unless it is a mere word."""
    for (start, end), _ in pieces_among(text, renamed):
        piece = text[start:end]
        if not piece.isalpha() and not piece.isdecimal():
            return Text(tuple(filter(None, (text[:start], renamed[piece], text[end:]))))
    return None
