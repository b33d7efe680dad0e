"""Writes a study's runs as a results tree of recordings, without their secrets."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from restmeter.anonymize import annotations
from restmeter.anonymize.path_templates import describe_paths
from restmeter.anonymize.rules_and_key import read_key, read_rules
from restmeter.anonymize.specifications import enum_values, redact_document
from restmeter.anonymize.trace_copy import TraceCopy
from restmeter.errors import RestmeterError, warn
from restmeter.export.destinations import Run, new_folder, require_empty, run_path, write_new_file
from restmeter.ingest import experiment_record
from restmeter.ingest.api_folders import RUN_SPECIFICATION
from restmeter.ingest.coverage import has_request_lines
from restmeter.ingest.coverage.request_lines import without_tests
from restmeter.ingest.coverage.samples import report_files
from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic.mishap_notes import INHERITED_CHECKS, INHERITED_KEY
from restmeter.metrics.session import Session
from restmeter.openapi import Specification
from restmeter.openapi.grpc_part import messages_in
from restmeter.openapi.security import declared_secrets
from restmeter.openapi.specification import IGNORE_CASE_KEY
from restmeter.output.progress import track
from restmeter.proxy_addons import segments
from restmeter.proxy_addons.coverage import request_log
from restmeter.proxy_addons.folder import FORMAT
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import SEGMENT_BYTES, SEGMENT_ROWS
from restmeter.proxy_addons.redaction.paths import TemplateRedactor
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.text import Scrubber
from restmeter.proxy_addons.written import Written, note_written
from restmeter.store.bulk import as_logged, rows_of_run
from restmeter.store.database import Database

if TYPE_CHECKING:
    from restmeter.anonymize.grpc_messages import CallRedactor

log = logging.getLogger("restmeter")
_COLUMNS = ", ".join(Row._fields)
_ROWS = f"select run_id, {_COLUMNS}, {annotations.COLUMNS} from {as_logged('_store.kept_requests')}"
_FINDINGS = (
    "select distinct run_id, name as code from _store.findings where name in ? order by code"
)
_COVERAGE_FOLDER = "code-coverage"
_CACHE_BYTES = 128 << 20


def write_anonymous_copy(session: Session, out: Path, mask: bool, key_file: Path | None) -> None:
    """Write the session's runs to the new folder `out`, with pseudonyms unless `mask` is set."""
    require_empty(out)
    if mask and key_file:
        raise RestmeterError("--mask uses no key. Leave out --mask or --key-file.")
    key = None if mask else read_key(key_file)
    read_rules(session.settings)  # refuses bad rules before the long part
    database = session.database(Keep.ALL)
    runs = database.records("select * from _store.scope order by api, tool, run")
    findings = database.records(_FINDINGS, [list(INHERITED_CHECKS)])
    specs = {
        row["spec_id"]: Specification.from_document(row["document"], row["source"])
        for row in database.records("from _store.specs semi join _store.scope using (spec_id)")
    }
    documents = [json.loads(spec.document) for spec in specs.values()]
    names = [name for document in documents for name in declared_secrets(document)]
    scrubber = Scrubber(read_rules(session.settings, names), key, cache_bytes=_CACHE_BYTES)
    scrubber.public = frozenset(enum_values(documents))

    warn_once = cache(warn)

    @cache  # so that what was redacted with it can be recalled in each run and each pass
    def path_redactor(spec_id: int, *base_paths: str) -> TemplateRedactor:
        return TemplateRedactor(describe_paths(specs[spec_id], base_paths), scrubber)

    def redactor(run: Run) -> "Redactor | CallRedactor":
        spec = specs.get(run["spec_id"])
        paths = path_redactor(run["spec_id"], *run["base_paths"]) if spec else None
        of_rows = Redactor(scrubber, paths, run["decompressed"], warn_once)
        if not (messages := messages_in(spec.document if spec else None)):
            return of_rows
        from restmeter.anonymize.grpc_messages import CallRedactor

        return CallRedactor(of_rows, scrubber, messages)

    for run in track(runs, "Finding secrets"):
        learn = redactor(run).learn
        for record in _records(database, run, "Searching requests for secrets"):
            with suppress(Exception):  # reported when the row is written
                learn(annotations.row_of(record))
    with new_folder(out) as draft:
        for api, run in {run_path(r).partition("/")[0]: r for r in runs if r["spec_id"]}.items():
            scrubber.next_exchange()
            document = redact_document(json.loads(specs[run["spec_id"]].document), scrubber)
            _declare_base_paths(document, run["base_paths"])
            if run["ignore_case"]:
                document[IGNORE_CASE_KEY] = True
            write_new_file(draft / "apis" / api / "openapi.json", [json.dumps(document, indent=1)])
        for run in track(runs, "Writing runs"):
            folder = draft / "results" / run_path(run)
            manifest = _manifest(run, [f["code"] for f in findings if f["run_id"] == run["run_id"]])
            write_new_file(folder / "run.json", [json.dumps(manifest, indent=2), "\n"])
            api_folder = folder.parents[1].name
            if run["spec_id"] and api_folder != run["api"]:  # apis/ is searched by the API's name
                shutil.copy(
                    draft / "apis" / api_folder / "openapi.json", folder / RUN_SPECIFICATION
                )
            traces, notes = TraceCopy(database, run, scrubber), annotations.Annotations(scrubber)
            rows = notes.redacted_rows(_records(database, run, "Writing requests"), redactor(run))
            _write_segments(folder / segments.FOLDER, traces.following(rows), notes)
            traces.write(folder)
            _copy_coverage(database, run, folder)
        _write_skipped_pairs(runs, draft / "results")
    for api, code in {run["api"]: run["application_code"] for run in runs}.items():
        if code:
            warn(
                "the copy of %s has the same fault causes only with application_code = %s in its "
                "reader's restmeter.toml.",
                api,
                json.dumps(code),
            )
    log.info("%s: %d %s written.", out, len(runs), "run" if len(runs) == 1 else "runs")


