"""How a suite's file writes what is filled in at replay: `${step1/body/id}` inside a text.

A `${` that the traffic held is written `$${`, so that logged text stays text.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from restmeter.config.problems import Problem
from restmeter.suites.fields import PLACES, request_fields, with_values, without_fields
from restmeter.suites.model import (
    ACCOUNT_FACTS,
    ADMIN,
    LOCATION_ID,
    NEW,
    SENT,
    AccountFact,
    Binding,
    Reference,
    Step,
    Text,
    Unique,
)

_DOLLARS = re.compile(r"(\$+)\{")
_SOURCE = rf"/body(?:/.*)?|/header/.+|{LOCATION_ID}|{SENT}/(?:{'|'.join(PLACES)})(?:/.*)?"
_BINDING = re.compile(rf"step([0-9]{{1,4}})({_SOURCE})", re.DOTALL)
_FACT = re.compile(rf"(?:role([1-9][0-9]{{0,3}})|({ADMIN}|{NEW}))/({'|'.join(ACCOUNT_FACTS)})")
_UNIQUE = re.compile(r"unique(?::(uuid|number|[aA9]{1,64}))?")


def with_placeholders(step: Step) -> Step:
    """The step with its bindings written into its fields."""
    texts = {
        pointer: _escaped(value)
        for pointer, value in request_fields(step).items()
        if isinstance(value, str) and "${" in value
    }
    texts |= {pointer: spell(bound) for pointer, bound in step.bind.items()}
    return with_values(replace(step, bind={}), texts)


def spell(bound: Reference | Text) -> str:
    """A reference, or a text with some, as the file has it."""
    if isinstance(bound, Text):
        text = ""
        for part in bound.parts:
            if isinstance(part, str):
                text += _escaped(part)
            else:  # a dollar before a placeholder is doubled too
                text += "$" * (len(text) - len(text.rstrip("$"))) + spell(part)
        return text
    if isinstance(bound, Binding):
        name = f"step{bound.step}" + bound.source.replace("%", "%25").replace("}", "%7D")
    elif isinstance(bound, AccountFact):
        name = f"{'role' * isinstance(bound.role, int)}{bound.role}/{bound.name}"
    else:
        name = "unique" + (bound.form and f":{bound.form}")
    return f"${{{name}}}"


def without_placeholders(step: Step) -> Step:
    """Undo `with_placeholders`. Raises Problem for one that means nothing."""
    literal: dict[str, Any] = {}
    bind: dict[str, Reference | Text] = {}
    for pointer, value in request_fields(step).items():
        if isinstance(value, str) and "${" in value:
            parts = tuple(part for part in _parts(value, pointer) if part != "")
            if all(isinstance(part, str) for part in parts):
                literal[pointer] = "".join(map(str, parts))
            else:
                alone = parts[0] if len(parts) == 1 else None
                bind[pointer] = Text(parts) if alone is None or isinstance(alone, str) else alone
    plain = without_fields(with_values(step, literal), bind) if literal or bind else step
    return replace(plain, bind=bind | step.bind)


def _escaped(text: str) -> str:
    return _DOLLARS.sub(r"\1\1{", text)


def _parts(text: str, pointer: str) -> Iterator[str | Reference]:
    before, at = "", 0
    while found := _DOLLARS.search(text, at):
        before += text[at : found.start()] + "$" * (len(found[1]) // 2)
        if len(found[1]) % 2 == 0:
            before, at = before + "{", found.end()
            continue
        name, closed, _ = text[found.end() :].partition("}")
        yield before
        yield _reference(name if closed else "", pointer)
        before, at = "", found.end() + len(name) + 1
    yield before + text[at:]


def _reference(name: str, pointer: str) -> Reference:
    if found := _BINDING.fullmatch(name):
        return Binding(int(found[1]), unquote(found[2]))
    if found := _FACT.fullmatch(name):
        return AccountFact(found[2] or int(found[1]), found[3])
    if found := _UNIQUE.fullmatch(name):
        return Unique(found[1] or "")
    raise Problem(
        f"{pointer} has a ${{…}} that means nothing. Write one such as ${{step1/body/id}}, "
        "${role1/id} or ${unique}, or $${ for the characters themselves."
    )
