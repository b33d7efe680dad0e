"""What a replay is to send, and how each of its tests went."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from restmeter.config.settings import Options, PathLike
from restmeter.metrics.session import Session
from restmeter.suites.model import Role, Step, Suite
from restmeter.suites.wire import Request


class Test(NamedTuple):
    """A case of a suite, or one logged request, to be sent."""

    name: str
    steps: Sequence[Step | Request]
    obstacle: str | None = None  # why it cannot be sent
    operation: str | None = None  # that it is about, unless a logged request matched none

    @property
    def digest(self) -> str:
        """Changes when the steps do."""
        return hashlib.sha256(ascii(tuple(self.steps)).encode()).hexdigest()[:8]

    def roles(self) -> set[Role]:
        each = (step.roles() if isinstance(step, Step) else [step.role] for step in self.steps)
        return {role for roles in each for role in roles if role}


class Plan(NamedTuple):
    """The tests of one replay, and what is needed to measure its run afterwards."""

    api: str
    specification: str | None
    base_paths: tuple[str, ...]
    tests: list[Test]
    ignore_case: bool = False
    suite: Suite | None = None  # unless the tests are logged requests

    def roles(self) -> set[Role]:
        """All that send a request or are named in one."""
        return set().union(*(test.roles() for test in self.tests))

    def session_of(self, source: PathLike) -> Session:
        """A session over a replay of these tests, in which its requests match their operations."""
        options = Options(base_path=self.base_paths, ignore_case=self.ignore_case or None)
        return Session.for_sources([source], options)


@dataclass
class TestOutcome:
    """How one test went. This is one row of what `replay` returns."""

    test: str
    result: str
    step: int | None = None
    request: str | None = None
    status: int | None = None
    error: str | None = None
    function: str | None = None
    file: str | None = None
    line: int | None = None
    stack: str | None = None
    curl: str | None = None
    reached: bool = False  # whether the operation that it is about gave a 2XX. It is no column
