"""Seeded values for a JSON schema, from hypothesis-jsonschema.

Hypothesis mixes the constants of a program's modules into what it draws, and writes to the current
folder. So it runs in a process of its own, where a seed gives the same values to every program.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError

_WORKER_FILE = Path(__file__).with_name("schema_worker.py")
# Run as text, the worker is no module with a file, in which Hypothesis would look for constants.
_BOOTSTRAP = "import sys; sys.path += sys.argv[2:]; exec(open(sys.argv[1], 'rb').read())"
_EXIT_SECONDS = 2


def start() -> None:
    """Get ready to draw, beside whatever this process goes on to do."""
    _worker.start()


def draw(schema: dict[str, Any], count: int, seed: int) -> list[Any]:
    """Up to `count` distinct values that fit a schema. None at all if nothing does."""
    answer = _worker.ask({"schema": schema, "count": count, "seed": seed})
    if "error" in answer:
        raise RestmeterError(
            f"cannot make up values with Hypothesis: {answer['error']}. "
            "Try: pip install --upgrade hypothesis hypothesis-jsonschema"
        )
    return list(answer["values"])


def draw_lazily(schema: dict[str, Any], count: int, seed: int) -> Iterator[Any]:
    """The values of `draw`, for a count below 10. Those after the first are drawn if asked for.

    Hypothesis begins with the simplest value, and that mostly does.
    """
    first = json.loads(_first_value(json.dumps(schema), seed))
    yield from first
    yield from draw(schema, count, seed)[len(first) :]


@lru_cache(maxsize=1024)
def _first_value(schema: str, seed: int) -> str:
    """A list of it, or an empty one. Both it and the schema are JSON."""
    return json.dumps(draw(json.loads(schema), 1, seed))


def matching(pattern: str, count: int, seed: int) -> list[str]:
    """Texts that match a regular expression as a whole."""
    schema = {"type": "string", "pattern": rf"\A(?:{pattern})\Z"}
    return draw(schema, count, seed)


class _Worker:
    """The process of `schema_worker`. It lasts from its first use until ours ends.

    Threads take turns. If it fails or a request is interrupted, the next request starts another.
    """

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Let go of the process without ending it, as a forked child must."""
        self._lock = threading.Lock()
        self._process: Any = None

    def start(self) -> None:
        with self._lock, suppress(OSError):  # a request will report it
            self._ensure_process()

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        line = json.dumps(request).encode() + b"\n"
        with self._lock:
            try:
                return self._exchange(line)
            except (OSError, ValueError) as error:
                self.stop()
                cause = error if isinstance(error, OSError) else "its process ended early"
                return {"error": str(cause)}
            except BaseException:
                self.stop()  # or its answer would be taken for that of the next request
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        process.terminate()
        with suppress(OSError):
            process.stdin.close()  # which ends it too, should an import swallow the signal
        try:
            process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        process.stdout.close()

    def _ensure_process(self) -> None:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = _start_worker()

    def _exchange(self, line: bytes) -> dict[str, Any]:
        self._ensure_process()
        self._process.stdin.write(line)
        self._process.stdin.flush()
        return dict(json.loads(self._process.stdout.readline()))


def _start_worker() -> subprocess.Popen[bytes]:
    """Start a Python that finds our libraries, but loads no site hooks, plugins or settings."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("HYPOTHESIS_")}
    fixed = {"HYPOTHESIS_NO_PLUGINS": "1", "PYTHONHASHSEED": "0", "PYTHONPATH": ""}
    return subprocess.Popen(
        [sys.executable, "-S", "-P", "-c", _BOOTSTRAP, str(_WORKER_FILE), *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=inherited | fixed,
        start_new_session=True,  # Ctrl-C is for us to handle
    )


_worker = _Worker()
atexit.register(_worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.forget)
