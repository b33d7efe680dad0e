"""A run's rows on their way from a worker to the writer. On disk, they take no memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.formats.remote import Download
from restmeter.formats.scratch import ScratchFolder
from restmeter.ingest.facts import Details
from restmeter.ingest.failures import SetupError
from restmeter.ingest.jobs import Job, read_run
from restmeter.store.writer import Part


@dataclass(frozen=True)
class Task:
    """All that a worker needs to read one run."""

    job: Job
    size: int  # roughly how many bytes there are to read
    download: Download | None = None
    details: Details = Details.ALL

    @property
    def name(self) -> str:
        return "/".join(self.job.run[key] for key in ("api", "tool", "run"))


def read_task(task: Task) -> Iterator[Part]:
    """Read a task's run in this process, after fetching its files if they are at a URL."""
    job, download = task.job, task.download
    if download is None:
        yield from read_run(job, task.details)
        return
    with ScratchFolder() as scratch:
        copy = download.fetch_into(scratch)
        log, folder = copy.relocate(job.found.log), job.found.folder
        parts = tuple(map(copy.relocate, job.found.parts))
        found = replace(job.found, log=log, folder=folder and copy.relocate(folder), parts=parts)
        job = replace(job, found=found, coverage=job.coverage and copy.relocate(job.coverage))
        job = replace(job, server_logs=tuple(map(copy.relocate, job.server_logs)))
        try:
            for table, rows in read_run(job, task.details):
                if table == "notes":
                    notes = [n | {"message": copy.shown(n["message"])} for n in rows.to_pylist()]
                    rows = pa.Table.from_pylist(notes)
                yield table, rows
        except (RestmeterError, OSError) as error:
            kind = SetupError if isinstance(error, SetupError) else RestmeterError
            raise kind(copy.shown(str(error))) from None


def write_spool(task: Task, path: Path, compression: str | None = None) -> None:
    """Read a task's run into the file at `path`.

    Each part is a line with its table's name, and then an Arrow stream.
    """
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with path.open("wb") as file:
        for table, rows in read_task(task):
            file.write(f"{table}\n".encode())
            with pa.ipc.new_stream(file, rows.schema, options=options) as stream:
                stream.write_table(rows)


def read_spool(path: Path) -> Iterator[Part]:
    """The parts that `write_spool` put into a file."""
    with path.open("rb") as file:
        while table := file.readline():
            yield table.decode().strip(), pa.ipc.open_stream(file).read_all()
