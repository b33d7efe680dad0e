"""CSV and JSON for programs, Markdown and LaTeX for documents. Each yields lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from restmeter.output.cells import cells_of
from restmeter.output.latex_text import escape_latex
from restmeter.output.text import one_line, printable
from restmeter.output.values import Column, as_json, as_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
# An underscore inside a word is no emphasis. `://` and `www.` would turn into links.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def csv_lines(columns: list[Column]) -> Iterator[str]:
    """The rows as CSV, under a header.

    NULL is an empty field and empty text is `""`. Text that looks like a formula gets a `'`.
    """
    yield ",".join(_csv_field(column.name) for column in columns)
    writers = [as_text if column.is_number else _csv_field for column in columns]
    for row in zip(*(column.values for column in columns), strict=True):
        fields = ("" if v is None else write(v) for write, v in zip(writers, row, strict=True))
        yield ",".join(fields) or '""'  # readers skip a blank line


def json_lines(columns: list[Column]) -> Iterator[str]:
    """The rows as a JSON array, with one object on each line."""
    names = [as_json(column.name) for column in columns]
    count = len(columns[0].values) if columns else 0
    yield "["
    for number, row in enumerate(zip(*(column.values for column in columns), strict=True), 1):
        pairs = ", ".join(f"{name}: {as_json(v)}" for name, v in zip(names, row, strict=True))
        yield f"  {{{pairs}}}{',' if number < count else ''}"
    yield "]"


def markdown_lines(columns: list[Column]) -> Iterator[str]:
    """The rows as a Markdown table, with numbers rounded and aligned right."""
    for number, row in enumerate(_document_rows(columns, _escape_markdown)):
        yield "| " + " | ".join(row) + " |"
        if number == 0:
            yield "| " + " | ".join("---:" if c.is_number else "---" for c in columns) + " |"


def latex_lines(columns: list[Column]) -> Iterator[str]:
    """A `tabular` that needs no package."""
    yield r"\begin{tabular}{" + "".join("r" if c.is_number else "l" for c in columns) + "}"
    yield r"\hline"
    for number, row in enumerate(_document_rows(columns, escape_latex)):
        yield " & ".join(row) + r" \\"
        if number == 0:
            yield r"\hline"
    yield r"\hline"
    yield r"\end{tabular}"


def _document_rows(columns: list[Column], escape: Callable[[str], str]) -> Iterator[Sequence[str]]:
    """The headings, then each row."""
    yield [escape(column.name) for column in columns]
    cells = [cells_of(c, "", show=str if c.is_number else cache(escape)) for c in columns]
    yield from zip(*cells, strict=True)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(lambda found: "\\" + found[0], one_line(text))


def _csv_field(value: object) -> str:
    text = printable(as_text(value))
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if not text or _NEEDS_QUOTES.search(text) else text
