"""A JVM's counters, through a JaCoCo agent that the API has or that we add."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...folder import RecordingError, write_atomically
from .. import dump_log
from ..announcements import announce_files
from ..hub import PATIENCE_S, Hub
from ..runtime import Coverage, Ran, Runtime
from . import agent
from .classes import Classes
from .renderer import Fit, NoRenderer, Renderer
from .tracing import Tracer

KEEP_FRAMES = "-XX:-OmitStackTraceInFastThrow"  # or hot code throws exceptions without them
_RESTARTED = (
    "A second JVM ran the API's classes, as after a restart. Coverage is the union of all of them."
)
_log = logging.getLogger("restmeter")


class Jvm(Runtime):
    """Keeps .exec files, and has their XML reports made on a thread of its own.

    An agent that we add calls us, so that any number of JVMs can have one.
    """

    name, report_prefix = "Java", "jacoco"

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._hub: Hub | None = None
        self._renderer: Renderer | None = None
        self._tracer: Tracer | None = None
        self._no_reports = "no classes were given."
        self._names: set[str] = set()
        self._sum = agent.DumpSum()
        self._measured_jvms: set[bytes] = set()
        self._rendering = ThreadPoolExecutor(1, "restmeter-render")
        self._fit: Fit | None = None  # of the report that matched best
        self._said: set[str] = set()
        self._has_changed, self._is_stopping = True, False

    def start(self, environment: Mapping[str, str]) -> Mapping[str, str]:
        coverage = self._coverage
        try:
            self._open_classes()
        except NoRenderer as error:
            if coverage.per_request:
                raise RecordingError(f"--per-request needs the classes analysed: {error}") from None
            self._renderer, self._no_reports = None, str(error)
            _log.warning("Code coverage will be kept without reports: %s", error)
        if not coverage.agent_jar:
            return environment
        if coverage.agent:
            settings = "output=tcpserver,address={},port={}".format(*coverage.agent)
        else:
            self._hub = Hub(lambda connection: agent.AgentLink(connection, coverage.per_request))
            settings = f"output=tcpclient,address=127.0.0.1,port={self._hub.port}"
        if coverage.per_request:  # with the libraries too, a dump takes thirty times as long
            settings += f",includes={_as_patterns(self._names)}"
        option = f"-javaagent:{coverage.agent_jar.resolve()}={settings}"
        if re.search(r"[\s']", option):
            option = f'"{option}"'
        # First, so that it sees classes as they are on disk, before another agent changes them.
        options = f"{option} {KEEP_FRAMES} {environment.get('JAVA_TOOL_OPTIONS', '')}".strip()
        return {**environment, "JAVA_TOOL_OPTIONS": options}

    def confirm(self) -> None:
        if self._hub and not self._hub.was_joined.wait(1):
            _log.warning("There is no code coverage so far. %s", self.advise(None))

    def take(self) -> list[agent.Dump]:
        if self._coverage.agent:
            return [agent.dump(self._coverage.agent, PATIENCE_S, self._coverage.per_request)]
        # Shutdown hooks run in no set order, so a dump from then would differ from run to run.
        replies = self._hub.collect() if self._hub and not self._is_stopping else []
        if not replies:
            raise ConnectionError("no JVM answers")
        return [agent.parse(reply)[0] for reply in replies]

    def add(self, counters: list[agent.Dump]) -> None:
        self._add_dumps(counters)

    def trace(self, counters: list[agent.Dump]) -> Ran:
        assert self._tracer
        blocks = (block for dump in counters for block in dump.classes)
        return self._tracer.trace(blocks, self._add_dumps(counters))

    def save(self, stem: Path) -> bool:
        if len(self._measured_jvms) > 1 and _RESTARTED not in self._said:
            self._said.add(_RESTARTED)
            dump_log.append(stem.parent, problem="coverage-reset", message=_RESTARTED)
        if not (self._has_changed and (dump := self._sum.dump).sessions):
            return False
        write_atomically(path := Path(f"{stem}.exec"), dump.data)
        self._has_changed = False
        self._rendering.submit(self._render, path)
        return True

    def api_stops(self) -> None:
        self._is_stopping = True

    def doubt(self) -> str | None:
        return self._fit.problem if self._fit and "mismatch" not in self._said else None

    def advise(self, error: Exception | None) -> str:
        if not self._coverage.agent:
            return "No JVM has started JaCoCo's agent. The command must pass JAVA_TOOL_OPTIONS on."
        host, port = self._coverage.agent
        return (
            f"No dump came from {host}:{port}: {error}. Start the API's JVM with "
            f"-javaagent:JACOCO_AGENT_JAR=output=tcpserver,port={port}"
        )

    def close(self) -> None:
        self._rendering.shutdown()
        if self._renderer:
            self._renderer.close()
        if self._hub:
            self._hub.close()

    def _open_classes(self) -> None:
        coverage = self._coverage
        if not coverage.classes:
            return
        try:
            classes = Classes(coverage.classes, coverage.code_filter)
        except RecordingError as error:
            raise NoRenderer(str(error)) from None
        self._names = classes.names
        classes.announce()
        if not coverage.cli_jar:
            raise NoRenderer("JaCoCo's CLI jar is missing.")
        self._renderer = Renderer(classes, coverage.cli_jar)
        if coverage.per_request:
            self._renderer.source_files()  # so that a failure comes before the API starts
            self._tracer = Tracer(self._renderer)
        if classes.filter:
            announce_files("source", self._renderer.source_files(), classes.filter, "--classes")

    def _add_dumps(self, dumps: list[agent.Dump]) -> list[bytes]:
        grown = []
        for dump in dumps:
            grown += self._sum.add(dump)
            jvm = dump.sessions[0][:-16] if dump.sessions else b""
            names = map(agent.class_name, dump.classes)
            if jvm not in self._measured_jvms and not self._names.isdisjoint(names):
                self._measured_jvms.add(jvm)
        self._has_changed |= bool(grown)
        return grown

    def _render(self, dump: Path) -> None:
        try:
            if not self._renderer:
                raise RecordingError(self._no_reports)
            fit = self._renderer.render(dump, dump.with_suffix(".xml.gz"))
            self._fit = max(fit, self._fit or fit)
            if fit.mismatched and fit.problem and "mismatch" not in self._said:
                self._said.add("mismatch")
                _log.warning("%s", fit.problem)
                dump_log.append_mismatch(dump.parent, fit.problem)
        except (RecordingError, OSError) as error:
            if str(error) not in self._said:
                self._said.add(str(error))
                _log.warning(
                    "Code coverage is kept as .exec files, without reports: %s\n"
                    "To make them later: restmeter render %s --classes PATH",
                    *(error, dump.parents[1]),
                )


def has_agent(command: Sequence[str], environment: Mapping[str, str]) -> bool:
    """Whether a command starts a JaCoCo agent of its own, since a JVM cannot have two."""
    options = [environment.get(name, "") for name in ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")]
    return any(re.search(r"-javaagent:[^=]*jacoco", text) for text in [*command, *options])


def _as_patterns(names: Iterable[str]) -> str:
    """The agent's `includes` for these classes: their outermost packages."""
    places = {re.sub(r"^META-INF/versions/\d+/", "", name) for name in names}
    starts = sorted({name[: name.rfind("/") + 1] or name.partition("$")[0] for name in places})
    outermost: list[str] = []
    for start in starts:
        if not (outermost and start.startswith(outermost[-1])):
            outermost.append(start)
    return ":".join(f"{start.replace('/', '.')}*" for start in outermost)
