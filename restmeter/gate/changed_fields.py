"""Finds the fields that successful responses lost, or whose type changed."""

import re
from collections import defaultdict
from collections.abc import Iterator

from restmeter.formats.shapes import OTHER_KEYS, Shape
from restmeter.gate.behaviour import Behaviour, Fields
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.observing import Observation
from restmeter.gate.response_shapes import NO_BODY, ROOT, TEXT, ResponseShapes, merged_fields

_LAST_STEP = re.compile(r"(\$(?:\[\]|\.(?:\\.|[^.\[\\])*)*?)(\[\]|\.(?:\\.|[^.\[\\])*)", re.DOTALL)


def compare_fields(old: Behaviour, seen: Observation) -> Outcome:
    """Compare each operation's responses of a status with the baseline's of that status."""
    changes: dict[tuple[str, str], Change] = {}
    compared, bodies = 0, seen.bodies
    for name, was, _ in seen.behaviour.paired_with(old):
        shapes = bodies.shapes.get(name, {})
        for status, fields in sorted(was.responses.items()):
            # An operation's only status may have been replaced, as 200 by 201.
            is_replaced = len(shapes) == len(was.responses) == 1
            if (now := next(iter(shapes)) if is_replaced else status) not in shapes:
                continue
            compared += 1
            for title, path, problem in breaches(fields, shapes[now], name, bodies):
                message = f"{name} answers {now}, but {problem}."
                change = Change(title, name, path, message, bodies.examples[name, now])
                changes.setdefault((name, path), change)
    had_content = any(
        fields[ROOT].types - {NO_BODY}
        for operation in old.operations.values()
        for fields in operation.responses.values()
        if ROOT in fields
    )
    if had_content and bodies.has_unread and not bodies.has_content:
        message = "Not measured, unlike in the baseline: the runs have no whole response body."
        return Outcome([], f"{message} Record and ingest them with their bodies.", is_blind=True)
    if not had_content:
        return Outcome([], "Not judged, since the baseline has no response body.")
    message = f"None is lost or of another type. Kinds of response compared: {compared}."
    return Outcome(list(changes.values()), message)


def breaches(
    fields: Fields, shape: Shape, operation: str, bodies: ResponseShapes
) -> Iterator[tuple[str, str, str]]:
    """A title, a path and what is wrong there, for each field that no response keeps to.

    Nothing is said of what lies inside such a field, a null or an empty list.
    """
    steps: dict[str, list[str]] = defaultdict(list)
    for path in sorted(fields):
        if found := _LAST_STEP.fullmatch(path):
            steps[found[1]].append(found[2])

    def visit(path: str, name: str, here: Shape) -> Iterator[tuple[str, str, str]]:
        was, types = fields[path].types, here.known_types
        if was and types and was.isdisjoint(types):
            is_echo = fields[path].is_sent and types <= bodies.sent_types(operation, name)
            if not is_echo and not (path == ROOT and was <= {NO_BODY, TEXT}):
                now, before = (" or ".join(sorted(each)) for each in (types, was))
                now = "empty" if now == NO_BODY else now
                yield "changed type", path, f"{shown(path)} is now {now}, and was {before}"
            return
        has_other_keys = _has_other_keys(here, [fields[path + s].types for s in steps[path]], path)
        lost = []
        for step in steps[path]:
            key, field = re.sub(r"\\(.)", r"\1", step[1:]), fields[path + step]
            if step == "[]":
                yield from visit(path + step, name, here.items or Shape())
            elif key == OTHER_KEYS:
                yield from visit(path + step, name, merged_fields(here))
            elif key in here.fields:
                has_other_keys = False
                yield from visit(path + step, key, here.fields[key])
            elif not field.is_optional and not (
                field.is_sent and bodies.is_left_out(operation, key)
            ):
                lost.append(path + step)
        if "object" in types and not here.is_full and not has_other_keys:
            yield from (("lost field", each, f"{shown(each)} is missing") for each in lost)

    return visit(ROOT, "", shape) if ROOT in fields else iter(())


def shown(path: str) -> str:
    """A field's path as a message gives it."""
    return path.removeprefix(ROOT).removeprefix(".") or "the body"


def _has_other_keys(here: Shape, types_before: list[frozenset[str]], path: str) -> bool:
    """Whether this may be a map after all, whose keys the baseline took for fields."""
    types = {*types_before, *(inner.known_types for inner in here.fields.values())}
    is_several = len(types_before) > 1 and path != ROOT
    return bool(here.fields) and len(types) == 1 and (is_several or OTHER_KEYS in here.fields)
