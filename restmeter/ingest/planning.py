"""Turns a run's files into a job: its name, its budget, and a fingerprint of what is on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from restmeter.config.log_choices import LogChoices
from restmeter.config.names import RunName
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError
from restmeter.ingest import runner_file
from restmeter.ingest.api_folders import LabellingChooser
from restmeter.ingest.facts import Keep, RunInfo
from restmeter.ingest.failures import SetupError
from restmeter.ingest.fingerprints import FileMarks
from restmeter.ingest.found_run import FoundRun
from restmeter.ingest.jobs import Job, as_text
from restmeter.ingest.provenance import read_provenance
from restmeter.ingest.server_logs.files import find_server_logs, find_times
from restmeter.ingest.traffic import recorded, registry, restgym
from restmeter.ingest.workers.spool import Task
from restmeter.store.writer import Row

_FOLDER_DEPTH = 8  # of server logs, and of the files that go with a log


class Planner:
    """Decides how each run is named, labelled and read, during one load."""

    def __init__(self, settings: Settings, labellings: LabellingChooser, keep: Keep) -> None:
        self._settings, self._labellings, self._keep = settings, labellings, keep

    def plan(self, found: FoundRun, stored: dict[RunName, Row]) -> Task | None:
        """The task that reads a run, or None if the filters leave the run out."""
        if found.problem and not found.place:
            raise RestmeterError(found.problem)
        folder = found.folder
        info = recorded.read_info(found.log) if found.log_format == "recorded" else RunInfo()
        api, tool, run = name = self._choose_name(found, info, stored)
        if not self._settings.selects(api, tool):
            return None
        if found.problem:
            raise RestmeterError(found.problem)

        info = runner_file.with_runner_times(info, folder)
        twins = (r for r in stored.values() if r["tool"] == "unknown")
        source = self._source_as_stored(found)
        old = stored.get(name) or next((r for r in twins if r["source"] == source), None)
        # A new run is labelled like the API's others, unless told otherwise.
        alike = old or next((r for r in reversed(stored.values()) if r["api"] == api), None)
        beside = found.place.parents[2].parent / "apis" if found.place else None
        with _as_setup_error():
            labelling = self._labellings.choose(
                api,
                beside if beside and beside.is_dir() else None,
                alike if api != "unknown" else old,
                folder,
            )
        coverage = self._settings.coverage
        if not coverage and folder and (folder / "code-coverage").is_dir():
            coverage = folder / "code-coverage"
        # The fingerprint ends in the choices, so a run that is read again keeps them.
        before = LogChoices.from_words((old["fingerprint"] if old else "").split()[1:])
        choices = self._settings.for_api(api).choices.over(before)
        choices = choices if registry.takes_choices(found.log_format) else LogChoices()
        server_logs = self._server_logs(found, api)
        server_files = [*server_logs, *filter(None, map(find_times, server_logs))]
        journals = [Path(f"{found.log}-{suffix}") for suffix in ("journal", "wal")]
        log_format = registry.format_named(found.log_format)
        companions = [*found.parts, *(log_format.companions(found.log) if log_format else ())]
        runner_json = folder and folder / runner_file.NAME
        marks = FileMarks()
        if download := self._settings.remotes.download(
            found.log, coverage, runner_json, *journals, *server_files, *companions
        ):
            marks.add_listed(download.files)
            marks.add_coverage(self._settings.coverage)
            marks.add(self._settings.server_log, depth=_FOLDER_DEPTH)
        else:
            log = found.source / "interactions" if found.log_format == "recorded" else found.log
            marks.add(found.source, log, *journals, runner_json)
            marks.add_coverage(coverage)
            marks.add(*server_files, *companions, depth=_FOLDER_DEPTH)
        row = {
            "api": api,
            "tool": tool,
            "run": run,
            "source": source,
            "log_format": found.log_format,
            "fingerprint": " ".join([marks.digests(), *choices.words()]),
            "keep": int(max(self._keep, old["keep"]) if old else self._keep),
            "decompressed": bool(log_format and log_format.bodies_decompressed),
            "lacks_bodies": info.lacks_bodies or bool(log_format and not log_format.has_bodies),
            "markers": restgym.read_markers(folder) if folder else [],
            "ending": info.ending,
            "expected_operations": info.expected_operations,
            "tool_started_at": info.tool_started_at,
            "recorded_budget_s": info.budget_s or (folder and restgym.read_budget(folder)),
        }
        row |= labelling.columns()
        provenance = read_provenance(runner_file.read_runner_file(folder), source)
        job = Job(found, coverage, labelling, row, choices, server_logs, provenance)
        return Task(job, marks.size, download)

    def _server_logs(self, found: FoundRun, api: str) -> tuple[Path, ...]:
        if given := self._settings.server_log:
            return (given,)
        # A runner named its files after the API's folder, whatever the run is called now.
        api = found.place.parent.parent.name if found.place else api
        return find_server_logs(found.folder, api) if found.folder else ()

    def _source_as_stored(self, found: FoundRun) -> str:
        return as_text(self._settings.remotes.shown(str(found.source)))

    def _choose_name(self, found: FoundRun, info: RunInfo, stored: dict[RunName, Row]) -> RunName:
        """The name from `--name`, else from the run itself, its place or the settings."""
        if self._settings.name:
            return self._settings.name
        api, tool, run = info.api, info.tool, info.run or (found.place or found.source).name
        if found.place:
            api, tool = api or found.place.parent.parent.name, tool or found.place.parent.name
        if not api and (spec := self._settings.for_api(None).spec):
            with _as_setup_error():
                api = self._labellings.spec_at(spec).title
        api = api or self._settings.only_api
        # A log that does not name itself keeps the name that it was stored under.
        source = self._source_as_stored(found)
        for name, row in reversed(stored.items()):
            if row["source"] == source and not tool and (name[0] != "unknown" or not api):
                return name
        return RunName(as_text(api or "unknown"), as_text(tool or "unknown"), as_text(run))


@contextmanager
def _as_setup_error() -> Iterator[None]:
    try:
        yield
    except RestmeterError as error:
        raise SetupError(str(error)) from error
