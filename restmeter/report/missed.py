"""The sections on what no run reached: operations and code, and the requests that went astray."""

from collections.abc import Sequence

from restmeter import queries
from restmeter.output.text import count_with_noun, in_words
from restmeter.report.parts import Part, Row, Section, Text, alert, table_parts
from restmeter.report.report_data import ReportData

UNCOVERED, INFERRED, MISSED_CODE = (
    "Uncovered operations",
    "Inferred operations",
    "Least covered code",
)
UNMATCHED = "Unmatched requests"
NO_LINES = (
    "There is no line-level coverage. Record with --code or --classes, or give JaCoCo XML, "
    "Cobertura XML or LCOV with --coverage."
)
_NO_SPECIFICATION = "There is no specification. Give one with --spec FILE."
_INFERRED = (
    "There is no specification, so the operations are inferred from the traffic, and those "
    "that were never called are unknown. Give one with --spec FILE."
)
_BUSIEST = "The reason and the message are those of the run that tried the operation most often."
_SHORT_LIST = 40


def operations_section(data: ReportData) -> Section:
    """The operations that no run got a 2XX from and, without a specification, the others too."""
    rows, note = data.merged_operations, "" if data.is_single else _BUSIEST
    if not data.has_specification:
        tables = table_parts(
            "Those without a 2XX first",
            sorted(rows, key=lambda row: row["covered"]),
            f"{data.api_column}operation requests responses_2xx responses_4xx responses_5xx "
            "reason message",
            note=note,
        )
        return Section(INFERRED, [Text(_INFERRED if rows else _NO_SPECIFICATION), *tables])
    missed = [row for row in rows if not row["covered"]]
    tables = table_parts(
        "Operations without a 2XX",
        missed,
        f"{data.api_column}operation reason requests message",
        note=note,
        folded=not data.has_one_tool and len(missed) > _SHORT_LIST,
    )
    parts = tables or [Text("Every operation of the specification got a 2XX.")]
    if bare := data.apis_without_specification:
        parts.append(
            Text(f"Without a specification, what {in_words(bare)} has beyond these is unknown.")
        )
    return Section(UNCOVERED, [*parts, *unmatched_successes(data.run_facts)])


def unmatched_successes(run_facts: Sequence[Row], see: str = "") -> list[Text]:
    """The caveat, if there is cause for it, that an uncovered operation may have had a 2XX."""
    if not (count := sum(run["unmatched_2xx"] or 0 for run in run_facts)):
        return []
    text = (
        f"{count_with_noun(count, 'request')} got a 2XX but fit no operation of the specification. "
        "They cover none, so an operation that they were meant for may be listed as uncovered."
    )
    return [Text(text, is_alert=True, see=see)]


def unmatched_section(data: ReportData) -> Section:
    has_specification = not data.apis_without_specification
    rows = data.select(queries.read("select/unmatched_shapes"), {"run_id": None})
    nothing: list[Part] = [Text("No request fell outside the specification.")]
    parts = unmatched_table(rows, data.api_column, has_specification=has_specification)
    return Section(UNMATCHED, parts or nothing * has_specification)


def unmatched_table(rows: Sequence[Row], first: str, *, has_specification: bool) -> list[Part]:
    """`first` are columns to start with."""
    note = "A * stands for any part with a digit." * any(row["such_as"] for row in rows)
    note += " A 2XX here is a sign of an undocumented operation." * has_specification
    columns = f"{first}method path requests responses_2xx such_as"
    title, folded = "Requests that fit no operation", len(rows) > _SHORT_LIST
    return table_parts(title, rows, columns, note=note.strip(), folded=folded)


def code_section(data: ReportData) -> Section:
    """Every class with a line that no run covered."""
    if not data.classes:
        return Section(MISSED_CODE, [Text(NO_LINES)] * data.has_one_tool)
    rows = [row for row in data.classes if row["lines_missed"]]
    tables = table_parts(
        "Classes with the most lines missed",
        rows,
        class_columns(data.api_column, is_one_run=data.is_single),
        note="" if data.is_single else "These are the lines that no run covered.",
        folded=not data.has_one_tool and len(rows) > _SHORT_LIST,
    )
    caveats = map(alert, data.newest_code.caveats)
    return Section(MISSED_CODE, [*caveats, *(tables or [Text("Every line was covered.")])])


def class_columns(first: str, *, is_one_run: bool) -> str:
    """XML reports only count a line's branches, so those of several runs cannot be united."""
    branches = "branch_coverage" if is_one_run else ""
    return f"{first}class file lines_missed lines_total line_coverage {branches} missed_lines"
