"""The specification's operations, which both route the server and guide the random client."""

import json
from dataclasses import dataclass
from typing import Any

from restmeter.demo import SPECIFICATION


@dataclass(frozen=True)
class Operation:
    """One operation of the demo API. `name` is its method of `Service`, and `success` a status."""

    method: str
    path: str
    name: str
    success: int
    needs_login: bool
    fields: dict[str, Any]
    """The schema of each body field or query parameter."""


def load_operations() -> list[Operation]:
    paths = json.loads(SPECIFICATION.read_text(encoding="utf-8"))["paths"]
    return [
        Operation(
            method=method.upper(),
            path=path,
            name=details["operationId"],
            success=int(min(details["responses"])),
            needs_login="security" in details,
            fields=_fields(details),
        )
        for path, methods in paths.items()
        for method, details in methods.items()
    ]


def _fields(details: dict[str, Any]) -> dict[str, Any]:
    if "requestBody" in details:
        return dict(details["requestBody"]["content"]["application/json"]["schema"]["properties"])
    return {p["name"]: p["schema"] for p in details.get("parameters", []) if p["in"] == "query"}
