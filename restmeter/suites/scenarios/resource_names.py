"""Reads the names by which Google-style gRPC APIs refer to things: `shelves/7/books/emma`.

Such a name is a REST path in a field. It says what kind of thing it is, whatever the field's name.
"""

import re
from typing import NamedTuple

from restmeter.protos.method_names import MethodName
from restmeter.suites.scenarios.naming import singular

_NAME = re.compile(r"(?:[a-z][a-zA-Z]*/[^/\s]+/)*([a-z][a-zA-Z]+s)/([^/\s]+)")


class ResourceName(NamedTuple):
    noun: str  # as a method's name has it: `key ring` for `keyRings`
    id: str


def resource_name(operation: str, value: object) -> ResourceName | None:
    """What a value of a gRPC message ends in, if it has the form of such a name."""
    if not isinstance(operation, MethodName) or not isinstance(value, str):
        return None
    if not (found := _NAME.fullmatch(value)):
        return None
    return ResourceName(singular(re.sub("(?=[A-Z])", " ", found[1]).lower()), found[2])


def ancestors(name: str) -> list[str]:
    """The names of the things that hold this one, the nearest first."""
    parts = name.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts) - 2, 0, -2)]
