"""Analyses JaCoCo's dumps with one long-lived JVM, which runs `Renderer.java`."""

from __future__ import annotations

import base64
import contextlib
import gzip
import os
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from ...folder import RecordingError
from ..priority import low_priority_prefix
from . import agent
from .classes import Classes

_SOURCE = Path(__file__).with_name("Renderer.java")
# These may carry the agent, which would then fight the API's for its port.
_INHERITED_OPTIONS = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
_FRUGAL = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xms16m")


class NoRenderer(RecordingError):
    """No dump at all can be rendered."""


class NoCompiler(NoRenderer):
    """Renderer.java cannot be compiled here."""


class Fit(NamedTuple):
    """How the given classes compare with those in a dump."""

    matched: int
    mismatched: list[str]  # of the same name, but from another build

    @property
    def problem(self) -> str | None:
        """What to tell the user if the classes do not match, or else None."""
        advice = "Give --classes the very jar or folder that the API runs."
        if self.mismatched:
            count, first = len(self.mismatched), self.mismatched[0].replace("/", ".")
            return (
                f"The class files do not match the running ones: {count} of them, such as "
                f"{first}, came from another build and count as not covered. {advice}"
            )
        if not self.matched:
            return f"The class files do not match the running ones: none of them ran. {advice}"
        return None


class Covered(NamedTuple):
    """What one class's probes cover."""

    file: str
    branches: dict[int, int]  # for each covered line, how many of its branches are
    methods: list[tuple[int, str]]  # line and name


def compile_renderer(into: Path, cli_jar: Path) -> None:
    """Write Renderer.class, for Java 8 and later.

    An image with only a JRE cannot compile it: call this on its copy of `proxy_addons/`.
    """
    javac = _find_java_tool("javac")
    start = [javac, *(f"-J{option}" for option in _FRUGAL)] if javac else []
    # Some JREs hold the compiler, but not its command.
    start = start or [_require_java(), "-m", "jdk.compiler/com.sun.tools.javac.Main"]
    rest = ["-nowarn", "-proc:none", "-cp", str(cli_jar), "-d", str(into), str(_SOURCE)]
    for level in (["--release", "8"], ["-source", "8", "-target", "8"]):
        result = subprocess.run(
            [*low_priority_prefix(), *start, *level, *rest],
            env=_jvm_environment(),
            capture_output=True,
            start_new_session=True,
        )
        if result.returncode == 0:
            return
    said = (result.stderr or result.stdout).decode(errors="replace").strip().partition("\n")[0]
    raise (NoRenderer if javac else NoCompiler)(
        f"{_SOURCE.name} does not compile against {cli_jar}: {said}"
        if javac
        else "this Java has no compiler. Reports need a JDK, or an image from `restmeter attach`."
    )


