"""A run folder's `run.json`, and the lock that keeps a second recorder out."""

from __future__ import annotations

import json
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .api_output import OutputSink

FORMAT = 1
# The files by which the runner has a stock mitmdump end its recording, and is told that it has.
FINISH_REQUEST, FINISH_ANSWER = ".finish", ".finished"
WRITTEN_KEY = "interactions"  # see `written`
_TEXT_KEYS = ("api", "tool", "run", "ending")
_SECONDS_KEYS = ("started_at", "tool_started_at", "budget_s")
_RESERVE_BYTES = 16 << 10
_updating = threading.Lock()  # the thread that seals journals writes run.json too


class RecordingError(Exception):
    """Why a run cannot be recorded or read. Its message names the cause and what to try."""


def is_folder_name(name: str) -> bool:
    """Whether this can be one level of `results/<api>/<tool>/<run>`, and lead nowhere else."""
    return "/" not in name and name.strip() not in ("", ".", "..")


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file so that, even after a power cut, it is as it was or holds all of `data`."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    parent = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(parent)
    finally:
        os.close(parent)


def open_output(output: Callable[[Path], OutputSink], path: Path) -> OutputSink:
    """Open what keeps one of the API's logs at `path`, or say why that cannot be done."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return output(path)
    except BlockingIOError:
        raise RecordingError(
            f"another recording is writing to {path}. Stop it, or record into another folder."
        ) from None
    except OSError as error:
        raise RecordingError(
            f"cannot write {path}: {error.strerror}. Record into another folder."
        ) from error


def read_manifest(folder: Path) -> dict[str, Any]:
    """What `run.json` says, checked. Empty if there is no such file."""
    path = folder / "run.json"
    mend = "Mend it, or delete it to read the run without its names and budget."
    try:
        manifest = parse_versioned(path, path.read_bytes(), FORMAT, mend)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise RecordingError(f"cannot read {path}: {error.strerror}.") from error
    for key, value in manifest.items():
        if key in _TEXT_KEYS and not isinstance(value, (str, type(None))):
            raise RecordingError(f'{path}: "{key}" is {value!r}, but must be text. {mend}')
        if key == "expected_operations" and not _is_text_list(value):
            raise RecordingError(f'{path}: "{key}" must be a list of texts. {mend}')
        if key in _SECONDS_KEYS:
            check_seconds(path, key, value, mend)
    return manifest


def update_manifest(folder: Path, facts: dict[str, Any], *, keep_reserve: bool = False) -> None:
    """Set some keys of `run.json`. The caller holds the folder's lock.

    `keep_reserve` fills the lock file up to the room that the last update will need. That is given
    back at the end, so that even a full disk can say how the run ended.
    """
    blank: dict[str, Any] = {
        "format": FORMAT,
        **dict.fromkeys(_TEXT_KEYS + _SECONDS_KEYS),
        "started_at": time.time(),
        WRITTEN_KEY: {},
    }
    with _updating:
        data = json.dumps({**blank, **read_manifest(folder), **facts}, indent=2).encode() + b"\n"
        if keep_reserve and (folder / ".lock").exists():
            with (folder / ".lock").open("ab") as reserve:
                reserve.write(os.urandom(max(0, _RESERVE_BYTES + len(data) - reserve.tell())))
        write_atomically(folder / "run.json", data)


def parse_versioned(path: Path, content: str | bytes, newest: int, mend: str) -> dict[str, Any]:
    """A JSON object whose "format" is at most `newest`. `mend` says what to do if it is damaged."""
    try:
        facts = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise RecordingError(f"{path} is not valid JSON: {error}. {mend}") from error
    if not isinstance(facts, dict) or type(facts.get("format")) is not int:
        raise RecordingError(f'{path} has no "format" number. {mend}')
    if facts["format"] > newest:
        raise RecordingError(
            f"{path} has format {facts['format']}, but this restmeter knows only format "
            f"{newest}. Upgrade to a newer restmeter."
        )
    return facts


def check_seconds(path: Path, key: str, value: Any, mend: str) -> None:
    if value is not None and not (type(value) in (int, float) and 0 < value < math.inf):
        raise RecordingError(
            f'{path}: "{key}" is {value!r}, but must be seconds above zero. {mend}'
        )


def _is_text_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


class RunFolder:
    """A run folder, locked for one recording until `close`.

    `facts` are keys of `run.json`, such as `api`. `out_option` is how the user chooses the folder.
    """

    def __init__(self, path: Path, facts: dict[str, Any], out_option: str = "--out") -> None:
        self.path, self._out_option = path, out_option
        path.mkdir(parents=True, exist_ok=True)
        self._lock = (path / ".lock").open("ab", buffering=0)
        try:
            self._take_lock()
            self._check_same_run(facts)
            update_manifest(path, {**facts, "ending": None}, keep_reserve=True)
        except BaseException:
            self._lock.close()
            raise

    def update(self, **facts: Any) -> None:
        update_manifest(self.path, facts)

    def close(self, ending: str) -> None:
        with self._lock:
            self._lock.truncate(0)
            self.update(ending=ending)

    def _take_lock(self) -> None:
        import fcntl  # here, so that runs can be read on systems that lack it

        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RecordingError(
                f"another recording is writing to {self.path}. "
                f"Stop it, or choose another {self._out_option}."
            ) from None
        self._lock.truncate(0)

    def _check_same_run(self, facts: dict[str, Any]) -> None:
        for key, earlier in read_manifest(self.path).items():
            if earlier is not None and facts.get(key, earlier) != earlier:
                raise RecordingError(
                    f'{self.path} holds a run whose "{key}" is {earlier!r}, not {facts[key]!r}. '
                    "To continue it, leave out --name and --budget. "
                    f"For a new run, change {self._out_option}."
                )
