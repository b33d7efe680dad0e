"""Looks at what the API, the tool and the recorder have written into a run's folder."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from restmeter.experiment.definition import Attempt, Program
from restmeter.experiment.running_program import RunningProgram
from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic import recorded, restgym
from restmeter.proxy_addons.api_output import API_LOG
from restmeter.proxy_addons.folder import FINISH_ANSWER, FINISH_REQUEST

_SAMPLE_PATIENCE_S = 60
_RECORDER_PATIENCE_S = 20  # mitmdump listens before it has loaded its scripts
_TAIL_BYTES = 1 << 16
_QUOTED_LINES, _LINE_CHARS = 8, 300
_FRAME = re.compile(r"^[ \t]+(at |\.\.\. \d+ ).*", re.MULTILINE)


def log_path(attempt: Attempt, program: Program, stream: str) -> Path:
    """The file for a program's stdout or stderr. A tool named like its API gets a suffix."""
    twin = program is attempt.tool and program.name == attempt.api.name
    return attempt.folder / "logs" / f"{program.name}{'-tool' * twin}-{stream}.log"


def quote_log_end(attempt: Attempt, program: Program, running: RunningProgram | None = None) -> str:
    """Quote the end of each of a program's logs, for an error message. Any may have the cause.

    A log that might hold a value that must not be stored is named, but not quoted.
    """
    if running:
        running.save_logs()
    paths = [attempt.folder / API_LOG] if program is attempt.api else []
    paths += [log_path(attempt, program, stream) for stream in ("stdout", "stderr")]
    written = [p for p in paths if p.is_file() and not p.is_symlink() and p.stat().st_size]
    if not written:
        return "It printed nothing."
    if program.pass_env:
        return f"See {' and '.join(map(str, written))}."
    return "\n".join(f"{path} ends:\n{_quote_end(path)}" for path in written)


def _quote_end(path: Path) -> str:
    """A log's last lines, but for a stack trace's frames, which would hide its message."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        text = _FRAME.sub("", file.read().decode(errors="replace"))
    lines = last_lines(text, _QUOTED_LINES).splitlines()
    return "\n".join(line[:_LINE_CHARS] for line in lines)


def last_lines(text: str, count: int) -> str:
    """The last lines of a text, indented, and with nothing that could steer a terminal."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    lines = [line for line in text.splitlines() if line.strip()][-count:]
    return "\n".join("  " + re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)


def is_recorded_by_restmeter(folder: Path) -> bool:
    """Whether restmeter's recorder writes the log, and not RESTgym's."""
    return (folder / "run.json").exists()


def dumps_on_sigterm(folder: Path) -> bool:
    """Whether the recorder takes a last coverage dump at SIGTERM.

    It does if it is ours and started the API. As an addon in another image it hears no signal.
    """
    return is_recorded_by_restmeter(folder) and (folder / API_LOG).exists()


def has_requests(folder: Path) -> bool:
    if is_recorded_by_restmeter(folder):
        return any(map(len, recorded.read_exchanges(folder, Keep.FAULTS, [])))
    log = folder / "results.db"
    return log.exists() and any(map(len, restgym.read_exchanges(log, Keep.FAULTS, [])))


def is_surely_empty(folder: Path) -> bool:
    """Whether it is certain that no request has come so far.

    RESTgym's recorder holds rows back, so while it runs its log proves nothing.
    """
    return is_recorded_by_restmeter(folder) and not has_requests(folder)


def await_recorder(folder: Path, give_up: Callable[[], bool]) -> bool:
    """Wait for restmeter's recorder to begin, and say whether it has."""
    return _wait_for(lambda: is_recorded_by_restmeter(folder), _RECORDER_PATIENCE_S, give_up)


def finish_recording(folder: Path, patience_s: float, give_up: Callable[[], bool]) -> bool:
    """Ask the recorder that stands in for RESTgym's to finish, and say whether it did."""
    request, answer = folder / FINISH_REQUEST, folder / FINISH_ANSWER
    request.touch(exist_ok=False)
    has_finished = _wait_for(answer.exists, patience_s, give_up)
    request.unlink(missing_ok=True)
    answer.unlink(missing_ok=True)
    return has_finished


def _wait_for(is_done: Callable[[], bool], patience_s: float, give_up: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + patience_s
    while not (done := is_done()) and time.monotonic() < deadline and not give_up():
        time.sleep(0.1)
    return done


def await_sample(folder: Path, give_up: Callable[[], bool]) -> None:
    """Wait until RESTgym's sampler has reported on a dump that it took from now on."""
    coverage = folder / "code-coverage"
    earlier = {path.stem for path in coverage.glob("*")}
    deadline = time.monotonic() + _SAMPLE_PATIENCE_S
    while coverage.is_dir() and time.monotonic() < deadline and not give_up():
        new = [p for p in coverage.glob("*.csv") if p.stem not in earlier and p.stat().st_size]
        sizes = [path.stat().st_size for path in new]
        time.sleep(0.5)
        if new and sizes == [path.stat().st_size for path in new]:
            return
