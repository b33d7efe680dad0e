"""JaCoCo's two jars: the user's own, or a pinned release that the user's Maven fetches."""

import logging
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from restmeter.errors import RestmeterError
from restmeter.proxy_addons.cache import cache_folder

VERSION = "0.8.14"  # reads class files up to Java 25
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
_FETCH_TIMEOUT_S = 600


class _Jar(NamedTuple):
    """One of JaCoCo's jars: its name in Maven, and the variable that names the user's copy."""

    artifact: str
    classifier: str
    variable: str
    mark: str  # how a class ends that JaCoCo's other jars lack

    @property
    def name(self) -> str:
        return f"{self.artifact}-{VERSION}-{self.classifier}.jar"

    @property
    def coordinates(self) -> str:
        return f"org.jacoco:{self.artifact}:{VERSION}:jar:{self.classifier}"


_AGENT = _Jar("org.jacoco.agent", "runtime", "RESTMETER_JACOCO_AGENT", "/PreMain.class")
_CLI = _Jar("org.jacoco.cli", "nodeps", "RESTMETER_JACOCO_CLI", "/xml/XMLFormatter.class")


def agent_jar(own: Path | None = None) -> Path:
    """The agent, for `-javaagent:`."""
    return _locate_jar(_AGENT, own)


def cli_jar(own: Path | None = None) -> Path:
    """The command-line jar, which holds the library that turns dumps into reports."""
    return _locate_jar(_CLI, own)


def _locate_jar(jar: _Jar, own: Path | None) -> Path:
    """The user's own jar, else the one in Maven's repository or our cache, else a new one."""
    if chosen := own or os.environ.get(jar.variable):
        return _verify_jar(jar, Path(chosen).expanduser().absolute())
    repository = Path.home() / ".m2/repository/org/jacoco" / jar.artifact / VERSION
    cache = cache_folder()
    if (repository / jar.name).is_file():
        return _verify_jar(jar, repository / jar.name)
    if not (cache / jar.name).is_file():
        _fetch_with_maven(jar, cache)
    return _verify_jar(jar, cache / jar.name)


def _verify_jar(jar: _Jar, path: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(name.endswith(jar.mark) for name in archive.namelist()):
                return path
        cause = "it is another jar"
    except OSError as error:
        cause = str(error.strerror)
    except zipfile.BadZipFile:
        cause = "it is not a jar"
    raise RestmeterError(
        f"cannot use {path} as JaCoCo's {jar.artifact}: {cause}. "
        f"Give a jar such as {jar.name}, or name none to have Maven fetch it."
    )


def _fetch_with_maven(jar: _Jar, cache: Path) -> None:
    advice = f"set {jar.variable} to your own copy of {jar.coordinates}."
    maven = shutil.which("mvn")
    if not maven:
        raise RestmeterError(f"{jar.name} is missing. Install Maven, which fetches it, or {advice}")
    logging.getLogger("restmeter").info("Fetching %s with Maven.", jar.coordinates)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as empty:  # where Maven finds no project
            subprocess.run(
                [maven, "-B", "-q", _COPY, f"-Dartifact={jar.coordinates}", "-DoutputDirectory=."],
                cwd=empty,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=_FETCH_TIMEOUT_S,
            )
            (Path(empty) / jar.name).replace(cache / jar.name)
    except (OSError, subprocess.SubprocessError) as error:
        said = getattr(error, "stdout", None) or getattr(error, "stderr", None) or b""
        cause = said.decode(errors="replace").strip().partition("\n")[0] or error
        raise RestmeterError(
            f"Maven could not fetch {jar.name}: {cause}\nCheck Maven's settings, or {advice}"
        ) from error
