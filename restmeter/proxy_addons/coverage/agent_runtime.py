"""What the runtimes have in common into which we put an agent of our own: Python and Node."""

from __future__ import annotations

import json
import logging
import secrets
import socket
import time
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..folder import RecordingError
from .hub import Hub, Link
from .lcov_report import LcovReport
from .mailbox import Mailbox
from .runtime import Coverage, Ran, Runtime
from .sources import Sources

_VARIABLE = "RESTMETER_COVERAGE"  # tells an agent where the hub is, and what to measure
_MAX_GREETING = 1 << 16
_START_S = 10.0  # for the first agent, once the API listens; and for its workers to load the code
_NOTHING = b"{}\n"


class AgentRuntime(Runtime):
    """Agents speak JSON, a message a line. A message without counters is `{}`.

    An agent greets the hub, and is given what `greet` returns. As its process ends, it leaves its
    last message in the mailbox, since its connection may not be up by then.
    """

    def __init__(self, coverage: Coverage) -> None:
        self.sources = Sources(coverage.code, coverage.code_filter)
        self.has_run = False  # whether any code that counts has
        self._report = LcovReport()
        self._mailbox: Mailbox | None = None
        self._hub: Hub | None = None
        self._early: list[bytes] = []

    @abstractmethod
    def prepare(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Say what will count, and return the variables that load the agent."""

    def greet(self, greeting: dict[str, Any]) -> dict[str, Any]:
        return {}

    @abstractmethod
    def merge(self, message: dict[str, Any], traced: bool) -> Mapping[str, Collection[int]]:
        """Add a message to the sum. If `traced`, return the lines that it ran."""

    @abstractmethod
    def changed_records(self, is_saving: bool) -> Mapping[str, str]:
        """The LCOV of the files whose coverage may have changed since the last call."""

    def start(self, environment: Mapping[str, str]) -> Mapping[str, str]:
        variables = self.prepare(environment)
        self._mailbox, self._hub = Mailbox(), Hub(self._welcome)
        roots = [str(root) for root in self.sources.roots]
        settings = {"port": self._hub.port, "mailbox": str(self._mailbox.path), "roots": roots}
        return {**environment, **variables, _VARIABLE: json.dumps(settings)}

    def confirm(self) -> None:
        deadline, has_answered = time.monotonic() + _START_S, False
        while time.monotonic() < deadline:
            with suppress(OSError):
                messages, has_answered = self._collect(), True
                self._early += [message for message in messages if message != _NOTHING]
            if any(map(self.holds_own_code, map(json.loads, self._early))):
                return
            time.sleep(0.1)
        if not has_answered:
            raise RecordingError(f"the API listens, but cannot be measured. {self.advise(None)}")
        logging.getLogger("restmeter").warning("%s", self._explain_idleness("has run so far"))

    @abstractmethod
    def holds_own_code(self, message: dict[str, Any]) -> bool:
        """Whether a message tells of any file that counts."""

    def take(self) -> list[bytes]:
        early, self._early = self._early, []
        try:
            return early + self._collect()
        except OSError:
            if not early:
                raise
            return early

    def add(self, counters: list[bytes]) -> None:
        for message in counters:
            self.merge(json.loads(message), traced=False)

    def trace(self, counters: list[bytes]) -> Ran:
        lines: dict[str, set[int]] = defaultdict(set)
        for message in counters:
            for file, numbers in self.merge(json.loads(message), traced=True).items():
                lines[file].update(numbers)
        gained = self._update_report(is_saving=False)
        for kind, file, line, _ in gained:
            if kind == "LINE":
                lines[file].add(line)
        return Ran(lines, [unit for unit in gained if unit[0] != "LINE"])

    def save(self, stem: Path) -> bool:
        self._update_report(is_saving=True)
        return self._report.save(stem)

    def doubt(self) -> str | None:
        return None if self.has_run else self._explain_idleness("ever ran")

    def close(self) -> None:
        if self._hub:
            self._hub.close()
        if self._mailbox:
            self._mailbox.close()

    def _update_report(self, is_saving: bool) -> list[tuple[str, str, int, str]]:
        records = self.changed_records(is_saving).items()
        return [unit for file, record in records for unit in self._report.update(file, record)]

    def _collect(self) -> list[bytes]:
        assert self._hub
        assert self._mailbox
        messages = self._hub.collect() + self._mailbox.take("*.json")
        if not messages:
            raise ConnectionError(f"no {self.name} process answers")
        return messages

    def _welcome(self, connection: socket.socket) -> Link:
        with connection.makefile("rb") as lines:
            greeting = json.loads(lines.readline(_MAX_GREETING))
        if not self._mailbox or not secrets.compare_digest(
            greeting["mailbox"].encode(), str(self._mailbox.path).encode()
        ):
            raise ValueError("it is no agent of this recording")
        connection.sendall(json.dumps(self.greet(greeting)).encode() + b"\n")
        return Link(connection)

    def _explain_idleness(self, when: str) -> str:
        return (
            f"None of the {self.name} code in {self.sources} {when}. Give --code the very folder "
            "that the API loads its code from, which for an installed package is not its checkout."
        )
