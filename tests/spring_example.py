"""Builds and runs the Spring Boot API in examples/spring-api."""

import fcntl
import hashlib
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import needs

FOLDER = Path(__file__).resolve().parents[1] / "examples/spring-api"
SPEC = FOLDER / "openapi.yaml"
AUTH = FOLDER / "auth.yaml"
FAST_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m")


def build_jar() -> Path:
    """The fat jar. Maven runs only when the sources changed, and in one process at a time."""
    mvn = needs.program("mvn")
    target = FOLDER / "target"
    jar, stamp = target / "library.jar", target / "sources.sha256"
    with (FOLDER / "pom.xml").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        digest = _sources_digest()
        if jar.exists() and stamp.exists() and stamp.read_text() == digest:
            return jar
        # A JVM that runs the old jar keeps it if it is unlinked, but not if it is overwritten.
        shutil.rmtree(target, ignore_errors=True)
        for mode in (["--offline"], []):
            command = [mvn, "--batch-mode", "--quiet", *mode, "package"]
            built = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)
            if built.returncode == 0:
                stamp.write_text(digest)
                return jar
    raise RuntimeError(f"Maven could not build {FOLDER}:\n{built.stdout}{built.stderr}")


def bug_line(name) -> tuple[str, int]:
    """The file name and number of the line marked `// bug: NAME`."""
    for source in FOLDER.glob("src/**/*.java"):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if line.endswith(f"// bug: {name}"):
                return source.name, number
    raise KeyError(name)


def command(port, jar=None):
    """What starts the API on a port of loopback."""
    start = [needs.program("java"), *FAST_JVM, "-jar", jar or build_jar()]
    return [*start, "--server.address=127.0.0.1", f"--server.port={port}"]


@contextmanager
def running(jvm_args=(), log: Path | None = None, app_args=()):
    """Yields the base URL of a fresh API, started with FAST_JVM. Its output replaces `log`."""
    command = [needs.program("java"), *FAST_JVM, *jvm_args, "-jar", build_jar()]
    command += ["--server.address=127.0.0.1", "--server.port=0", *app_args]
    with tempfile.TemporaryDirectory() as scratch:
        log = log or Path(scratch, "server.log")
        command.insert(1, f"-Djava.io.tmpdir={scratch}")
        with log.open("wb") as output:
            server = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        try:
            yield f"http://127.0.0.1:{_port(server, log)}"
        finally:
            server.terminate()
            try:
                server.wait(60)
            finally:
                server.kill()


def _sources_digest():
    digest = hashlib.sha256()
    for path in [FOLDER / "pom.xml", *sorted(FOLDER.glob("src/**/*.*"))]:
        digest.update(bytes(path.relative_to(FOLDER)) + b"\0" + path.read_bytes())
    return digest.hexdigest()


def _port(server, log):
    """Read from the log, since a probe would count as traffic and cover code."""
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        if started := re.search(rb"Tomcat started on port (\d+) ", log.read_bytes()):
            return int(started[1])
        time.sleep(0.05)
    raise RuntimeError(f"The example API did not start:\n{log.read_text(errors='replace')}")
