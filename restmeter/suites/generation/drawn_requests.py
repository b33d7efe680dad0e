"""Makes a request for an operation that had no passing one, from its schemas."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from restmeter.errors import warn
from restmeter.openapi.schemas import Node, as_list
from restmeter.protos.method_names import MethodName
from restmeter.proxy_addons.redaction.text import MASK
from restmeter.suites.fields import request_fields
from restmeter.suites.generation import schema_values
from restmeter.suites.generation.inputs import OperationInputs, narrow_to_plausible
from restmeter.suites.generation.lessons import Lessons
from restmeter.suites.generation.method_inputs import with_one_of_each
from restmeter.suites.generation.pools import ABSENT, Pools
from restmeter.suites.model import ADMIN, Role, Step
from restmeter.suites.scenarios.naming import collection_of, segments_of
from restmeter.suites.targets import Targets
from restmeter.suites.wire import can_be_sent

_DRAWS = 5


class DrawnRequests:
    """The least request that fits each operation's schemas, drawn once for one `generate`."""

    def __init__(
        self, inputs: Mapping[str, OperationInputs], targets: Targets, lessons: Lessons, seed: int
    ) -> None:
        self._inputs, self._targets, self._lessons, self._seed = inputs, targets, lessons, seed
        self._drawn: dict[str, Step | None] = {}

    def request(self, operation: str) -> Step | None:
        """None if nothing that can be sent fits."""
        if operation not in self._drawn:
            sendable = (step for step in self._draw(operation) if can_be_sent(step, self._targets))
            self._drawn[operation] = step = next(sendable, None)
            if not step:
                warn("%s: found no input that fits its schema. Record a request.", operation)
        return self._drawn[operation]

    def listed_values(self, step: Step) -> Pools:
        """The values that the specification singles out: enums, booleans and a number's bounds."""
        inputs, own, pools = self._inputs[step.operation], request_fields(step, lists=False), {}
        for field in inputs.fields():
            # A field within an absent object would need its required neighbours too.
            holder = field.rpartition("/")[0]
            has_holder = holder in ("/query", "/header") or any(f.startswith(holder) for f in own)
            if has_holder and (values := _listed_values(inputs.schema_at(field))):
                first = own.get(field, ABSENT)
                if isinstance(step.operation, MethodName):  # the first is as good as none
                    values = [ABSENT, *values[1:]] if values != [True, False] else [ABSENT, True]
                pools[field] = [first, *(value for value in values if value != first)]
        return pools

    def _draw(self, operation: str) -> Iterator[Step]:
        inputs, lessons = self._inputs[operation], self._lessons
        declared = self._targets.operation(operation).base_paths or ("",)
        used = [base for base, _ in lessons.base_paths.most_common()]
        base = next((base for base in used if base in declared), (*used, *declared)[0])
        base = "" if isinstance(operation, MethodName) else base
        role: Role | None = 1 if inputs.secured or lessons.wants_credentials else None
        # An administrator only reads, since nothing shows what an unseen write of theirs would do.
        if operation.startswith("GET ") and "admin" in segments_of(operation) and lessons.has_admin:
            role = ADMIN
        blank = Step(operation, base, role, content_type=inputs.content_type)
        blank = replace(blank, expect="2XX", may_be_refused=True)
        places = {
            place: _least(schema, is_body=place == "body" and not isinstance(operation, MethodName))
            for place, schema in inputs.schema["properties"].items()
        }
        schema = narrow_to_plausible(inputs.schema | {"properties": places}, MASK)
        borrowed = self._body_of_sibling(operation)
        for attempt in (_with_whole_patterns(schema), schema):
            for request in schema_values.draw_lazily(attempt, _DRAWS, self._seed):
                if all(value != "" for value in request.get("path", {}).values()):
                    step = replace(blank, **request | borrowed)
                    if isinstance(operation, MethodName):
                        step = lessons.shared.filled_in(step, inputs)
                    step = with_one_of_each(step, self._targets)
                    yield self._targets.with_conditions(step, overwrite=True)

    def _body_of_sibling(self, operation: str) -> dict[str, Any]:
        """A body that passed in another write to the same collection, if it fits this one."""
        schema = self._inputs[operation].schema_at("/body")
        if isinstance(operation, MethodName):  # each has a message of its own
            return {}
        for other, lesson in self._lessons.by_operation.items():
            if collection_of(other).segments == collection_of(operation).segments:
                for step in (recipe[-1] for recipe in lesson.recipes):
                    body = step.body if isinstance(step.body, dict) else {}
                    known = schema.get("properties") or body
                    if schema.get("type") == "object" and not operation.startswith("DELETE "):
                        body = {name: value for name, value in body.items() if name in known}
                        if body and body.keys() >= set(schema.get("required", ())):
                            return {"body": body}
        return {}


def _least(schema: Node, *, is_body: bool = False) -> Node:
    """A schema without its optional fields. A body that requires none keeps its first."""
    if schema.get("type") == "array":
        return schema | {"items": _least(schema.get("items", {}))}
    if "properties" not in schema:
        return schema
    names = schema.get("required") or list(schema["properties"])[:is_body]
    properties = {name: _least(schema["properties"][name]) for name in names}
    return schema | {"properties": properties, "required": names}


def _with_whole_patterns(schema: Any) -> Any:
    """A pattern need match only a part of a text, and the rest would be drawn as noise."""
    if not isinstance(schema, dict):
        return schema
    whole = {key: _with_whole_patterns(inner) for key, inner in schema.items()}
    if isinstance(pattern := schema.get("pattern"), str) and not re.match(r"\(\?[a-z]+\)", pattern):
        whole["pattern"] = rf"\A(?:{pattern})\Z"
    return whole


def _listed_values(schema: Node) -> list[Any]:
    if schema.get("type") == "boolean" and "enum" not in schema:
        return [True, False]
    if schema.get("type") == "integer" and {"minimum", "maximum"} <= schema.keys():
        return [schema["minimum"], schema["maximum"]] if abs(schema["maximum"]) < 10**6 else []
    return as_list(schema.get("enum"))
