"""The rows that several sections of a report need, each read once."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from restmeter import queries
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics import audit, comparison, faults, missed_code
from restmeter.metrics.cause_evidence import weigh_evidence
from restmeter.metrics.comparison.leaders import Lead, find_leads
from restmeter.metrics.conformance import findings_with_examples, list_gaps
from restmeter.metrics.operations import list_operations
from restmeter.metrics.session import Session
from restmeter.output.text import count_with_noun
from restmeter.report.drawing import looks
from restmeter.report.parts import Row
from restmeter.store.bulk import bound_cache


class ReportData:
    """The rows that the sections of one report share. Most are read when first needed.

    Runs with audit errors are `failed`. Unless there is a single run, they are also `left_out` of
    `sound`, the curves and `results`, which is None if there is nothing to compare.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        # With everything, since asking for more later would read the logs again.
        bound_cache(session.database(Keep.ALL, Details.ALL))
        self.runs = self.select("from main.run_metrics")
        self.findings: list[Row] = audit.audit_runs(session).to_pylist()
        self.is_single = len(self.runs) == 1
        self.failed = {run_name(row) for row in self.findings if row["severity"] == "error"}
        self.sound = [r for r in self.runs if self.is_single or run_name(r) not in self.failed]
        left_out = set(map(run_name, self.runs)) - set(map(run_name, self.sound))
        self.left_out = [list(name) for name in sorted(left_out)]
        self.results = (
            comparison.load_results(session) if self.sound and not self.is_single else None
        )
        self.apis = list(group_rows(self.runs, "api"))
        self.looks = looks(sorted(group_rows(self.runs, "tool")))
        self.has_one_tool = len(self.looks) == 1
        self.apis_without_specification = sorted(
            {run["api"] for run in self.runs if run["operations_total"] is None}
        )
        self.evidence = weigh_evidence(session)

    def select(self, sql: str, params: Row | None = None) -> list[Row]:
        rows: list[Row] = self.session.select(sql, params).to_pylist()
        return rows

    @property
    def title(self) -> str:
        if self.is_single:
            return " / ".join(run_name(self.runs[0]))
        apis = self.apis[0] if len(self.apis) == 1 else count_with_noun(len(self.apis), "API")
        if self.has_one_tool:
            return f"{len(self.runs):,} runs of {self.runs[0]['tool']} on {apis}"
        return f"{count_with_noun(len(self.looks), 'tool')} on {apis}"

    @property
    def api_column(self) -> str:
        """What a list's columns start with, to tell several APIs apart."""
        return "api " if len(self.apis) > 1 else ""

    @property
    def has_specification(self) -> bool:
        """Whether any run has one."""
        return any(run["operations_total"] is not None for run in self.runs)

    @cached_property
    def causes(self) -> list[Row]:
        return self.select("from main.fault_causes")

    @cached_property
    def cause_examples(self) -> list[Row]:
        """The causes, each with its smallest request and its trace."""
        return list(faults.list_faults(self.session, "cause").to_pylist())

    @cached_property
    def other_errors(self) -> list[Row]:
        has_any = self.evidence.other_errors
        return list(faults.list_faults(self.session, "logged").to_pylist()) if has_any else []

    @cached_property
    def conformance(self) -> list[Row]:
        return list(findings_with_examples(self.session).to_pylist())

    @cached_property
    def conformance_gaps(self) -> list[str]:
        return list_gaps(self.session)

    @cached_property
    def curves(self) -> list[Row]:
        return self.select(queries.read("select/median_curves"), {"left_out": self.left_out})

    @cached_property
    def operations(self) -> list[Row]:
        """One row per API, operation and tool."""
        return self.select(queries.read("select/operations_by_tool"), {"left_out": self.left_out})

    @cached_property
    def run_operations(self) -> list[Row]:
        """One row per run and operation."""
        return list(list_operations(self.session).to_pylist())

    @cached_property
    def merged_operations(self) -> list[Row]:
        return merge_operations(self.run_operations)

    @cached_property
    def run_facts(self) -> list[Row]:
        return self.select(queries.read("select/run_facts"))

    @cached_property
    def newest_code(self) -> missed_code.NewestCode:
        return missed_code.newest_code(self.run_facts)

    @cached_property
    def classes(self) -> list[Row]:
        """One row per API and class, with the lines that no run of the newest code covered."""
        return missed_code.list_classes(self.session, self.newest_code)

    @cached_property
    def pairs(self) -> list[Row]:
        return list(comparison.pair_table(self.results).to_pylist()) if self.results else []

    @cached_property
    def ranks(self) -> list[Row]:
        return list(comparison.rank_table(self.results).to_pylist()) if self.results else []

    @cached_property
    def leads(self) -> list[Lead]:
        """Who is ahead on each API in operations, faults and code."""
        leads = find_leads(self.pairs)
        known = {lead.metric for lead in leads}
        choices = (
            ["operations_covered"],
            ["fault_causes", "unique_faults"],
            ["branch_coverage", "line_coverage"],
        )
        metrics = [next(filter(known.__contains__, names), None) for names in choices]
        return [lead for metric in metrics for lead in leads if lead.metric == metric]


def merge_operations(run_operations: Iterable[Row]) -> list[Row]:
    """One row per API and operation. A reason is that of the run that tried it most often."""
    merged = []
    for rows in group_rows(run_operations, "api").values():
        for own in group_rows(rows, "operation").values():
            busiest = max(own, key=lambda row: (row["covered"], row["requests"]))
            kept = ("api", "operation", "covered", "inferred", "reason", "message")
            summed = ("requests", "responses_2xx", "responses_4xx", "responses_5xx")
            row = {key: busiest[key] for key in kept}
            merged.append(row | {key: sum(each[key] for each in own) for key in summed})
    return merged


def group_rows(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def run_name(row: Row) -> tuple[str, str, str]:
    return row["api"], row["tool"], row["run"]
