"""Reads a CSV with one row per run: that of `restmeter metrics`, or an aggregate of RESTgym."""

import csv
import io
import re
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.metrics.comparison.columns import AREAS, BUDGETS, METRICS, NAME, Row
from restmeter.metrics.comparison.numbers import decimal_marks, parse_number
from restmeter.queries.registry import SHARES

_RESTGYM = {
    "interactions": "requests",
    **{f"{n}xx": f"responses_{n}xx" for n in "245"},
    "covered_operations": "operations_covered",
    "unique_5xx": "unique_faults",
    "area_covered_operations": "operations_auc",
    "area_unique_5xx": "faults_auc",
    **{f"area_{kind}_coverage": f"{kind}_auc" for kind in ("branch", "line", "method")},
}
_NUMBERS = (*METRICS, "estimated_causes", *BUDGETS)
_GUARD = re.compile(r"^'(?=[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_RESTGYM_STEP = 100  # requests between the points of RESTgym's curves

Line = tuple[int, list[str]]


def is_csv(path: Path) -> bool:
    """Whether a file is named like a CSV or TSV, which may be compressed."""
    return path.is_file() and bool(re.search(r"\.[ct]sv(\.(gz|xz|zst))?$", path.name.lower()))


def read_runs(path: Path) -> list[Row]:
    """One row per run, under restmeter's column names, with None for an unknown metric."""
    delimiter, header, lines = _split_table(path)
    names = [_RESTGYM.get(name, name) for name in header]
    known = [name for name in names if name in (*NAME, *_NUMBERS, "definitions")]
    if twice := [name for name in known if known.count(name) > 1]:
        raise RestmeterError(f"{path} has two columns for {twice[0]}. Remove one.")
    if not set(names) & set(METRICS):
        raise RestmeterError(f"{path} has no metric. Name a column one of: {', '.join(METRICS)}.")
    records = []
    for number, cells in lines:
        if len(cells) < len(names) or any(cell.strip() for cell in cells[len(names) :]):
            raise RestmeterError(
                f"{path}, line {number}: {len(cells)} fields, but the header has {len(names)}. "
                "Mend or remove the line."
            )
        records.append((number, dict(zip(names, cells, strict=False))))
    marks = decimal_marks((r[k] for _, r in records for k in _NUMBERS if k in r), delimiter)
    rows = [
        _parse_row(record, marks, f"{path}, line {n}", f"{path.name}:{n}") for n, record in records
    ]
    if not rows:
        raise RestmeterError(f"{path} has a header but no runs.")
    if {"covered_operations", "unique_5xx"} & set(header):
        _mark_as_restgym(rows)
    return rows


def _split_table(path: Path) -> tuple[str, list[str], list[Line]]:
    """The file's delimiter, its header, and the numbered lines below that.

    The header is the first line that names `api` and `tool`, under any delimiter.
    """
    text = read_text(path)
    problem = "no line names the columns api and tool"
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        try:
            lines = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
        except csv.Error as error:
            problem = f"line {reader.line_num}: {error}"
            continue
        for index, (_, cells) in enumerate(lines):
            header = [re.sub(r"[\s-]+", "_", c.strip("\ufeff").strip().lower()) for c in cells]
            if {"api", "tool"} <= set(header):
                while not header[-1]:
                    header.pop()
                return delimiter, header, [line for line in lines[index:] if line[1] != cells]
    raise RestmeterError(
        f"{path} is not a table of runs: {problem}. To write one: "
        "restmeter metrics SOURCE -o runs.csv"
    )


def _parse_row(record: dict[str, str], marks: str, where: str, unnamed: str) -> Row:
    row: Row = {key: _GUARD.sub("", record.get(key, unnamed).strip()) for key in NAME}
    if empty := [key for key in NAME if not row[key]]:
        raise RestmeterError(f"{where}: {empty[0]} is empty. Fill it in, or remove the line.")
    row["definitions"] = record.get("definitions", "").strip().lower() or None
    for key in _NUMBERS:
        cell = record.get(key, "")
        try:
            row[key] = value = parse_number(cell, marks)
            if key in SHARES and value and value > 1:
                raise ValueError("is above 1. Write a share such as 0.8, or 80%")
            if "%" in cell and key not in (*SHARES, *AREAS):
                raise ValueError("is a percentage. Write the count")
        except ValueError as error:
            raise RestmeterError(f"{where}: {key} is {cell!r}, which {error}.") from None
    return row


def _mark_as_restgym(rows: list[Row]) -> None:
    """Give the rows of a RESTgym aggregate their definitions and their kind of budget.

    Its two files share a header, but an area by request is at most 1% of the final value.
    """
    ratios = [
        row[area] / row[total]
        for row in rows
        for area, total in (
            ("operations_auc", "operations_covered"),
            ("faults_auc", "unique_faults"),
        )
        if row[area] and row[total]
    ]
    by_request = bool(ratios) and max(ratios) < 2 / _RESTGYM_STEP
    for row in rows:
        row["definitions"] = "restgym"
        row["budget_kind"] = "requests" if by_request else "time"
        if by_request:
            row["budget_requests"] = row["requests"]
