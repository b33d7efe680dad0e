"""Says in words what one tool's runs reached, and what their owner should do next."""

from collections import Counter

from restmeter.output.cells import as_percent
from restmeter.output.text import count_with_noun, in_words
from restmeter.report import missed
from restmeter.report.parts import Part, Text, shortened
from restmeter.report.report_data import ReportData

# By the start of an operation's `reason`. The first that fits counts.
_ADVICE = {
    ("never tried",): "Add tests for {}, never tried.",
    ("mostly 401", "mostly 403"): "Sign in with enough rights for {}, mostly refused.",
    ("mostly 404",): "Use ids that exist for {}, mostly answered with 404.",
    ("mostly 400", "mostly 415", "mostly 422"): "Send valid input to {}, mostly rejected.",
    ("",): "Find out why {} mostly got another status, or no answer.",
}


def what_was_reached(data: ReportData) -> list[Part]:
    """The result, and how much of the count of faults is estimated."""
    subject = "The run" if data.is_single else f"Together, the {len(data.runs):,} runs"
    covered = []
    if operations := data.merged_operations:
        inferred, count = (sum(row[key] for row in operations) for key in ("inferred", "covered"))
        noun = "inferred operation" if inferred == len(operations) else "operation"
        some = f" ({inferred:,} of them inferred)" if 0 < inferred < len(operations) else ""
        covered.append(f"{count:,} of {count_with_noun(len(operations), noun)}{some}")
    if data.is_single and (share := data.runs[0]["line_coverage"]) is not None:
        covered.append(f"{as_percent(share)} of the lines")
    elif data.classes and not data.newest_code.caveats:
        total = sum(row["lines_total"] for row in data.classes)
        reached = total - sum(row["lines_missed"] for row in data.classes)
        covered.append(f"{as_percent(reached / total)} of the measured lines")
    causes = data.evidence.causes
    found = f"found {count_with_noun(causes, 'fault cause') if causes else 'no fault'}"
    text = (
        f"{subject} covered {in_words(covered)}, and {found}." if covered else f"{subject} {found}."
    )
    doubts = missed.unmatched_successes(data.run_facts, missed.UNMATCHED)
    return [Text(text), *[Text(data.evidence.estimates_note)] * bool(causes), *doubts]


def what_to_do(data: ReportData) -> list[Text]:
    """The next steps, the most pressing first. Each leads to its section."""
    steps = []
    if data.causes:
        worst = max(data.causes, key=lambda row: row["responses"])
        which = "the commonest fault" if data.causes[1:] else "the fault"
        responses = count_with_noun(worst["responses"], "response")
        what = shortened(worst["description"] or "", 160).removesuffix(".")
        steps.append(Text(f"Fix {which}, behind {responses}: {what}.", see="Faults"))
    if data.evidence.estimated_causes and not any(run["has_server_log"] for run in data.run_facts):
        steps.append(
            Text("To tell causes by their traces, have the API log them, and give --server-log.")
        )
    reasons = Counter(
        next(starts for starts in _ADVICE if row["reason"].startswith(starts))
        for row in data.merged_operations
        if not row["covered"]
    )
    section = missed.UNCOVERED if data.has_specification else missed.INFERRED
    steps += [
        Text(advice.format(count_with_noun(reasons[starts], "operation")), see=section)
        for starts, advice in _ADVICE.items()
        if reasons[starts]
    ]
    if data.apis_without_specification:
        steps.append(Text("Give a specification with --spec, to see what was never called."))
    least = max(data.classes, key=lambda row: row["lines_missed"], default=None)
    if least and least["lines_missed"]:
        lines = f"{least['lines_missed']:,} of its {count_with_noun(least['lines_total'], 'line')}"
        name = least["file"] or least["class"]
        name = name if (least["class"] or "") in name else f"{least['class']} in {name}"
        steps.append(Text(f"Test {name}: {lines} never ran.", see=missed.MISSED_CODE))
    elif all(run["line_coverage"] is None for run in data.runs):
        steps.append(Text("Record with --code or --classes, to see which lines never ran."))
    return steps
