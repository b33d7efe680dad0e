"""Loads OpenAPI specifications and matches requests to their operations."""

from restmeter.openapi.items import documented_items
from restmeter.openapi.loading import load_specification
from restmeter.openapi.matcher import Matcher
from restmeter.openapi.path_items import operation_objects
from restmeter.openapi.references import resolve
from restmeter.openapi.restgym import RestgymMatcher
from restmeter.openapi.specification import Operation, Specification
from restmeter.openapi.suggestions import suggest_base_path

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