def _records(database: Database, run: Run, description: str) -> Iterator[dict[str, Any]]:
    return track(rows_of_run(database, _ROWS, run["run_id"]), description)


def _write_skipped_pairs(runs: Iterable[Run], results: Path) -> None:
    """Keep of the experiment's record only what the scores depend on. The rest is paths."""
    if skip := sorted({(run["api"], tool) for run in runs for tool in run["skipped_tools"] or ()}):
        record = {"format": experiment_record.FORMAT, "skip": skip}
        write_new_file(results / experiment_record.NAME, [json.dumps(record), "\n"])


def _write_segments(folder: Path, rows: Iterable[Row], notes: annotations.Annotations) -> None:
    """Write rows straight to Parquet segments. A journal cannot say that a time is unknown."""
    folder.mkdir()
    for number, batch in enumerate(_batches(rows), 1):
        first = number * segments.SEQS_PER_FILE
        table = segments.to_table([row._replace(seq=seq) for seq, row in enumerate(batch, first)])
        path = segments.segment_path(folder, number)
        pq.write_table(
            notes.add_columns(table, batch), path, compression="zstd", write_page_checksum=True
        )
        note_written(folder.parent, number, Written(len(batch), batch[-1].started_at))


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum([len(part) for part in row if isinstance(part, bytes)])
        if len(batch) >= SEGMENT_ROWS or size >= SEGMENT_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _manifest(run: Run, findings: list[str]) -> dict[str, Any]:
    """The copy's `run.json`. It names the `findings` that its rows would not show."""
    return {
        "format": FORMAT,
        **{key: run[key] for key in ("api", "tool", "run", "tool_started_at")},
        "started_at": run["first_request_at"] or None,
        "budget_s": run["given_budget_s"] or run["recorded_budget_s"] or None,
        "ending": run["ending"] if run["log_format"] == "recorded" else "stopped",
        # It stays a partial run, but without a specification that list holds real paths.
        **({"expected_operations": []} if run["expected_operations"] is not None else {}),
        **({"lacks_bodies": True} if run["lacks_bodies"] else {}),
        **({INHERITED_KEY: findings} if findings else {}),
    }


def _declare_base_paths(document: dict[str, Any], base_paths: list[str]) -> None:
    """Add the base paths to a specification's servers, so that the copy needs no --base-path."""
    if base_paths:
        servers = document.get("servers")
        added = [{"url": "/" + path.lstrip("/")} for path in base_paths]
        document["servers"] = [*(servers if isinstance(servers, list) else []), *added]


def _copy_coverage(database: Database, run: Run, folder: Path) -> None:
    """Copy the coverage reports that were read, and their list. Other files could hold anything."""
    has_samples = database.records("from _store.samplings where run_id = ?", [run["run_id"]])
    source = Path(run["source"]) / _COVERAGE_FOLDER
    if has_samples and not source.is_dir():
        warn("%s is copied without code coverage: there is no %s.", run_path(run), source)
        if database.records("from _store.measured_files where run_id = ?", [run["run_id"]]):
            warn("its fault causes may change, since coverage told the application's frames.")
    elif has_samples:
        for path in report_files(source):
            copy = folder / _COVERAGE_FOLDER / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)
        if has_request_lines(source):
            lines = without_tests(source / request_log.NAME)
            write_new_file(folder / _COVERAGE_FOLDER / request_log.NAME, lines)
