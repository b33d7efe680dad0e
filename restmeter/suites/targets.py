"""Goes between a request's target and a step's fields, by its operation's route and conditions."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from restmeter.openapi import Operation, Specification
from restmeter.openapi.conditions import Condition, Weight, key_fields
from restmeter.openapi.doubts import indistinguishable
from restmeter.openapi.extents import ONE
from restmeter.openapi.grpc_part import messages_in
from restmeter.openapi.path_items import ANY_METHOD
from restmeter.openapi.routes import UNNAMED, Hole, Route
from restmeter.openapi.sent_parameters import path_values
from restmeter.protos.method_names import MethodName
from restmeter.suites.model import Step

if TYPE_CHECKING:
    from restmeter.protos.messages import Messages


class Targets:
    """The operations of one specification, as the steps of a suite name them."""

    def __init__(self, specification: Specification | None = None) -> None:
        operations = specification.operations if specification else ()
        self._by_name = {operation.name: operation for operation in operations}
        self._matrix_names = {name.encode() for op in operations for name in op.matrix_names}
        self._told_by_label = {operation.name for operation, _ in indistinguishable(operations)}
        self._methods = {op.name: MethodName(op.name) for op in operations if op.rpc}
        self._document = specification.document if specification and self._methods else None

    @classmethod
    def of_document(cls, document: str | None) -> Self:
        return cls(Specification.from_document(document, "") if document else None)

    @cached_property
    def messages(self) -> "Messages | None":
        """Those of the specification's gRPC methods, if it has any."""
        return messages_in(self._document)

    def step_name(self, name: str) -> str:
        """An operation's name as a step has it, which is a MethodName if it is a gRPC method."""
        return self._methods.get(name, name)

    def operation(self, name: str) -> Operation:
        """The operation of a step. One that the specification lacks is read from its name alone."""
        method, _, key = name.partition(" ")
        found = self._by_name.get(name) or self._by_name.get(f"{ANY_METHOD} {key}")
        if not found:
            alone = json.dumps({"paths": {f"/{key.removeprefix('/')}": {"get": {}}}})
            (found,) = Specification.from_document(alone, "").operations
            found = self._by_name[name] = replace(found, method=method, path=key)
        return found

    def path_fields(self, name: str, target: bytes) -> tuple[str, dict[str, Any]]:
        """The base path before an operation's template, and the values of its parameters."""
        return path_values(self.operation(name).route, target, self._matrix_names)

    def with_conditions(self, step: Step, *, overwrite: bool = False) -> Step:
        """The step with the query and headers that tell its operation from others of its path.

        Without `overwrite`, what the step has stays, also in its form.
        """
        operation = self.operation(step.operation)
        places: dict[str, dict[str, Any]] = {"query": {**step.query}, "header": {**step.header}}
        for name, value in key_fields(operation.path):
            if filled := value and value.startswith("{") and step.path.get(value[1:-1]):
                places["query"].setdefault(name, filled)
        for condition in operation.conditions:
            is_needed = condition.weight is Weight.NEEDED or (
                condition.weight is Weight.LABEL and operation.name in self._told_by_label
            )
            if is_needed and (not _has(step, condition) or (overwrite and condition.values)):
                default = "" if condition.place == "query" else "x"
                places[condition.place][condition.name] = (*condition.values, default)[0]
        return replace(step, query=places["query"], header=places["header"])


def _has(step: Step, condition: Condition) -> bool:
    if condition.place == "header":
        return condition.name in map(str.lower, step.header)
    is_form = isinstance(step.body, dict) and "urlencoded" in (step.content_type or "")
    return condition.name in step.query or (is_form and condition.name in step.body)


def fill_route(route: Route, values: Mapping[str, str]) -> str:
    """A route's path with these values, escaped. Raises KeyError for a parameter without one."""
    path = ""
    for part in route.parts:
        path += "/" + part.literals[0]
        for hole, literal in zip(part.holes, part.literals[1:], strict=True):
            text = values.get(UNNAMED, UNNAMED) if hole.name == UNNAMED else values[hole.name]
            path += _escape_value(hole, text) + literal
    return path


def _escape_value(hole: Hole, text: str) -> str:
    """A value as a path has it. Its slashes stay only if the parameter takes several segments."""
    if hole.is_matrix and not text.startswith(";"):
        text = f";{hole.name}={text}"
    safe = ",;=" if hole.is_matrix else ","
    return "/".join(
        piece.replace(".", "%2E")
        if piece in (".", "..")
        else quote(piece.encode(errors="surrogatepass"), safe)
        for piece in ([text] if hole.extent == ONE else text.removeprefix("/").split("/"))
    )
