"""Finds the fields that successful responses lost, or whose type changed."""

import re
from collections import defaultdict
from collections.abc import Iterator

from restmeter.formats.shapes import OTHER_KEYS, Shape
from restmeter.gate.behaviour import NO_BODY, ROOT, TEXT, Behaviour, Fields
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.message_fields import MessageFields, fields_of_method
from restmeter.gate.observing import Observation
from restmeter.gate.response_shapes import ResponseShapes, merged_fields

_LAST_STEP = re.compile(r"(\$(?:\[\]|\.(?:\\.|[^.\[\\])*)*?)(\[\]|\.(?:\\.|[^.\[\\])*)", re.DOTALL)


def compare_fields(old: Behaviour, seen: Observation) -> Outcome:
    """Compare each operation's responses of a status with the baseline's of that status."""
    changes: dict[tuple[str, str], Change] = {}
    compared, bodies = 0, seen.bodies
    is_alike = seen.behaviour.has_traffic_like(old)
    for name, was, current in seen.behaviour.paired_with(old):
        shapes = bodies.shapes.get(name, {})
        declared = fields_of_method(
            seen.document, name, is_alike and was.requests == current.requests
        )
        for status, fields in sorted(was.responses.items()):
            # An operation's only status may have been replaced, as 200 by 201.
            is_replaced = len(shapes) == len(was.responses) == 1
            if (now := next(iter(shapes)) if is_replaced else status) not in shapes:
                continue
            if now == "204" and ROOT in fields and "array" in fields[ROOT].types:
                continue  # as some APIs answer for an empty list
            compared += 1
            for title, path, problem in breaches(fields, shapes[now], name, bodies, declared):
                message = f"{name} answers {now}, but {problem}."
                change = Change(title, name, path, message, bodies.examples[name, now], problem)
                changes.setdefault((name, path), change)
    if old.has_bodies and bodies.has_unread and not bodies.has_content:
        message = "Not measured, unlike in the baseline: the runs have no whole response body."
        return Outcome([], f"{message} Record and ingest them with their bodies.", is_blind=True)
    if not old.has_bodies:
        return Outcome([], "Not judged, since the baseline has no response body.")
    message = f"None is lost or of another type. Kinds of response compared: {compared}."
    return Outcome(list(changes.values()), message)


def breaches(
    fields: Fields,
    shape: Shape,
    operation: str,
    bodies: ResponseShapes,
    declared: MessageFields | None = None,
) -> Iterator[tuple[str, str, str]]:
    """A title, a path and what is wrong there, for each field that no response keeps to.

    Nothing is said of what lies inside such a field, a null or an empty list.
    `declared` are the fields of a gRPC method's answer.
    """
    steps: dict[str, list[str]] = defaultdict(list)
    for path in sorted(fields):
        if found := _LAST_STEP.fullmatch(path):
            steps[found[1]].append(found[2])

    def visit(path: str, name: str, here: Shape) -> Iterator[tuple[str, str, str]]:
        was, types = fields[path].types, here.known_types
        if was and types and was.isdisjoint(types):
            may_echo = fields[path].is_sent and not fields[path].is_converted
            is_echo = may_echo and types <= bodies.sent_types(operation, name)
            if not is_echo and not (path == ROOT and was <= {NO_BODY, TEXT}):
                now, before = (" or ".join(sorted(each)) for each in (types, was))
                now = {NO_BODY: "empty", TEXT: "undecodable" if declared else TEXT}.get(now, now)
                yield "changed type", path, f"{path_in_words(path)} is now {now}, and was {before}"
            return
        keys, lost = {step: re.sub(r"\\(.)", r"\1", step[1:]) for step in steps[path]}, []
        for step, key in keys.items():
            field = fields[path + step]
            if step == "[]":
                yield from visit(path + step, name, here.items or Shape())
            elif key == OTHER_KEYS:
                yield from visit(path + step, name, merged_fields(here))
            elif key in here.fields:
                yield from visit(path + step, key, here.fields[key])
            elif declared and declared.lacks(path + step):
                said = f"{path_in_words(path + step)} is no longer in the specification"
                yield "lost field", path + step, said
            elif declared and declared.may_be_zero(path + step, here.types["object"]):
                continue
            elif not field.is_optional and not (
                field.is_sent and bodies.is_left_out(operation, key)
            ):
                lost.append(path + step)
        before_by_key = {key: fields[path + step].types for step, key in keys.items()}
        # Several texts are likelier an address or a name than a map, which mostly holds counts.
        are_texts = len(keys) > 1 and set(before_by_key.values()) == {frozenset({"string"})}
        may_be_map = OTHER_KEYS in here.fields or not (path == ROOT or are_texts or declared)
        is_map = may_be_map and here.may_be_map(before_by_key)
        if "object" in types and not here.is_full and not is_map:
            gone = "is missing, or always zero" if declared else "is missing"
            yield from (("lost field", each, f"{path_in_words(each)} {gone}") for each in lost)

    return visit(ROOT, "", shape) if ROOT in fields else iter(())


def path_in_words(path: str) -> str:
    """A field's path as a message gives it."""
    return path.removeprefix(ROOT).removeprefix(".") or "the body"
