"""Makes the server's own study file from its sources, without ever holding a lock on one.

DuckDB lets nobody write a file that another process reads. So a user's study is copied as bytes,
and each of ours is written once and then only read.
"""

import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from restmeter.config.names import RunName
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError, collecting_warnings
from restmeter.formats.scratch import ScratchFolder
from restmeter.ingest.failures import Failure
from restmeter.ingest.fingerprints import FileMarks
from restmeter.ingest.loader import Loader
from restmeter.ingest.study_file import update_study
from restmeter.store.database import is_study

_DEEPEST = 12  # levels of folders: those above a run, and its own
_TICK_S = 0.05  # longer than a step of the clock that stamps files


class BeingWritten(Exception):
    """A study changed while it was copied."""


class PrivateStudy(NamedTuple):
    """One finished copy. Closing its folder deletes it."""

    folder: ScratchFolder
    failures: list[Failure]
    warnings: list[str]
    runs: frozenset[RunName]

    @property
    def path(self) -> Path:
        return _study_in(self.folder)


def state_of(sources: Sequence[Path], settings: Settings) -> str:
    """A digest that changes when any file that the runs are read from does."""
    marks = FileMarks()
    marks.add(*sources, *map(_log_of, filter(Path.is_file, sources)), depth=_DEEPEST)
    marks.add(settings.coverage, settings.server_log, depth=_DEEPEST)
    return marks.digests()


def make_study(
    sources: Sequence[Path], settings: Settings, earlier: PrivateStudy | None
) -> PrivateStudy | None:
    """A study of the sources as they are now, or None if `earlier` is that already.

    Only new and changed runs are read, unless some were replaced or removed.
    """
    is_lone_study = len(sources) == 1 and is_study(sources[0])
    with ExitStack() as unless_kept:
        folder = ScratchFolder()
        unless_kept.callback(folder.close)
        start = sources[0] if is_lone_study else earlier and earlier.path
        try:
            with collecting_warnings(warnings := list[str]()):
                loader = _load(folder, start, [] if is_lone_study else sources, settings)
        except OSError as error:
            raise RestmeterError(
                f"cannot copy the study to {folder.path.parent}: {error.strerror}. "
                "Set TMPDIR to a folder with room."
            ) from None
        made = PrivateStudy(folder, loader.failures, warnings, frozenset(loader.written_by_run))
        if earlier and not is_lone_study:
            if earlier.runs - made.runs:
                folder.close()  # now, to make room for the next
                return make_study(sources, settings, None)
            if made.failures == earlier.failures and not any(loader.written_by_run.values()):
                return None
        if not made.runs:
            reasons = "\n".join(dict.fromkeys(failure.message for failure in made.failures))
            raise RestmeterError(reasons or "the sources hold no run that the options select.")
        unless_kept.pop_all()
    return made


def _load(
    folder: ScratchFolder, start: Path | None, sources: Sequence[Path], settings: Settings
) -> Loader:
    if start:
        _copy_study(start, _study_in(folder))
    with ScratchFolder() as copies:
        own = [
            _copy_study(source, copies / f"{number}-{source.name}") if is_study(source) else source
            for number, source in enumerate(sources)
        ]
        try:
            return update_study(_study_in(folder), own, settings, bodies=True)
        except RestmeterError as error:
            if sources or not start:
                raise
            raise RestmeterError(str(error).replace(str(_study_in(folder)), str(start))) from None


def _copy_study(source: Path, target: Path) -> Path:
    """Copy a study and its log of writes. At rest they are as after a crash, which DuckDB mends."""

    def marks() -> str:
        files = FileMarks()
        files.add(source, _log_of(source))
        return files.digests()

    before = marks()
    time.sleep(_TICK_S)
    if marks() == before:
        shutil.copyfile(source, target)
        with suppress(FileNotFoundError):
            shutil.copyfile(_log_of(source), _log_of(target))
    if marks() != before:
        raise BeingWritten(source)
    return target


def _study_in(folder: ScratchFolder) -> Path:
    return folder.path / "study.duckdb"


def _log_of(study: Path) -> Path:
    real = study.resolve()
    return real.with_name(f"{real.name}.wal")
