"""What a report opens with: a few numbers, the result in words, and the caveats."""

import re
from typing import NamedTuple

from restmeter.errors import muting_this_thread
from restmeter.metrics import advice, audit, comparison
from restmeter.metrics.bodiless import warn_if_bodiless
from restmeter.output.cells import as_percent
from restmeter.output.text import count_with_noun
from restmeter.report import leads, next_steps
from restmeter.report.parts import Bullets, Part, Row, Section, Text, sentence
from restmeter.report.report_data import ReportData


class KeyNumber(NamedTuple):
    """One of the numbers at the top of the page, with the column that it is a sum or a value of."""

    value: str
    label: str
    column: str


def headline(data: ReportData) -> list[KeyNumber]:
    causes = "fault cause" + "s" * (data.evidence.causes != 1)
    if data.evidence.estimated_causes:
        causes += f", {data.evidence.estimated_causes:,} estimated"
    figures = [KeyNumber(f"{len(data.runs):,}", "runs", "runs")] * (not data.is_single)
    figures += [
        KeyNumber(f"{sum(run['requests'] for run in data.runs):,}", "requests", "requests"),
        KeyNumber(f"{data.evidence.causes:,}", causes, "fault_causes"),
    ]
    by_any = "" if data.is_single else " by some run"
    if operations := data.merged_operations:
        inferred = sum(row["inferred"] for row in operations)
        label = f"operations covered{by_any}" + f", with {inferred:,} inferred" * bool(inferred)
        label = "inferred operations with a 2XX" if inferred == len(operations) else label
        covered = f"{sum(row['covered'] for row in operations):,} of {len(operations):,}"
        figures.append(KeyNumber(covered, label, "operations_covered"))
    return figures + (coverage_numbers(data.runs[0]) if data.is_single else [])


def coverage_numbers(run: Row) -> list[KeyNumber]:
    """A run's line and branch coverage, as far as they were measured."""
    return [
        KeyNumber(as_percent(run[name]), name.replace("_", " "), name)
        for name in ("line_coverage", "branch_coverage")
        if run[name] is not None
    ]


def summary_section(data: ReportData) -> Section:
    """The result and how sure it is. Make it last, since the other sections add to the warnings."""
    parts: list[Part] = [
        *(next_steps.what_was_reached(data) if data.has_one_tool else leads.who_is_ahead(data)),
        _audit_verdict(data),
    ]
    if data.has_one_tool and (steps := next_steps.what_to_do(data)):
        parts.append(Bullets("What to do next", steps))
    if caveats := _caveats(data):
        parts.append(Bullets("Caveats", [Text(sentence(each)) for each in caveats], is_alert=True))
    return Section("Summary", parts)


def _audit_verdict(data: ReportData) -> Text:
    if data.left_out:
        text = (
            f"The audit finds errors in {len(data.left_out):,} of {len(data.runs):,} runs. Those "
            "are left out of the scores, statistics and figures. The faults, operations and lines "
            "that they reached still count in the lists."
        )
    elif data.failed:
        text = "The audit finds errors. Read it before you use these numbers."
    elif data.findings:
        text = (
            f"The audit finds no error, and gives {count_with_noun(len(data.findings), 'warning')}."
        )
    else:
        return Text("The audit finds nothing wrong.")
    return Text(text, is_alert=bool(data.failed), see="Audit")


def _caveats(data: ReportData) -> list[str]:
    """All that the terminal says of these runs, for this report or for `metrics` and `compare`."""
    session = data.session
    with muting_this_thread():  # these are for the page alone
        warn_if_bodiless(session.database(), "unique_faults is unknown")
        if data.results and not data.has_one_tool:
            comparison.warn_of_thin_samples(data.results)
            comparison.warn_of_fault_counts(data.results, data.results.choose())
    remarks = [*advice.filtered_code(session.database()), *audit.lost_rows(session)]
    remarks += data.newest_code.caveats
    said = list(dict.fromkeys([*session.errors, *session.warnings, *remarks]))
    said = [one for one in said if not any(other.startswith(f"{one} ") for other in said)]
    # What the audit says of several runs, with other numbers for each, stands here once.
    audited = {row["message"] for row in data.findings}
    alike: dict[str, list[str]] = {}
    for one in said:
        alike.setdefault(re.sub(r"\d[\d,.]*", "0", one) if one in audited else one, []).append(one)
    more = " The audit has the like for other runs."
    return [first + more * bool(others) for first, *others in alike.values()]
