"""Reading and labelling one run. It touches no study, so it can happen in any process."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.config.log_choices import LogChoices
from restmeter.ingest.conformance import with_conformance
from restmeter.ingest.coverage import has_request_lines, read_coverage
from restmeter.ingest.coverage.measured_files import measured_files
from restmeter.ingest.decoded_bodies import with_decoded_bodies
from restmeter.ingest.facts import Details, Keep, Note
from restmeter.ingest.found_run import FoundRun
from restmeter.ingest.graphql import noting_graphql
from restmeter.ingest.grpc_messages import as_surveyed, with_json_messages
from restmeter.ingest.grpc_notes import noting_misfits
from restmeter.ingest.labelling import Labeller, Labelling
from restmeter.ingest.log_facts import LogFacts
from restmeter.ingest.masks import as_mask
from restmeter.ingest.provenance import Provenance
from restmeter.ingest.span_exceptions import SpanExceptions
from restmeter.ingest.traffic import registry
from restmeter.ingest.traffic.log import Log
from restmeter.openapi import Specification, inference
from restmeter.openapi.grpc_part import has_methods
from restmeter.store.writer import Part

_HEADERS = ("request_headers", "response_headers")
_BODIES = tuple(
    f"{side}_{form}" for side in ("request", "response") for form in ("body", "decoded", "frames")
)
# The stored columns that are NULL, but for 5XX exchanges, at each level.
DROPPED = {Keep.FAULTS: _HEADERS + _BODIES, Keep.HEADERS: _BODIES, Keep.ALL: ()}


@dataclass(frozen=True)
class Job:
    """One run to read: its files, how to label it, and which requests to keep."""

    found: FoundRun
    coverage: Path | None
    labelling: Labelling
    run: dict[str, Any]  # its row in _store.runs
    choices: LogChoices = field(default_factory=LogChoices)
    server_logs: tuple[Path, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)
    earlier_log_facts: LogFacts | None = None  # as stored, if the run's server logs are gone
    is_for_scratch: bool = False  # so that nothing of it is left if the load is cut short


def read_run(job: Job, details: Details = Details.ALL) -> Iterator[Part]:
    """Read and label a run, and yield its rows for the store."""
    notes = list(job.provenance.notes)
    keep = max(Keep(job.run["keep"]), job.labelling.needs)
    if _reads_everything(job.labelling.spec) and not job.run["lacks_bodies"]:
        keep = Keep.ALL
    log = Log(job.found.log, job.found.files, job.choices, keep, notes)
    batches = registry.read_exchanges(job.found.log_format, log)
    batches = noting_graphql(batches, job.run["source"], notes)
    seqs: dict[float, int] | None = {} if has_request_lines(job.coverage) else None
    for table, part in _label_and_join(job, batches, notes, details):
        if seqs is not None and table == "requests":
            seqs.update(zip(part["started_at"].to_pylist(), part["seq"].to_pylist(), strict=True))
        yield table, part
    # The counts of filtered code are made from its lines.
    lines = Details.LINES in details or bool(job.labelling.code_filter)
    if job.coverage and (parts := list(read_coverage(job.coverage, notes, lines=lines, seqs=seqs))):
        yield from parts
    elif job.coverage and job.coverage.parent != job.found.folder:
        notes.append(Note("no-coverage", f"{job.coverage} holds no coverage reports."))
    yield from job.provenance.parts()
    if notes:
        yield from notes_part(notes)


def notes_part(notes: list[Note]) -> Iterator[Part]:
    """The run's rows of `_store.notes`, as the list is once the parts before have been read."""
    rows = [{"code": note.code, "message": as_text(note.message)} for note in notes]
    yield "notes", pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(Note._fields, pa.string())))


