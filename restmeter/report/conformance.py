"""The section on what breaks the specification or HTTP."""

from restmeter.report.parts import Part, Row, Section, Text, alert, shortened, table_parts
from restmeter.report.report_data import ReportData, group_rows


def conformance_section(data: ReportData) -> Section:
    """A table for each API, in which a finding of several runs is one row."""
    rows = data.conformance
    summary = (
        "What breaks the specification or HTTP, by operation and field, each with the first "
        "request that showed it. These findings are not counted as faults."
    )
    parts: list[Part] = [Text(summary if rows else "Nothing was found.")]
    parts += map(alert, data.conformance_gaps)
    columns = "operation field kind message requests example"
    for api, own in group_rows(rows, "api").items():
        merged = across_runs(own)
        parts += table_parts(
            f"Findings in {api}",
            merged,
            columns if data.is_single else f"{columns} runs tools",
            folded=not data.is_single and len(merged) > 12,
        )
    return Section("Conformance", parts)


def across_runs(rows: list[Row]) -> list[Row]:
    """The findings of one API, with one row for those of several runs."""
    keyed = (row | {"key": (row["operation"] or "", row["field"], row["kind"])} for row in rows)
    return [
        {key: alike[0][key] for key in ("api", "operation", "field", "kind", "message")}
        | {
            "example": f"{shortened(alike[0]['request'], 120)} → {alike[0]['status']}",
            "requests": sum(row["requests"] for row in alike),
            "runs": len(alike),
            "tools": ", ".join(sorted({row["tool"] for row in alike})),
        }
        for _, alike in sorted(group_rows(keyed, "key").items())
    ]
