"""What to put into a gRPC request. A `.proto` requires no field, so names must say which matter."""

import base64
import re
from typing import Any

from restmeter.openapi.schemas import Node
from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import child_pointer, field_name, request_fields, without_fields
from restmeter.suites.model import Step
from restmeter.suites.scenarios.naming import (
    guess_meaning,
    names_its_thing,
    picks_thing,
    stems,
)
from restmeter.suites.targets import Targets

# A made-up value in such a field is refused, or narrows a request down to nothing.
_ONLY_IF_KNOWN = stems("token cursor etag filter mask revision version options metadata")
_RANGE = stems("end prefix")
_HOSTS = stems("address addr host hostname ip url uri endpoint dsn server broker peer webhook")
_EXAMPLES = {"int64": "60", "uint64": "60", "byte": base64.b64encode(b"restmeter").decode()}
_BOUNDS = ("minimum", "maximum")  # those of a number's type, which no person would send


def request_schema(method: MethodName, schema: Node, pointer: str = "/body") -> Node:
    """A request's flat schema with plausible values, and the fields to fill as `required`."""
    schema = {key: value for key, value in schema.items() if key not in _BOUNDS}
    if example := _EXAMPLES.get(schema.get("format", "")):
        schema["example"] = example
    elif schema.get("pattern", "").endswith("s$"):
        schema["example"] = "60s"  # a Duration
    if "items" in schema:
        schema |= {"items": request_schema(method, schema["items"], f"{pointer}/0"), "minItems": 1}
    if "properties" in schema:
        fields = {name: child_pointer(pointer, name) for name in schema["properties"]}
        inner = {n: request_schema(method, schema["properties"][n], fields[n]) for n in fields}
        filled = [n for at, n in enumerate(fields) if _is_filled(method, fields[n], inner[n], at)]
        schema |= {"properties": inner, "required": [*dict.fromkeys(schema["required"] + filled)]}
    return schema


def picks_range(step: Step) -> bool:
    """Whether a call's key is only where a range starts, and so names no thing of its own."""
    return any(stems(field_name(field)) & _RANGE for field in request_fields(step))


def names_host(field: str) -> bool:
    """Whether a text in this field may name a cluster, or a place for the server to connect to."""
    name = field_name(field)
    last = stems(re.sub(r"_names?$", "", name).rpartition("_")[2])
    return bool(stems(name) & stems("cluster") or (last & _HOSTS and "mail" not in name.lower()))


def with_one_of_each(step: Step, targets: Targets, turn: int = 0) -> Step:
    """A call with only one field of each `oneof`: one that is bound, or else each in its turn."""
    operation = targets.operation(step.operation)
    if not operation.rpc or not targets.messages:
        return step
    dropped = []
    for rivals in targets.messages.rivals_in_request(operation.path, step.body):
        fields = ["/".join(("/body", *keys)) for keys in rivals]
        bound = [f for f in fields if any(f"{to}/".startswith(f"{f}/") for to in step.bind)]
        kept = (bound or fields)[turn % len(bound or fields)]
        dropped += [field for field in fields if field != kept]
    return without_fields(step, dropped) if dropped else step


def _is_filled(method: MethodName, field: str, schema: dict[str, Any], position: int) -> bool:
    """A read or a delete gets what picks its thing, and another call its content too."""
    kind, words = schema["type"], stems(field_name(field))
    is_message = kind == "object"
    is_choice = kind == "boolean" or "enum" in schema
    if words & _ONLY_IF_KNOWN or is_choice or (is_message and not schema["properties"]):
        return False
    if names_host(field) and schema.get("items", schema)["type"] == "string":
        return False
    if picks_thing(method, field) or field == "/body/parent":
        return kind != "integer" or not words & stems("code")  # that one is an enum in disguise
    is_first = position == 0 and field.count("/") == 2
    if method.verb in ("GET", "DELETE"):
        return is_first and kind in ("string", "array")
    if is_message:  # any other is most likely a further setting
        parts = (child_pointer(field, name) for name in schema["properties"])
        has_name = method.creates and any(names_its_thing(method, part) for part in parts)
        return is_first or has_name or words == stems(method.noun)
    meaning = guess_meaning(method, field)
    if meaning.words[-1:] == ("id",):  # that of a new thing is for the server to give
        return is_first or not names_its_thing(method, field)
    is_text = kind == "string" and schema.get("format") in (None, "byte")
    is_number = kind in ("integer", "number") or schema.get("format") in ("int64", "uint64")
    return is_first or is_text or (is_number and method.creates)
