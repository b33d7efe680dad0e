"""Keeps with each stored run the tools that its experiment skips on its API.

They are no part of a run's fingerprint, so a change to `skip` has no log read again.
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from restmeter.config.names import RunName
from restmeter.errors import RestmeterError, warn
from restmeter.formats.remote import Remotes
from restmeter.ingest import experiment_record
from restmeter.ingest.found_run import FoundRun
from restmeter.ingest.jobs import as_text
from restmeter.store.writer import Writer


def store_skipped_tools(
    writer: Writer, found: Mapping[RunName, FoundRun], remotes: Remotes
) -> None:
    """Bring stored runs up to date with the experiment.json above them, if there is one."""
    names_by_folder = defaultdict(list)
    for name, run in found.items():
        if run.place:
            names_by_folder[run.place.parents[2]].append(name)
    for folder, names in names_by_folder.items():
        if record := _readable_record(folder, remotes):
            for api in {name.api for name in names}:
                tools = sorted({as_text(tool) for on, tool in record.skip if as_text(on) == api})
                writer.set_skipped_tools([name for name in names if name.api == api], tools)


def _readable_record(folder: Path, remotes: Remotes) -> experiment_record.ExperimentRecord | None:
    with suppress(RestmeterError):  # the user may have been given only what lies below
        remotes.fetch(folder / experiment_record.NAME)
    try:
        return experiment_record.read_record(folder)
    except (RestmeterError, OSError) as error:
        warn("cannot tell which pairs the experiment skips. %s", remotes.shown(str(error)))
        return None
