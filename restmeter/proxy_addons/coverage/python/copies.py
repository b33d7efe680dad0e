"""Finds a coverage.py for the API's interpreter, outside the API's environment."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import logging
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from ...cache import cache_folder
from ...folder import RecordingError

_FETCH_TIMEOUT_S = 120
_log = logging.getLogger("restmeter")


class Copies:
    """The folders that hold a `coverage` package, as one recording finds them.

    Its C tracer fits one version of Python. restmeter's own copy, or one that an image has
    `bundled`, serves if it fits. Otherwise pip fetches one into the user's cache.
    """

    def __init__(self, bundled: Path | None) -> None:
        self._bundled = bundled
        self._found: dict[str, Path] = {}
        self._lock = threading.Lock()

    def find(self, interpreter: dict[str, Any]) -> Path:
        """The folder for an interpreter, as its agent describes it."""
        libc = "musl" if "musl" in interpreter["host"] else "gnu"
        name = f"{interpreter['version']}{interpreter['suffix'].rpartition('.')[0]}-{libc}"
        with self._lock:
            if name not in self._found:
                self._found[name] = self._choose(interpreter, name, libc)
            return self._found[name]

    def _choose(self, interpreter: dict[str, Any], name: str, libc: str) -> Path:
        version, tracer = interpreter["version"], f"coverage/tracer{interpreter['suffix']}"
        if self._bundled:
            ready, cause = sorted(self._bundled.glob(f"*-{libc}")), "this image has none for it"
        else:
            cache = cache_folder()
            own = importlib.util.find_spec("coverage")
            ready = [Path(own.origin).parents[1]] if own and own.origin else []
            cached, cause = cache / f"coverage-{_own_version()}-{name}", "there is none for it"
            if not (cached.is_dir() or any((folder / tracer).exists() for folder in ready)):
                cause = _fetch(interpreter, cached) or cause
            ready += [cached] * cached.is_dir()
        if fitting := [folder for folder in ready if (folder / tracer).exists()]:
            return fitting[0]
        if usable := [folder for folder in ready if _supports(folder, version)]:
            _log.warning(
                "Python %s is measured without coverage.py's C tracer, which makes the API several "
                "times slower: %s.",
                *(version, cause),
            )
            return usable[0]
        raise RecordingError(f"Python {version} needs a coverage.py of its own, but {cause}.")


def requirement() -> str:
    """For pip: our own version, or the latest before it that an interpreter can run."""
    return f"coverage>=7.10,<={_own_version()}"


def _own_version() -> str:
    return importlib.metadata.version("coverage")


def _supports(folder: Path, version: str) -> bool:
    for found in importlib.metadata.distributions(name="coverage", path=[str(folder)]):
        least = (found.metadata["Requires-Python"] or "").removeprefix(">=").split(".")
        return [int(part) for part in version.split(".")] >= [int(part) for part in least[:2]]
    return False


def _fetch(interpreter: dict[str, Any], folder: Path) -> str | None:
    """Install a copy for the interpreter into `folder`. Returns what went wrong, if anything."""
    _log.info("Fetching coverage.py for Python %s into %s.", interpreter["version"], folder.parent)
    executable, uv = interpreter["executable"], shutil.which("uv")
    installers = [
        [executable, "-I", "-m", "pip", "install", "--no-compile"],
        [sys.executable, "-m", "pip", "install", "--python-version", interpreter["version"]],
        *([[uv, "pip", "install", "--python", executable]] if uv else []),
    ]
    causes = []
    for installer in installers:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                wanted = ["--no-deps", "--only-binary=:all:", requirement()]
                subprocess.run(
                    [*installer, "--quiet", "--target", f"{scratch}/copy", *wanted],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    check=True,
                    timeout=_FETCH_TIMEOUT_S,
                )
                if not folder.exists():  # or another recording was faster
                    Path(scratch, "copy").rename(folder)
            return None
        except (OSError, subprocess.SubprocessError) as error:
            said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
            causes.append(said.rpartition("\n")[2] or str(error))
    cause = next((each for each in causes if "No module named pip" not in each), causes[0])
    return f"pip could not fetch it ({cause})"
