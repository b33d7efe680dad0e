"""What a suite is made of.

A field is named by a JSON pointer whose first part says where it is: `/path/id`, `/query/limit`,
`/header/x-tenant` or `/body/owner/id`. In a response, it is under `/body` or `/header`.
"""

import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from restmeter.formats.shapes import Outline
from restmeter.protos.method_names import verb_of

Role = int | str  # an ordinary test account's number, from 1, or one of the next two
ADMIN = "admin"
NEW = "new"  # the account that the test itself has signed up

SENT = "/sent"  # before a field of an earlier step's request, as a binding's source
LOCATION_ID = "/location/id"  # the last segment of an answer's Location
PASSING = ("2XX", "3XX")  # what a step expects, unless it should be refused
OR_REFUSED = " or refused"  # after the status class of a step that `may_be_refused`
JSON = "application/json"
ACCOUNT_FACTS = ("login", "password", "id", "username", "email")


@dataclass(frozen=True)
class Binding:
    """A value that is known only at replay: a field of an earlier step."""

    step: int  # from 1
    source: str


@dataclass(frozen=True)
class AccountFact:
    """Something about the account that plays a role, such as its id."""

    role: Role
    name: str  # one of ACCOUNT_FACTS


@dataclass(frozen=True)
class Unique:
    """A random value, made anew for each step of each replay."""

    form: str = ""  # `uuid`, `number`, or one of `a`, `A` and `9` for each character


UNIQUE_ALPHABETS = {"a": string.ascii_lowercase, "A": string.ascii_uppercase, "9": string.digits}
UNIQUE_SAMPLE = "qwertyui"  # what a Unique without a form may become

Reference = Binding | AccountFact | Unique


@dataclass(frozen=True)
class Text:
    """A text with references in it, such as `account:` and then another role's login."""

    parts: tuple[str | Reference, ...]


@dataclass(frozen=True)
class Step:
    """One request, and what its answer should be."""

    operation: str  # as in the views: GET /pets/{id}
    base_path: str = ""
    role: Role | None = None  # which test account sends it; None sends no credentials
    path: dict[str, Any] = field(default_factory=dict)  # the template's parameters
    query: dict[str, Any] = field(default_factory=dict)  # a list repeats the name
    header: dict[str, str] = field(default_factory=dict)  # never credentials
    content_type: str | None = None
    body: Any = None  # a JSON value, the fields of a form, or else text
    bind: dict[str, Reference | Text] = field(default_factory=dict)  # by the field it replaces
    expect: str | None = None  # a status class such as 2XX. Without one, only a crash fails
    may_be_refused: bool = False  # the traffic never held this very request
    signs_up: bool = False  # it makes the account of the role NEW
    # A gRPC stream or long poll that need not end. A test's digest is made of its steps' repr.
    stays_open: bool = field(default=False, repr=False)

    @property
    def method(self) -> str:
        return self.operation.partition(" ")[0]

    @property
    def verb(self) -> str:
        """What it does, as an HTTP method. Every gRPC call is a POST, so there its name says it."""
        return verb_of(self.operation)

    @property
    def is_write(self) -> bool:
        """Whether it may change anything."""
        return self.verb not in ("GET", "HEAD", "OPTIONS")

    def references(self) -> Iterator[tuple[str, Reference]]:
        """Each field that is filled at replay, with each thing that it is filled from."""
        for pointer, bound in self.bind.items():
            for part in bound.parts if isinstance(bound, Text) else (bound,):
                if not isinstance(part, str):
                    yield pointer, part

    def roles(self) -> list[Role]:
        """The role that sends it, and then those whose accounts it names."""
        named = (each.role for _, each in self.references() if isinstance(each, AccountFact))
        return list(dict.fromkeys(filter(None, (self.role, *named))))


Steps = tuple[Step, ...]


@dataclass(frozen=True)
class Case:
    """One test. It is about its last step, and those before it make what that needs."""

    name: str
    steps: Steps


@dataclass(frozen=True)
class Suite:
    """The tests of one API, as `generate` writes them and `replay` runs them."""

    api: str
    seed: int
    specification: str | None  # as self-contained JSON, so that a replay can be measured
    cases: tuple[Case, ...]
    # For each operation that passed in the traffic, what all its 2XX answers had.
    answers: dict[str, Outline] = field(default_factory=dict)
