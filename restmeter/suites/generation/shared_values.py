"""Finds the values that nearly all gRPC calls have, such as a tenant, for calls without traffic."""

from collections import Counter, defaultdict
from typing import Any

from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import field_name, request_fields, with_values
from restmeter.suites.generation.inputs import OperationInputs
from restmeter.suites.generation.method_inputs import names_host
from restmeter.suites.model import Step
from restmeter.suites.scenarios.linked_run import LinkedRun
from restmeter.suites.scenarios.naming import KEY_WORDS, picking_fields, stems

_LEAST_METHODS, _LEAST_SHARE = 3, 0.75  # of the methods whose calls have the field
_VAGUE = KEY_WORDS | stems("name")  # such a field means another thing in each method


class SharedValues:
    """Knows, for one `generate`, in which fields many methods always got one and the same text."""

    def __init__(self) -> None:
        # By field and method. None once it had several, or one that a fresh server would lack.
        self._only: dict[str, dict[str, str | None]] = defaultdict(dict)

    def learn(self, run: LinkedRun) -> None:
        for at, (call, _) in enumerate(run.calls):
            step = call.step
            if call.passed and isinstance(step.operation, MethodName) and step.body:
                bound = {link.field for link in run.inputs.get(at, ()) if link.created}
                bound.update(mention.field for mention in run.mentions.get(at, ()))
                for field, value in request_fields(step, lists=False).items():
                    if isinstance(value, str) and field.rpartition("/")[0] == "/body":
                        seen = self._only[field]
                        is_same = seen.get(step.operation, value) == value and field not in bound
                        seen[step.operation] = value if is_same else None

    def value_of(self, field: str) -> str | None:
        counts = Counter(self._only.get(field, {}).values())
        if not counts or stems(field_name(field)) <= _VAGUE:
            return None
        ((value, methods),) = counts.most_common(1)
        return value if methods >= max(_LEAST_METHODS, _LEAST_SHARE * counts.total()) else None

    def filled_in(self, step: Step, inputs: OperationInputs) -> Step:
        """A made-up call with the shared values, apart from those whose things it could harm."""
        values: dict[str, Any] = {}
        for field in self._only:
            schema, value = inputs.schema_at(field), self.value_of(field)
            is_text = schema.get("type") == "string" and not schema.keys() & {"enum", "format"}
            if value and is_text and not self._may_hit(step, field):
                values[field] = value
        return with_values(step, values)

    def _may_hit(self, step: Step, field: str) -> bool:
        """Whether a write is about the very thing in a field, or picks no other thing within it."""
        name = step.operation
        if not isinstance(name, MethodName) or not step.is_write:
            return False
        things = stems(field_name(field)) - _VAGUE
        if things <= stems(*name.words, *name.noun.split()) or names_host(field):
            return True
        others = set(picking_fields(step)) - {field, "/body/request_id"}
        return not name.creates and all(map(self.value_of, others))
