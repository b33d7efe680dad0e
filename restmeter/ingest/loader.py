"""Brings a study up to date with its sources. One unreadable run does not stop the others."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from restmeter import queries
from restmeter.config.names import RunName
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError, warn
from restmeter.faults.signatures import VERSION
from restmeter.ingest import conformance, grpc_notes
from restmeter.ingest.api_folders import LabellingChooser
from restmeter.ingest.discovery import Search, find_runs
from restmeter.ingest.facts import STORED_FACTS, Details, Keep, Note
from restmeter.ingest.failures import Failure, SetupError
from restmeter.ingest.fingerprints import without_touches
from restmeter.ingest.found_run import FoundRun
from restmeter.ingest.inferring import label_with_inferred_operations
from restmeter.ingest.jobs import DROPPED, Job, label_requests, notes_part, survey_part
from restmeter.ingest.labelling import Labeller, Labelling
from restmeter.ingest.log_facts import stored_log_facts
from restmeter.ingest.named_files import with_named_files, without_empty_members
from restmeter.ingest.planning import Planner
from restmeter.ingest.skipped_pairs import store_skipped_tools
from restmeter.ingest.traffic import registry
from restmeter.ingest.unread_files import describe_unread
from restmeter.ingest.workers.read_ahead import read_all
from restmeter.ingest.workers.spool import Task
from restmeter.openapi import inference
from restmeter.output.progress import track, working
from restmeter.store.bulk import as_logged, pages_of_run
from restmeter.store.database import Database, is_study
from restmeter.store.writer import Part, Row, Writer, name_of

log = logging.getLogger("restmeter")


class Loader:
    """Loads sources into one database, and then tells which runs it wrote and which failed.

    One serves a single ingest, or a single reading of a session's sources.
    """

    def __init__(
        self, database: Database, settings: Settings, keep: Keep, details: Details = Details.ALL
    ) -> None:
        self._details = details
        self._database, self._settings, self._keep = database, settings, keep
        self.writer = Writer(database)
        self._labellings = LabellingChooser(settings, database)
        self._planner = Planner(settings, self._labellings, keep)
        self._log_level = logging.DEBUG
        self.failures: list[Failure] = []
        self.written_by_run: dict[RunName, bool] = {}  # for each run of the sources

    def load(self, sources: Sequence[Path]) -> None:
        """Store the sources' runs that are new or have changed. Errors go to `failures`."""
        self._load_runs(sources)
        label_with_inferred_operations(self._database, self.writer)

    def _load_runs(self, sources: Sequence[Path]) -> None:
        found: list[FoundRun] = []
        named: list[FoundRun] = []  # as a shell lists access.log*
        search = Search.under(self._settings)
        for source in without_empty_members(sources):
            is_log = source.is_file() and not is_study(source)
            with self._noting_failure(
                RunName("unknown", "unknown", source.name) if is_log else None
            ):
                if is_study(source):
                    self._copy_study(source)
                else:
                    (named if is_log else found).extend(find_runs(source, search))
        found = with_named_files(found, named)
        if search.unread:
            warn("%s", self._settings.remotes.shown(describe_unread(search.unread)))
        self._refuse_options_for_one_run(len(found))
        self._warn_of_unused_choices({run.log_format for run in found})
        tasks, found_by_name = self._plan(found)
        with closing(read_all(tasks, self._settings)) as results:
            for task, parts in zip(track(tasks, "Reading runs"), results, strict=True):
                with self._noting_failure(task.job.found.name_by_place):
                    self._write_if_stale(task.job, parts)
        loaded = {name: run for name, run in found_by_name.items() if name in self.written_by_run}
        store_skipped_tools(self.writer, loaded, self._settings.remotes)

    def update(self, sources: Sequence[Path]) -> None:
        """What `ingest` does: load the sources or, without any, label the stored runs again."""
        self._log_level = logging.INFO
        self.writer.bound_memory()
        if sources:
            self._load_runs(sources)
        else:
            self._relabel_stored()
        self._relabel_outdated()
        label_with_inferred_operations(self._database, self.writer)
        if budget_s := self._settings.budget_s:
            for name in self.written_by_run:
                self.writer.update(self.writer.runs[name], {"ingest_budget_s": budget_s})

    def _relabel_stored(self) -> None:
        runs = self._selected_runs()
        self._refuse_options_for_one_run(0)
        self._warn_of_unused_choices()
        if self._settings.for_api(None).spec and len({run["api"] for run in runs}) > 1:
            raise RestmeterError(
                "the study holds several APIs. Say with --api which one the specification is for."
            )
        for run in track(runs, "Labelling runs"):
            with self._noting_failure():
                self.written_by_run[name_of(run)] = self._relabel(run)

    def _relabel_outdated(self) -> None:
        """Label the runs of an earlier version again, under the settings that they were given."""
        runs = [run for run in self.writer.runs.values() if _is_outdated(run)]
        for run in track(runs, "Labelling older runs"):
            with self._noting_failure():
                self._relabel(run, self._labellings.as_stored(run))

    def _selected_runs(self) -> list[Row]:
        return [r for r in self.writer.runs.values() if self._settings.selects(r["api"], r["tool"])]

    def would_relabel(self) -> bool:
        """Whether the settings would label some selected run otherwise than it is stored."""
        self._warn_of_unused_choices()
        return any(
            not (run["spec_id"] or run["inferred_id"])  # its ingest was cut short
            or _differs(run, self._labellings.choose(run["api"], None, run).columns())
            for run in self._selected_runs()
        )

    def _plan(self, found: Sequence[FoundRun]) -> tuple[list[Task], dict[RunName, FoundRun]]:
        """The runs to read, and all the selected ones by name.

        Each is planned as if those before it were already stored.
        """
        tasks, found_by_name, expected = [], {}, dict(self.writer.runs)
        for run in found:
            with self._noting_failure(run.name_by_place):
                if task := self._planner.plan(run, expected):
                    name = name_of(task.job.run)
                    found_by_name[name] = run
                    if self._is_stale(expected.get(name), task.job.run):
                        job = self._with_earlier_log_facts(task.job)
                        job = replace(job, is_for_scratch=self._database.catalog == "memory")
                        tasks.append(replace(task, job=job, details=self._details))
                        expected.pop(name, None)
                        expected[name] = task.job.run
                    elif name in self.writer.runs:
                        self.written_by_run.setdefault(name, False)
        return tasks, found_by_name

    def _with_earlier_log_facts(self, job: Job) -> Job:
        """What a server logged outlives its log, as long as the requests keep their numbers."""
        old = self.writer.runs.get(name_of(job.run))
        if job.server_logs or not old or old["fingerprint"].split()[1:] != job.choices.words():
            return job
        return replace(job, earlier_log_facts=stored_log_facts(self._database, old["run_id"]))

    def _write_if_stale(self, job: Job, parts: Iterator[Part]) -> None:
        name, spec = name_of(job.run), job.labelling.spec
        if stale := self._is_stale(self.writer.runs.get(name), job.run):
            spec = spec and replace(spec, source=self._settings.remotes.shown(spec.source))
            self.writer.add(job.run, spec, _counting_requests(parts))
            requests = self.writer.runs[name]["requests"]
            log.log(self._log_level, "%s: %s requests", "/".join(name), f"{requests:,}")
        self.written_by_run[name] = stale or self.written_by_run.get(name, False)

    def _is_stale(self, stored: Row | None, wanted: Row) -> bool:
        if stored is None:
            return True
        # Where a log lies is no part of it: a tree may be moved, copied or mounted elsewhere.
        wanted = {**wanted, "source": stored["source"]}
        if _same_files(stored, wanted) and stored.get("run_id") not in self._damaged_runs:
            wanted["fingerprint"] = stored["fingerprint"]
        return _differs(stored, wanted)

    @cached_property
    def _damaged_runs(self) -> set[int]:
        """The ids of the runs that were stored from damaged files before this load."""
        damaged = "select list(run_id) from _store.notes where code like 'damaged-%'"
        return set(self._database.value(damaged) or ())

    def _copy_study(self, path: Path) -> None:
        self._database.attach(path, "other")
        try:
            for run in self._database.records("from other._store.runs order by run_id"):
                if self._settings.selects(run["api"], run["tool"]):
                    with self._noting_failure():
                        self._copy_run(run)
        finally:
            self._database.detach("other")

    def _copy_run(self, run: Row) -> None:
        name = name_of(run)
        old = self.writer.runs.get(name)
        keep = Keep(max(self._keep, old["keep"])) if old else self._keep
        if self._database.catalog == "memory":  # its labels may have to be made again
            keep = max(keep, self._labellings.needs_of_copy(run))
        stale = (
            old is None
            or self._is_stale(old, {"fingerprint": run["fingerprint"]})
            or old["keep"] < min(keep, run["keep"])
        )
        if stale:
            self.writer.copy("other", run, keep, DROPPED[keep])
        if (skipped := run.get("skipped_tools")) is not None:
            self.writer.set_skipped_tools([name], skipped)
        self.written_by_run[name] = self._relabel(self.writer.runs[name]) or stale

    def _relabel(self, run: Row, labelling: Labelling | None = None) -> bool:
        """Label a stored run again if its labelling has changed, and say whether it had."""
        labelling = labelling or self._labellings.choose(run["api"], None, run)
        if not _differs(run, labelling.columns()):
            return False
        if run["keep"] < labelling.needs:
            warn(
                "%s was stored without the forms that tell its operations apart, so some requests "
                "may now match none. Ingest its log again.",
                "/".join(name_of(run)),
            )
        facts = stored_log_facts(self._database, run["run_id"])
        measured = self._database.value(queries.read("select/measured_files"), [run["run_id"]])
        labeller = Labeller(labelling, lambda: measured or [], run)
        of_files = "select code, message from _store.notes where run_id = ? and code <> ?"
        stored_notes = self._database.records(of_files, [run["run_id"], grpc_notes.CODE])
        notes = [Note(**note) for note in stored_notes]
        # A second connection goes on seeing the old rows while the first replaces them.
        with self._database.second_connection(self._database.catalog) as before:
            select = (
                f"select run_id, seq, {', '.join(STORED_FACTS)} from {as_logged('_store.requests')}"
            )
            batches = (
                batch
                for page in pages_of_run(before, select, run["run_id"])
                for batch in page.select(STORED_FACTS).to_batches()
            )
            # A stored survey may have seen bodies that the study does not keep.
            is_surveyed = labelling.spec or run["survey_version"] == inference.VERSION
            survey = None if is_surveyed else inference.Survey()
            requests = label_requests(batches, labeller, Keep.ALL, survey)
            requests = grpc_notes.noting_misfits(requests, labelling.spec, run["source"], notes)
            judged = conformance.with_conformance(requests, labelling.spec, run)
            parts = chain(
                judged,
                survey_part(survey, labelling),
                labeller.causes.parts(facts),
                notes_part(notes),
            )
            changes = labelling.columns() | {"inferred_id": None}
            with self.writer.relabelling(run, changes, labelling.spec):
                self.writer.replace_parts(run, parts)
        log.log(self._log_level, "%s: labelled again", "/".join(name_of(run)))
        return True

    def _refuse_options_for_one_run(self, logs: int) -> None:
        given = {"--name": self._settings.name, "--coverage": self._settings.coverage}
        given["--server-log"] = self._settings.server_log
        for option, value in given.items():
            if value and logs != 1 and (logs or not self.failures):
                raise RestmeterError(
                    f"{option} is for one log or run folder, but the sources hold {logs}."
                )

    def _warn_of_unused_choices(self, formats: Collection[str] = ()) -> None:
        """Name the options that none of the logs to read, of these `formats`, heeds."""
        given, is_foreign = self._settings.given_choices, any(map(registry.takes_choices, formats))
        for option, value, applies, log in (
            ("--host", given.hosts, is_foreign, "another tool's log"),
            ("--path-prefix", given.path_prefixes, is_foreign, "another tool's log"),
            ("--service", given.services, "otlp" in formats, "a file of OpenTelemetry spans"),
            ("--log-format", given.log_format, "access-log" in formats, "an access log"),
        ):
            if value and not applies and not self.failures:
                warn("%s changes nothing here. It applies as %s is read.", option, log)

    @contextmanager
    def _noting_failure(self, run: RunName | None = None) -> Iterator[None]:
        """Note an error in the block as a failure of `run`, and go on."""
        try:
            yield
        except (RestmeterError, OSError) as error:
            message = self._settings.remotes.shown(str(error))
            blamed = None if isinstance(error, SetupError) else run and (self._settings.name or run)
            # A bad specification fails each of its runs, and is reported once.
            if (failure := Failure(message, blamed)) not in self.failures:
                self.failures.append(failure)


def _counting_requests(parts: Iterator[Part]) -> Iterator[Part]:
    with working("Reading requests") as step:
        for table, rows in parts:
            step.done += len(rows) if table == "requests" else 0
            yield table, rows


def _is_outdated(run: Row) -> bool:
    judged_by = run["conformance_version"] or 0
    if not run["spec_id"] and run["survey_version"] != inference.VERSION:
        return True
    return bool(run["signature_version"] < VERSION or judged_by < conformance.VERSION)


def _same_files(stored: Row, wanted: Row) -> bool:
    return without_touches(stored["fingerprint"]) == without_touches(wanted["fingerprint"])


def _differs(stored: Row, wanted: Row) -> bool:
    return any(stored[column] != value for column, value in wanted.items())
