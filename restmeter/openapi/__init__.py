"""Loads OpenAPI specifications and matches requests to their operations."""

from restmeter.openapi.items import documented_items
from restmeter.openapi.matcher import Matcher, suggest_base_path
from restmeter.openapi.references import resolve
from restmeter.openapi.restgym import RestgymMatcher
from restmeter.openapi.specification import (
    Operation,
    Specification,
    load_specification,
    operation_objects,
)

__all__ = [
    "Matcher",
    "Operation",
    "RestgymMatcher",
    "Specification",
    "documented_items",
    "load_specification",
    "operation_objects",
    "resolve",
    "suggest_base_path",
]
