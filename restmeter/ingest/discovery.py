"""Finds the runs in a SOURCE, and tells each log's format by its content."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.files import open_binary
from restmeter.ingest import restgym

_MAX_DEPTH = 8
_RESTGYM_LOGS = ("results.db", "results.db.gz", "results.db.xz", "results.db.zst")
_RUNNER_FILES = ("started.txt", "time-budget.txt")


@dataclass(frozen=True)
class Found:
    """One run's files. Paths are absolute."""

    log: Path  # a file, or a run folder for the formats `recorded` and `none`
    log_format: str
    folder: Path | None = None  # the run folder, with its markers and coverage
    in_tree: bool = False  # whether the folders above it name its tool and API

    @property
    def source(self) -> Path:
        return self.folder or self.log


def find_runs(source: Path) -> list[Found]:
    # Not resolved: the names of linked folders are the ones that the user chose.
    path = Path(os.path.abspath(source))  # noqa: PTH100
    if not path.exists():
        raise RestmeterError(f"{source} does not exist.")
    if not path.is_dir():
        if path.name in (*_RESTGYM_LOGS, "run.json"):
            return [_run_folder(path.parent, 0, [path.name]) or _loose_log(path)]
        return [_loose_log(path)]
    if found := list(_walk(path, 0, set())):
        return found
    raise RestmeterError(
        f"{source} holds no runs. A run is a folder with run.json (from `restmeter record`) or "
        "results.db (from RESTgym)."
    )


def _walk(folder: Path, depth: int, seen: set[Path]) -> Iterator[Found]:
    if depth > _MAX_DEPTH or (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = sorted((e.name, e.is_dir()) for e in listing if not e.name.startswith("."))
    except OSError:
        yield Found(folder, "unreadable", folder)
        return
    if run := _run_folder(folder, depth, [name for name, _ in entries]):
        yield run
        return
    for name, is_folder in entries:
        if is_folder and name not in ("__MACOSX", "node_modules", "lost+found"):
            yield from _walk(folder / name, depth + 1, seen)


def _run_folder(folder: Path, depth: int, names: list[str]) -> Found | None:
    by_runner = any((folder / name).exists() for name in _RUNNER_FILES)
    above = folder.parents[2] if len(folder.parents) > 2 else None
    in_tree = above is not None and (
        depth >= 2 or by_runner or above.name == "results" or (above.parent / "apis").is_dir()
    )
    if "interactions" in names or "run.json" in names:  # noqa: SIM102
        if (folder / "interactions").is_dir():
            return Found(folder, "recorded", folder, in_tree)
    for name in _RESTGYM_LOGS:
        if name in names:
            return Found(folder / name, "restgym", folder, in_tree)
    return Found(folder, "none", folder, in_tree) if by_runner else None


def _loose_log(path: Path) -> Found:
    with open_binary(path) as file:
        head = file.read(len(restgym.MAGIC))
    if head == restgym.MAGIC:
        return Found(path, "restgym")
    raise RestmeterError(
        f"{path} is {'not a log that restmeter reads' if head else 'empty'}. A SOURCE is a study, "
        "a results tree, a run folder or a RESTgym results.db."
    )
