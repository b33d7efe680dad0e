"""A report's table as a paper has it: plain headings, and one precision down each column."""

from collections.abc import Sequence
from typing import Any, Literal

from restmeter.output.cells import as_percent
from restmeter.output.latex_table import PaperColumn
from restmeter.output.values import Column, as_text
from restmeter.queries.registry import CURVES, SHARES
from restmeter.report.numbers import IN_UNITS_OF_METRIC, UNKNOWN, decimals_apart, in_shown_unit
from restmeter.report.parts import Table

# Any other name only loses its underscores.
_HEADINGS = {
    "api": "API",
    "apis": "APIs",
    "tool_a": "Tool A",
    "tool_b": "Tool B",
    "median_a": "Median A",
    "median_b": "Median B",
    "a12": "A12",
    "p_value": "p",
    "p_adjusted": "p (Holm)",
    "friedman_p": "p (Friedman)",
    "ci_low": "Lower bound",
    "ci_high": "Upper bound",
    "normalised_score": "Share of best (%)",
    "next": "Runner-up",
    "next_median": "Its median",
    "fault_cause": "Cause ID",
    "estimated_responses": "Of them estimated",
    "estimated_causes": "Of them estimated",
    "responses_2xx": "2XX",
    "responses_4xx": "4XX",
    "responses_5xx": "5XX",
    "lines_total": "Lines in all",
    "budget_s": "Budget (s)",
    "budget_requests": "Budget (requests)",
} | {metric.area: f"Area under {metric.name.replace('_', ' ')}" for metric in CURVES if metric.area}
_LEFT_OUT = ("runs_a", "runs_b")  # the table of medians has them
_TEXTS = ("operation", "file", "path", "specification", "such_as")
_REMARKS = {
    "description": "",
    "message": "",
    "note": "",
    "example": "Example: ",
    "missed_lines": "Missed: ",
    "better_than": "Significantly above: ",
    "badges": "",
    "tools": "Found by: ",
}
_P_VALUES = ("p_value", "p_adjusted", "friedman_p")
_SCORES = ("fault_score", "efficiency_score", "effectiveness_score", "average_rank", "a12")
_DECIMALS = dict.fromkeys(_P_VALUES, 3) | dict.fromkeys(_SCORES, 2) | {"normalised_score": 1}
_SHORT_NOTE = 12  # characters
_MOST_DECIMALS, _USUAL_DECIMALS = 4, 2


def paper_columns(table: Table) -> list[PaperColumn]:
    """The table's columns. Its rows are grouped by their metric or else by their API."""
    if table.shades:  # its other columns are tools
        first, *tools = table.columns
        counts = [PaperColumn(c.name, [v or UNKNOWN for v in c.values], "number") for c in tools]
        return [PaperColumn(_heading(first.name), first.values, "text"), *counts]
    columns = {column.name: column for column in table.columns if column.name not in _LEFT_OUT}
    group = next((name for name in ("metric", "api") if name in columns), None)
    order = list(range(table.rows.num_rows))
    if group and len(set(keys := columns[group].values)) < len(keys):
        places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
        order.sort(key=lambda row: places[keys[row]])
    else:
        group = None
    shown = []
    for name, column in columns.items():
        cells = _cells(column, columns)
        role = "group" if name == group else _role(column)
        shown.append(PaperColumn(_heading(name), [cells[row] for row in order], role))
    return shown


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name.replace("_", " ").capitalize()) + " (%)" * (name in SHARES)


def _role(column: Column) -> Literal["number", "name", "text", "remark"]:
    if column.is_number or column.name == "significant":
        return "number"
    if column.name == "note" and all(len(note or "") <= _SHORT_NOTE for note in column.values):
        return "name"
    return "remark" if column.name in _REMARKS else "text" if column.name in _TEXTS else "name"


def _cells(column: Column, columns: dict[str, Column]) -> list[str]:
    name, values = column.name, column.values
    if name == "metric":
        return list(map(_heading, values))
    if not column.is_number:
        return ["" if v is None else _REMARKS.get(name, "") + _text(v) for v in values]
    if name in SHARES:
        return [UNKNOWN if v is None else as_percent(v).removesuffix("%") for v in values]
    if name in IN_UNITS_OF_METRIC and "metric" in columns:
        metrics = columns["metric"].values
        decimals = _decimals_of_medians(metrics, columns)
        values = [v and in_shown_unit(m, v) for m, v in zip(metrics, values, strict=True)]
    else:
        known = [value for value in values if value is not None]
        exact = (n for n in range(_MOST_DECIMALS) if all(round(v, n) == v for v in known))
        decimals = _DECIMALS.get(name, next(exact, _USUAL_DECIMALS))
    return [_number(value, decimals) for value in values]


def _decimals_of_medians(metrics: Sequence[str], columns: dict[str, Column]) -> int:
    """As many as the metric needs that needs most to keep its different medians apart."""
    medians: dict[str, set[float]] = {}
    for name in IN_UNITS_OF_METRIC:
        if name in columns and "median" in name:
            for metric, value in zip(metrics, columns[name].values, strict=True):
                medians.setdefault(metric, set()).update(() if value is None else [value])
    return min(max(map(decimals_apart, medians, medians.values()), default=1), _MOST_DECIMALS)


def _number(value: float | None, decimals: int) -> str:
    """A number with just these decimals. Only zero reads as zero."""
    if value is None:
        return UNKNOWN
    if value > 0 and not round(value, decimals):
        return f"<{10**-decimals:.{decimals}f}"
    return f"{value:,.{decimals}f}"


def _text(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else as_text(value)
