"""What a suite is made of.

A field is named by a JSON pointer whose first part says where it is: `/path/id`, `/query/limit`,
`/header/x-tenant` or `/body/owner/id`. In a response, it is under `/body` or `/header`.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Binding:
    """A value that is known only at replay: a field of an earlier step's response."""

    step: int  # from 1
    source: str


@dataclass(frozen=True)
class Step:
    """One request."""

    operation: str  # as in the views: GET /pets/{id}
    base_path: str = ""
    role: int | None = None  # which test account sends it, from 1; None sends no credentials
    path: dict[str, Any] = field(default_factory=dict)  # the template's parameters
    query: dict[str, Any] = field(default_factory=dict)  # a list repeats the name
    header: dict[str, str] = field(default_factory=dict)  # never credentials
    content_type: str | None = None
    body: Any = None  # a JSON value, the fields of a form, or else text
    bind: dict[str, Binding] = field(default_factory=dict)  # by the field that it replaces


@dataclass(frozen=True)
class Case:
    """One test: a single request, or a scenario."""

    name: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Suite:
    """The tests of one API, as `generate` writes them and `replay` runs them."""

    api: str
    seed: int
    specification: str | None  # as self-contained JSON, so that a replay can be measured
    cases: tuple[Case, ...]
