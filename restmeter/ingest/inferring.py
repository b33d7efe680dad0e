"""Labels the runs that have no specification with the operations inferred for their API."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa

from restmeter import queries
from restmeter.ingest.fault_signing import FAILURE_COLUMNS, FaultSigner
from restmeter.ingest.log_facts import stored_log_facts
from restmeter.ingest.operation_labels import InferredLabeller
from restmeter.openapi import Specification, inference
from restmeter.openapi.inferred import inferred_specification
from restmeter.store.database import Database
from restmeter.store.writer import Row, Writer

_PAGE_ROWS = 250_000
_IN_PAGE = "from _store.requests where run_id = ? and seq between ? and ?"
_PATHS = f"select seq, method, path, route {_IN_PAGE}"
_FAILURES = f"select {', '.join(FAILURE_COLUMNS)} {_IN_PAGE} and status >= 500 order by seq"


def label_with_inferred_operations(database: Database, writer: Writer) -> None:
    """Infer each API's operations from all its runs, and label those that have other ones."""
    runs = defaultdict(list)
    for run in writer.runs.values():
        if run["spec_id"] is None and run["survey_version"] == inference.VERSION:
            runs[run["api"]].append(run)
    for own in runs.values():
        spec = infer_specification(database, [run["run_id"] for run in own])
        labeller = InferredLabeller(spec)
        for run in own:
            if run["inferred_id"] != spec.digest:
                with writer.relabelling(run, {"inferred_id": spec.digest}, spec):
                    for page in _pages_of_paths(database, run):
                        ids = labeller.operation_ids(page)
                        writer.set_labels(run, pa.table({"seq": page["seq"], "operation_id": ids}))
                    _sign_again(database, writer, run, spec)
    writer.specs.forget_unused_inferences()


def infer_specification(
    database: Database, run_ids: list[int], known: Iterable[str] = (), surveys: Iterable[str] = ()
) -> Specification:
    """The operations that the runs' stored surveys show, and any further `surveys`.

    Those that are `known` keep their names.
    """
    rows = database.records("from _store.surveys where run_id in ?", [run_ids]) if run_ids else []
    known = {*known, *(name for row in rows for name in row["known"] or ())}
    surveys = sorted([*surveys, *(row["survey"] for row in rows)])
    return inferred_specification(inference.infer_operations(surveys, sorted(known)))


def _pages_of_paths(database: Database, run: Row) -> Iterator[pa.Table]:
    for first in range(1, run["requests"] + 1, _PAGE_ROWS):
        yield database.table(_PATHS, [run["run_id"], first, first + _PAGE_ROWS - 1])


def _sign_again(database: Database, writer: Writer, run: Row, spec: Specification) -> None:
    """Give the run's 5XX their signatures and causes, in which the operation may stand in."""
    run_id = run["run_id"]
    signer = FaultSigner(
        run["signature_rules"],
        run["application_code"] or (),
        lambda: database.value(queries.read("select/measured_files"), [run_id]) or [],
        decompressed=run["decompressed"],
        inferred=spec,
    )
    for page in database.records(queries.read("select/failure_pages"), [run_id]):
        failures = database.table(_FAILURES, [run_id, page["first_seq"], page["last_seq"]])
        writer.set_labels(run, pa.table({"seq": failures["seq"]} | signer.sign_all(failures)))
    writer.replace_parts(run, signer.causes.parts(stored_log_facts(database, run_id)))
