"""Infers an API's operations from its traffic, where no specification names them.

A `Survey` sums up each run: `marking` hides the plain values, `tally` counts what is left, and
`clues` reads bodies. `infer_operations` then has `shapes` go through the paths from the left, while
`places` tells values from words at each step.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from restmeter.openapi.inference.framework_routes import template_of_route
    from restmeter.openapi.inference.logged_routes import routed_lines, split_routed_line
    from restmeter.openapi.inference.looks import is_api_prefix
    from restmeter.openapi.inference.mounts import fit_route
    from restmeter.openapi.inference.operations import guess_operation, infer_operations
    from restmeter.openapi.inference.places import may_be_value
    from restmeter.openapi.inference.survey import Survey

__all__ = [
    "VERSION",
    "Survey",
    "fit_route",
    "guess_operation",
    "infer_operations",
    "is_api_prefix",
    "may_be_value",
    "routed_lines",
    "split_routed_line",
    "template_of_route",
]

VERSION = 1  # raise it when a survey's form or the inferred operations change

# Loaded on first use, since a run with a specification needs only VERSION.
_HOMES = {
    "Survey": "survey",
    "fit_route": "mounts",
    "guess_operation": "operations",
    "infer_operations": "operations",
    "is_api_prefix": "looks",
    "may_be_value": "places",
    "routed_lines": "logged_routes",
    "split_routed_line": "logged_routes",
    "template_of_route": "framework_routes",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return found
