"""The list of runs, one run, and two side by side."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.metrics.comparison.columns import AREAS, name_of
from restmeter.queries.registry import METRICS
from restmeter.report import missed
from restmeter.report.closing_sections import RUN_COLUMNS
from restmeter.report.numbers import UNKNOWN, told_apart
from restmeter.report.parts import Part, Row, Section, Table, Text, table_parts
from restmeter.report.report_data import run_name
from restmeter.report.summary import KeyNumber, coverage_numbers
from restmeter.web.pages import faults, operations
from restmeter.web.pages.run_curves import run_charts
from restmeter.web.visit import NotFound, Page, Visit, one_section, within

_SIDES = ("a", "b")


def all_runs(visit: Visit) -> Page:
    if visit.get("compared"):
        return _compared_runs(visit)
    failed = visit.snapshot.data.failed
    rows = [
        row | {"audit": "errors" if run_name(row) in failed else None}
        for row in visit.in_scope(visit.snapshot.data.runs)
    ]
    parts = table_parts("Runs", rows, f"{RUN_COLUMNS} audit")
    values = {"choices": _choices(visit.run_facts), "chosen": {}}
    return Page("Runs", one_section(parts), visit.scope, template="compare.html", values=values)


def _compared_runs(visit: Visit) -> Page:
    """The values behind the medians and the scores. A budget cuts these, and not a run's pages."""
    results = visit.snapshot.data.results
    rows = visit.in_scope(results.rows if results else ())
    whole = {run_name(row): row for row in visit.snapshot.data.runs}
    rows = [
        row
        | {"links": {key: None for key, value in whole[run_name(row)].items() if row[key] != value}}
        for row in rows
    ]
    note = "These are the runs without audit errors, each up to the budget."
    parts = table_parts("Runs", rows, " ".join([RUN_COLUMNS, *AREAS]), note=note)
    return Page("Runs, as compared", one_section(parts or [Text("No run counts.")]), visit.scope)


def one_run(visit: Visit) -> Page:
    snapshot, facts = visit.snapshot, visit.facts
    (run,) = visit.in_scope(snapshot.data.runs)
    findings = visit.in_scope(snapshot.data.findings)
    has_errors = any(row["severity"] == "error" for row in findings)
    audit: list[Part] = [Text("The audit finds errors in this run.", is_alert=True)] * has_errors
    audit += table_parts("Audit", findings, "severity check message", folded=not has_errors)
    curves = [
        *run_charts(snapshot, "By time", {"": facts}),
        *run_charts(snapshot, "By request", {"": facts}, "requests"),
    ]
    unmatched = missed.unmatched_table(
        [row | visit.scope for row in snapshot.select("unmatched_shapes", run_id=facts["run_id"])],
        "",
        has_specification=run["operations_total"] is not None,
    )
    sections = [
        Section("", [Text(f"Read from {facts['source']}."), *audit]),
        Section("Faults", faults.cause_table(visit)),
        Section("Operations", [*operations.operation_table(visit), *unmatched]),
        Section("Progress", curves),
        Section("Metrics", [_metrics_table(visit, {"value": run})]),
    ]
    return Page(" / ".join(run_name(run)), sections, visit.scope, _headline(run))


