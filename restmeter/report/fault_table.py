"""A paper's table of faults: which tools found each cause, and in how many of their runs."""

from collections import Counter

from restmeter import queries
from restmeter.output.latex_table import PaperColumn
from restmeter.report.numbers import UNKNOWN
from restmeter.report.report_data import ReportData, group_rows

TITLE = "By tool"
NOTE = (
    "How many of each tool's runs found the cause, in the whole run unless --until or "
    "--max-requests cuts it. Runs with audit errors do not count. An estimate rests on the "
    "response's message or status, and on no trace."
)


def fault_columns(data: ReportData) -> list[PaperColumn]:
    """A row for each cause, and one with each API's totals. There are none without a cause."""
    rows = data.select(queries.read("select/causes_by_tool"), {"left_out": data.left_out})
    descriptions = {(row["api"], row["fault_cause"]): row["description"] for row in data.causes}
    uses = Counter((api, description) for (api, _), description in descriptions.items())
    lines: list[tuple[str, str, dict[str, str]]] = []
    for api, of_api in group_rows(rows, "api").items():
        for cause, own in group_rows(of_api, "fault_cause").items():
            text = descriptions[api, cause]
            text += f" [{cause}]" * (uses[api, text] > 1) + " (estimate)" * own[0]["is_estimate"]
            lines.append((api, text, {r["tool"]: f"{r['finding']}/{r['runs']}" for r in own}))
        totals = {row["tool"]: str(row["causes_of_tool"]) for row in of_api}
        lines.append((api, "Distinct causes in all", totals))
    if not lines:
        return []
    apis, texts, counts = zip(*lines, strict=True)
    return [
        PaperColumn("API", apis, "group"),
        PaperColumn("Fault cause", texts, "text"),
        *(
            PaperColumn(tool, [line.get(tool, UNKNOWN) for line in counts], "number")
            for tool in sorted(group_rows(rows, "tool"))
        ),
    ]