class Renderer:
    """Analyses dumps of the given classes, with one JVM that lives until `close`.

    Threads take turns. The JVM starts when it is first needed, and again if it dies.
    """

    def __init__(self, classes: Classes, cli_jar: Path) -> None:
        self._classes, self._cli_jar = classes, cli_jar
        self._process: subprocess.Popen[bytes] | None = None
        self._failure: NoRenderer | None = None
        self._sources: list[str] = []
        self._lock = threading.Lock()

    def source_files(self) -> list[str]:
        """The source files of the classes, before --code-include and --code-exclude."""
        with self._lock:
            self._keep_running()
            return self._sources

    def render(self, dump: Path, report: Path, must_match: bool = False) -> Fit:
        """Write `report` whole, unless `must_match` and the dump holds none of the classes."""
        partial = report.with_name(f".{report.name}.{os.getpid()}.partial")
        try:
            uris = (path.absolute().as_uri() for path in (dump, partial))
            try:
                matched, *mismatched = self._ask(f"cannot render {dump}", "render", *uris)
            except NoCompiler:
                if self._classes.filter:
                    raise
                matched, *mismatched = self._render_by_cli(dump, partial)
            if int(matched) or not must_match:
                with partial.open("rb") as file:
                    os.fsync(file.fileno())
                partial.replace(report)
        finally:
            partial.unlink(missing_ok=True)
        return Fit(int(matched), mismatched)

    def covered(self, dump: bytes) -> Covered | None:
        """What a dump of one class covers, or None if that class does not count."""
        file, *rest = self._ask("cannot analyse a dump", "covered", base64.b64encode(dump).decode())
        if not rest:
            return None
        lines = (entry.split(":") for entry in rest[0].split())
        methods = (entry.split(":", 1) for entry in rest[1:])
        branches = {int(line): int(count) for line, count in lines}
        return Covered(file, branches, [(int(line), name) for line, name in methods])

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()  # it is idle, or its work is no longer wanted
            with contextlib.suppress(OSError), process:
                pass

    def _render_by_cli(self, dump: Path, report: Path) -> list[str]:
        """Answer as the JVM's `render` would, from JaCoCo's own command, which is much slower."""
        with tempfile.TemporaryDirectory(prefix="restmeter-") as scratch:
            self._classes.pack(archive := Path(scratch, "classes.zip"))
            xml = Path(scratch, "report.xml")
            command = [_require_java(), *_FRUGAL, "-jar", str(self._cli_jar), "report", str(dump)]
            result = subprocess.run(
                [*low_priority_prefix(), *command, "--classfiles", str(archive), "--xml", str(xml)],
                env=_jvm_environment(),
                capture_output=True,
                start_new_session=True,
            )
            if result.returncode:
                said = result.stderr.decode(errors="replace").strip().partition("\n")[0]
                raise RecordingError(f"cannot render {dump}: {said}.")
            report.write_bytes(gzip.compress(xml.read_bytes(), 1))
        mismatched = re.findall(
            r"class (\S+) does not match", result.stdout.decode(errors="replace")
        )
        ran = agent.class_names_in(dump.read_bytes())
        return [str(len(ran & self._classes.names - set(mismatched))), *mismatched]

    def _ask(self, failure: str, *words: str) -> list[str]:
        with self._lock:
            self._keep_running()
            verdict, text = self._ask_jvm(*words)
        if verdict != "ok":
            raise RecordingError(f"{failure}: {text}.")
        return text.split("\t")

    def _keep_running(self) -> None:
        if self._failure:
            raise self._failure
        if self._process is None or self._process.poll() is not None:
            self.close()
            try:
                self._start()
            except (RecordingError, OSError) as error:
                self._failure = error if isinstance(error, NoRenderer) else NoRenderer(str(error))
                self.close()
                raise self._failure from None

    def _start(self) -> None:
        java = _require_java()
        with tempfile.TemporaryDirectory(prefix="restmeter-") as scratch:
            self._classes.pack(archive := Path(scratch, "classes.zip"))
            code = _SOURCE.parent
            if not (code / "Renderer.class").exists():
                code = Path(scratch)
                compile_renderer(code, self._cli_jar)
            class_path = f"{code}{os.pathsep}{self._cli_jar.absolute()}"
            self._process = subprocess.Popen(
                [*low_priority_prefix(), java, *_FRUGAL, "-cp", class_path, "Renderer"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=_jvm_environment(),
                start_new_session=True,  # Ctrl-C must leave it to render the last dump
            )
            verdict, text = self._ask_jvm("load", archive.as_uri())
        if verdict != "ok":
            raise NoRenderer(f"cannot read the classes: {text}. Check --classes.")
        self._sources = text.split("\t")
        if dropped := [name for name in self._sources if not self._classes.filter.counts(name)]:
            self._ask_jvm("drop", base64.b64encode("\t".join(dropped).encode()).decode())

    def _ask_jvm(self, *words: str) -> tuple[str, str]:
        """Send the JVM a command, and return its verdict, `ok` or `error`, and its text."""
        if not (self._process and self._process.stdin and self._process.stdout):
            return "error", "the JVM that makes reports is not running"
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(" ".join(words).encode() + b"\n")
            self._process.stdin.flush()
        for reply in self._process.stdout:  # the JVM prints its own warnings here too
            verdict, _, text = reply.decode(errors="replace").rstrip("\r\n").partition("\t")
            if verdict in ("ok", "error"):
                return verdict, text
        return "error", f"the JVM that makes reports ended with status {self._process.wait()}"


def _find_java_tool(name: str) -> str | None:
    home = os.environ.get("JAVA_HOME")
    return shutil.which(name) or (shutil.which(name, path=f"{home}/bin") if home else None)


def _require_java() -> str:
    if java := _find_java_tool("java"):
        return java
    raise NoRenderer("there is no java on the PATH or in JAVA_HOME. Install a JDK.")


def _jvm_environment() -> dict[str, str]:
    kept = {key: value for key, value in os.environ.items() if key not in _INHERITED_OPTIONS}
    return {**kept, "LC_ALL": "C.UTF-8"}  # or Java finds no file whose name is not ASCII
