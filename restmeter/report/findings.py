"""The faults, and what a single tool reached. A run with audit errors still counts here."""

from restmeter import queries
from restmeter.report.material import Material, grouped
from restmeter.report.parts import Faults, Part, Row, Section, Text, shortened, table

_MOST_FAULTS = 600  # shared among the APIs
_LONGEST_CURL = 2000


def faults(material: Material) -> Section:
    if not material.faults:
        return Section("Faults", [Text("No request got a 5XX.")])
    parts: list[Part] = [
        Text(
            "One entry for each fault signature, those with the most responses first. "
            "Open one for a command that sends its request again."
        )
    ]
    apis = grouped(material.faults, "api")
    for api, rows in apis.items():
        rows = sorted(rows, key=lambda row: (-row["responses"], row["fault_signature"]))
        shown = rows[: max(1, min(200, _MOST_FAULTS // len(apis)))]
        parts.append(Faults(api, [_fault(row) for row in shown], len(rows)))
    return Section("Faults", parts)


def only_one_tool(material: Material) -> Section:
    apis = {
        api for api, runs in grouped(material.runs, "api").items() if len(grouped(runs, "tool")) > 1
    }
    if not apis:
        return Section("Only one tool", [])
    operations = [
        own[0]
        for rows in grouped((row for row in material.operations if row["ever"]), "api").values()
        for own in grouped(rows, "operation").values()
        if len(own) == 1
    ]
    own_faults = [
        row | {"tool": row["tools"][0]} for row in material.faults if len(row["tools"]) == 1
    ]
    lines = material.select(queries.read("select/line_stretches"), {"tools": 1})
    lines.sort(key=lambda row: -row["lines"])
    parts: list[Part] = []
    for title, rows, columns in (
        ("Operations", operations, "api tool operation"),
        ("Faults", own_faults, "api tool fault_signature description runs"),
        ("Lines", lines, "api tool file first_line last_line lines"),
    ):
        rows = [row for row in rows if row["api"] in apis]
        parts += table(title, rows, columns, folded=len(rows) > 15)
    summary = (
        "What one tool reached in some run, and no other tool in any."
        if parts
        else ("No operation, fault or measured line was reached by one tool alone.")
    )
    return Section("Only one tool", [Text(summary), *parts])


def _fault(row: Row) -> Row:
    """A command that is too long is dropped, since part of one would send another request."""
    return row | {
        "description": shortened(row["description"] or "", 300),
        "frame": shortened(row["frame"] or "", 300),
        "operations": shortened(", ".join(row["operations"] or ()), 400),
        "curl": row["curl"] if len(row["curl"] or "") <= _LONGEST_CURL else None,
    }