def label_requests(
    batches: Iterable[pa.RecordBatch],
    labeller: Labeller,
    keep: Keep,
    survey: "inference.Survey | None",
) -> Iterator[Part]:
    """Yield a run's exchanges with their labels, and without what `keep` leaves out.

    The `survey`, if any, is shown all of them whole.
    """
    drops_late = _reads_everything(labeller.spec)
    for batch in batches:
        if batch.num_rows:
            matched = labeller.with_operations(pa.Table.from_batches([batch]))
            exchanges = matched if drops_late else _drop_unkept_columns(matched, keep)
            decoded = with_decoded_bodies(exchanges, labeller.decompressed)
            for piece in (p for each in decoded for p in with_json_messages(each, labeller.spec)):
                if survey:
                    survey.add(as_surveyed(piece))
                kept = _drop_unkept_columns(piece, keep) if drops_late else piece
                yield "requests", labeller.label(kept)


def _reads_everything(spec: Specification | None) -> bool:
    """So that every command infers the same operations, and warns of the same gRPC messages."""
    return not spec or has_methods(spec.document)


def survey_part(survey: "inference.Survey | None", labelling: Labelling) -> Iterator[Part]:
    """The run's row of `_store.surveys`, once the survey has seen all its requests."""
    if survey:
        known = pa.array([labelling.known_operations], pa.list_(pa.string()))
        yield "surveys", pa.table({"survey": [survey.to_json()], "known": known})


def _label_and_join(
    job: Job, batches: Iterable[pa.RecordBatch], notes: list[Note], details: Details
) -> Iterator[Part]:
    """Yield the requests, then what the server logged for them, and then their causes."""
    index, facts = None, job.earlier_log_facts or LogFacts()
    if job.server_logs:
        from restmeter.ingest.server_logs.request_index import RequestIndex

        index = RequestIndex()
    labeller = Labeller(
        job.labelling,
        lambda: measured_files(job.coverage),
        job.run,
        index=index,
        sign_now=not _may_sign_later(job),
    )
    survey = None if job.labelling.spec else inference.Survey()
    requests = label_requests(batches, labeller, Keep(job.run["keep"]), survey)
    requests = noting_misfits(requests, job.labelling.spec, job.run["source"], notes)
    exceptions = SpanExceptions(as_text(job.found.log.name))
    requests = _without_exceptions(requests, exceptions)
    if Details.CONFORMANCE in details:
        requests = with_conformance(requests, job.labelling.spec, job.run)
    yield from requests
    yield from survey_part(survey, job.labelling)
    if index and index.count:
        from restmeter.ingest.server_logs.run_logs import read_server_logs

        facts = read_server_logs(job.server_logs, index, labeller.causes.finder, notes)
    labeller.signer.index = index = None  # it is large, and done with
    facts = exceptions.added_to(facts)
    yield from facts.parts()
    yield from (part for part in labeller.causes.parts(facts) if part[1].num_rows)
    if measured := labeller.causes.measured:
        yield "measured_files", pa.table({"files": [measured]})


def _may_sign_later(job: Job) -> bool:
    """Whether the 5XX can wait until their operations are inferred, when they are signed anyway.

    The join with a server's log and the list of measured files both need them signed before.
    """
    return job.is_for_scratch and not (job.labelling.spec or job.server_logs or job.coverage)


def _without_exceptions(requests: Iterable[Part], exceptions: SpanExceptions) -> Iterator[Part]:
    """Hand the exceptions over, since they are stored as logged errors and not with requests."""
    for table, rows in requests:
        if "exception" in rows.column_names:
            exceptions.add(rows)
            rows = rows.drop_columns("exception")
        yield table, rows


def as_text(name: object) -> str:
    """A path or a message about one, fit to store: file names need not be UTF-8."""
    return str(name).encode(errors="backslashreplace").decode()


def _drop_unkept_columns(exchanges: pa.Table, keep: Keep) -> pa.Table:
    failed = as_mask(pc.greater_equal(exchanges["status"], 500))
    for index, name in enumerate(exchanges.column_names):
        # Most readers have left them out already.
        if name in DROPPED[keep] and pc.any(pc.and_not(exchanges[name].is_valid(), failed)).as_py():
            exchanges = exchanges.set_column(index, name, pc.if_else(failed, exchanges[name], None))
    return exchanges
