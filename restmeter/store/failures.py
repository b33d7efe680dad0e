"""Puts into words what DuckDB says of a study that is damaged, locked or too large for memory."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from restmeter.errors import RestmeterError, out_of_memory

_DAMAGE = re.compile(
    r"corrupt (?:database|wal)|checksum|could not read (?:enough|all) bytes|not a valid duckdb"
    r"|replaying wal|failed to deserialize|database file with version number",
    re.IGNORECASE,
)
# These quote a user's SQL or a logged value, which may have any words in it.
_OTHER_ERRORS = (duckdb.ProgrammingError, duckdb.DataError)


class DamagedStudy(RestmeterError):
    """A study's file is not as it was written."""


def damaged_study(paths: Iterable[Path], cause: str) -> DamagedStudy:
    """The error for a study, or for one of several, that cannot be read for this cause."""
    return DamagedStudy(
        f"the study {' or '.join(map(str, paths))} is damaged or cut short ({cause}). Put a copy "
        "in its place, or build a new one from the logs: restmeter ingest SOURCE --db NEW.duckdb"
    )


def explained(error: duckdb.Error, studies: list[Path]) -> RestmeterError | None:
    """The error for the user, if the fault is in memory or in one of the attached `studies`."""
    text = str(error)
    if isinstance(error, duckdb.OutOfMemoryException) or "Out of Memory Error" in text:
        return out_of_memory(text.partition("\n")[0].removeprefix("Out of Memory Error: "))
    if studies and not isinstance(error, _OTHER_ERRORS) and (found := _DAMAGE.search(text)):
        named = [path for path in studies if str(path.resolve()) in text]
        cause = text[text.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
        return damaged_study(named or studies, cause.rpartition("Error: ")[2].strip('". '))
    return None


@contextmanager
def explaining_file_errors(path: Path) -> Iterator[None]:
    """Turn a failure to open or write the study into a message for the user."""
    try:
        yield
    except OSError as error:
        raise RestmeterError(f"cannot write {path}: {error.strerror or error}.") from None
    except duckdb.Error as error:
        if re.search(r"set lock|handle conflict|already attached|used by another", str(error)):
            pid = re.search(r"PID (\d+)", str(error))
            holder = f"process {pid[1]}" if pid else "another connection"
            raise RestmeterError(
                f"{path} is locked by {holder}. Close it there, or wait for it, and try again."
            ) from None
        raise explained(error, [path]) or RestmeterError(
            f"cannot open the study {path}: {error}"
        ) from None