def side_by_side(visit: Visit) -> Page:
    snapshot = visit.snapshot
    named = {name_of(facts): facts for facts in snapshot.run_facts}
    chosen = {side: visit.require(side) for side in _SIDES}
    if unknown := [label for label in chosen.values() if label not in named]:
        raise NotFound(f"there is no run {unknown[0]}.")
    run_facts = {side.upper(): named[label] for side, label in chosen.items()}
    first, second = run_facts.values()
    if first is second or first["api"] != second["api"]:
        raise RestmeterError("choose two different runs of one API.")
    metrics = {name_of(run): run for run in snapshot.data.runs}
    runs = {side: metrics[name_of(facts)] for side, facts in run_facts.items()}
    labelled = {f"{side}: {p['tool']} / {p['run']}": p for side, p in run_facts.items()}
    alerts: list[Part] = [
        Text(f"The audit finds errors in run {side}.", is_alert=True, see="Audit")
        for side, run in runs.items()
        if run_name(run) in snapshot.data.failed
    ]
    caveat = Text("Two runs differ by chance too. The API's page tests whether their tools differ.")
    sections = [
        Section("", [*alerts, caveat, _metrics_table(visit, runs)]),
        Section(
            "Progress",
            run_charts(snapshot, "By time", labelled)
            or run_charts(snapshot, "By request", labelled, "requests"),
        ),
        Section("Only one of them", _differences(visit, run_facts)),
    ]
    values = {
        "choices": _choices(within({"api": first["api"]}, snapshot.run_facts)),
        "chosen": chosen,
    }
    scope = {"api": first["api"]}
    return Page("Two runs side by side", sections, scope, template="compare.html", values=values)


def _differences(visit: Visit, run_facts: dict[str, Row]) -> list[Part]:
    snapshot, sides = visit.snapshot, {run_name(facts): side for side, facts in run_facts.items()}

    def with_side(rows: Iterable[Row]) -> list[Row]:
        return [row | {"found_by": sides[run_name(row)]} for row in rows if run_name(row) in sides]

    def alone(rows: Iterable[Row], key: str) -> list[Row]:
        own = with_side(rows)
        both = set.intersection(*({r[key] for r in own if r["found_by"] == s} for s in run_facts))
        return [row for row in own if row[key] not in both]

    covered = alone((row for row in snapshot.data.run_operations if row["covered"]), "operation")
    causes = alone(snapshot.causes_by_run, "fault_cause")
    digests = {facts["lines_digest"] for facts in run_facts.values()}
    has_lines = len(digests) == 1 and None not in digests
    run_ids = [facts["run_id"] for facts in run_facts.values()]
    lines = with_side(snapshot.select("lines_of_one_run", run_ids=run_ids)) if has_lines else []
    tables = [
        *table_parts("Operations", covered, "operation found_by responses_2xx first_covered_seq"),
        *table_parts("Fault causes", causes, "description found_by responses first_seq"),
        *table_parts("Lines", lines, "file found_by lines line_numbers"),
    ]
    same = "operations, fault causes and lines" if has_lines else "operations and fault causes"
    unknown = Text("Their lines cannot be compared, since they did not both measure the same ones.")
    return (tables or [Text(f"They reached the same {same}.")]) + [unknown] * (not has_lines)


def _metrics_table(visit: Visit, runs: dict[str, Row]) -> Table:
    """A row for each metric, and a column for each run."""
    rows = []
    for metric in METRICS:
        values = {side: run[metric.name] for side, run in runs.items()}
        if known := [value for value in values.values() if value is not None]:
            texts = told_apart(metric.name, known)
            links = {side: visit.links.value_link(metric.name, run) for side, run in runs.items()}
            cells = {side: texts.get(value, UNKNOWN) for side, value in values.items()}
            name = metric.name.replace("_", " ")
            rows.append({"name": name, **cells, "links": links})
    shown = pa.Table.from_pylist(rows).select(["name", *runs])
    return Table("All numbers", shown, context=rows)


def _headline(run: Row) -> list[KeyNumber]:
    noun = "fault cause" if run["fault_causes"] == 1 else "fault causes"
    figures = [KeyNumber(f"{run['requests']:,}", "requests", "requests")]
    if run["fault_causes"] is not None:
        figures.append(KeyNumber(f"{run['fault_causes']:,}", noun, "fault_causes"))
    if run["operations_total"] is not None:
        covered = "{operations_covered:,} of {operations_total:,}".format(**run)
        figures.append(KeyNumber(covered, "operations covered", "operations_covered"))
    return figures + coverage_numbers(run)


def _choices(run_facts: list[Row]) -> list[str]:
    """The runs that have another of their API to be compared with."""
    runs_by_api = Counter(facts["api"] for facts in run_facts)
    return [name_of(facts) for facts in run_facts if runs_by_api[facts["api"]] > 1]
