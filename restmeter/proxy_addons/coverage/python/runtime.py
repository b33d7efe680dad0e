"""A Python API's arcs, from an agent that PYTHONPATH puts into each of its processes."""

from __future__ import annotations

import contextlib
import hashlib
import json
import logging
import os
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ...folder import RecordingError
from ..agent_runtime import AgentRuntime
from ..announcements import announce_files
from ..priority import low_priority_prefix
from ..runtime import Coverage
from .copies import Copies

_AGENT_FOLDER = Path(__file__).with_name("agent")
_log = logging.getLogger("restmeter")


class Python(AgentRuntime):
    """Keeps each file's arcs, and has a process of the API's own Python analyse them."""

    name, report_prefix = "Python", "python"
    suffixes = (".py",)
    programs = r"py(thon|py)[\d.]*|\w+corn|daphne|granian|flask|fastapi|uv|poetry|pipenv|.*\.py"

    def __init__(self, coverage: Coverage) -> None:
        super().__init__(coverage)
        self._copies = Copies(coverage.bundled)
        self._environment: Mapping[str, str] = {}
        self._folders: dict[str, Path] = {}  # of coverage.py, by interpreter
        self._executable: str | None = None  # the first that ran code that counts
        self._refusal = ""
        self._reporter: subprocess.Popen[bytes] | None = None
        self._names: dict[str, str | None] = {}  # by path; None for a file that does not count
        self._arcs: dict[str, set[tuple[int, int]]] = {}
        self._changed: set[str] = set()
        self._digests: dict[str, bytes] = {}  # of the files as they were at the start
        self._lines: dict[tuple[str, frozenset[int]], list[int]] = {}

    def prepare(self, environment: Mapping[str, str]) -> dict[str, str]:
        files = self.sources.files(self.suffixes)
        announce_files(self.name, files.values(), self.sources.filter, self.sources)
        self._changed = {str(path) for path in files if self._name_of(str(path))}
        self._digests = {file: _digest_of(file) for file in self._changed}
        self._environment = environment
        paths = filter(None, [str(_AGENT_FOLDER), environment.get("PYTHONPATH")])
        return {"PYTHONPATH": os.pathsep.join(paths)}

    def greet(self, greeting: dict[str, Any]) -> dict[str, Any]:
        try:
            self._folders[greeting["executable"]] = folder = self._copies.find(greeting)
        except RecordingError as error:
            self._refusal = str(error)
            return {"refusal": self._refusal}
        return {"coverage": str(folder)}

    def holds_own_code(self, message: dict[str, Any]) -> bool:
        return any(map(self._name_of, message.get("arcs", ())))

    def merge(self, message: dict[str, Any], traced: bool) -> Mapping[str, Collection[int]]:
        lines = {}
        for file, pairs in message.get("arcs", {}).items():
            if not (name := self._name_of(file)):
                continue
            self.has_run, self._executable = True, self._executable or message["executable"]
            arcs, known = set(map(tuple, pairs)), self._arcs.setdefault(file, set())
            if not arcs <= known:
                known |= arcs
                self._changed.add(file)
            if traced:
                key = file, frozenset(line for arc in arcs for line in arc if line > 0)
                if key not in self._lines:
                    self._lines[key] = self._ask("lines", file, sorted(key[1])) or []
                lines[name] = self._lines[key]
        return lines

    def changed_records(self, is_saving: bool) -> Mapping[str, str]:
        records = {}
        for file in sorted(self._changed):
            record = self._ask("record", file, sorted(self._arcs.get(file, ())))
            if record and (name := self._name_of(file)):  # an empty file has none
                records[name] = record
        self._changed.clear()
        return records

    def doubt(self) -> str | None:
        edited = [file for file, digest in self._digests.items() if _digest_of(file) != digest]
        if edited := sorted(self._arcs.keys() & edited):
            return (
                f"{len(edited)} of the measured files changed during the recording, such as "
                f"{self._names[edited[0]]}. If the API loaded them again, their lines are wrong."
            )
        return super().doubt()

    def advise(self, error: Exception | None) -> str:
        return self._refusal or (
            "No Python process has started restmeter's agent. That takes Python 3.9 or later, "
            "without -I, -E or -S, and a command that passes PYTHONPATH on. If the API is not in "
            "Python, give --code a folder with only its own sources."
        )

    def close(self) -> None:
        super().close()
        if self._reporter:
            with contextlib.suppress(OSError), self._reporter:  # it ends with its input
                pass

    def _name_of(self, file: str) -> str | None:
        if file not in self._names:
            path = Path(file)
            name = self.sources.name_of(path) if path.suffix in self.suffixes else None
            self._names[file] = name if name and self.sources.filter.counts(name) else None
        return self._names[file]

    def _ask(self, method: str, file: str, argument: object) -> Any:
        """What the reporter says. A file that it cannot read stops counting, and gives None."""
        if self._reporter is None or self._reporter.poll() is not None:
            self._reporter = self._start_reporter()
        assert self._reporter.stdin
        assert self._reporter.stdout
        with contextlib.suppress(BrokenPipeError):
            self._reporter.stdin.write(json.dumps([method, file, argument]).encode() + b"\n")
            self._reporter.stdin.flush()
        if not (line := self._reporter.stdout.readline()):
            raise RecordingError(
                f"coverage.py ended with status {self._reporter.wait()} on {file}."
            )
        reply = json.loads(line)
        if "error" in reply and self._names[file]:
            _log.warning("%s does not count. %s", self._names[file], reply["error"])
            self._names[file] = None
        return reply.get("result")

    def _start_reporter(self) -> subprocess.Popen[bytes]:
        executable = self._executable or list(self._folders)[-1]
        script = _AGENT_FOLDER / "restmeter_reporter.py"
        return subprocess.Popen(
            [*low_priority_prefix(), executable, "-S", script, self._folders[executable]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**self._environment, "PYTHONPATH": str(_AGENT_FOLDER)},
            start_new_session=True,  # Ctrl-C must leave it to make the last report
        )


def _digest_of(file: str) -> bytes:
    with contextlib.suppress(OSError):
        return hashlib.sha256(Path(file).read_bytes()).digest()
    return b""
