"""Prints texts that no cell can hold, such as stack traces, row by row below a table."""

from collections.abc import Iterator

from restmeter.output.layouts import Layout
from restmeter.output.text import one_line, printable
from restmeter.output.values import Column, as_text

_INDENT = "    "


def detail_lines(columns: list[Column], layout: Layout) -> Iterator[str]:
    """Each row's `details` under its title. Nothing is wrapped or cut, and NULLs are left out.

    Every logged line is indented, so that none can pass for a title or a label.
    """
    names = [column.name for column in columns]
    for values in zip(*(column.values for column in columns), strict=True):
        row = {n: as_text(v) for n, v in zip(names, values, strict=True) if v is not None}
        if row.keys().isdisjoint(layout.details):
            continue
        yield ""
        yield "== " + one_line("  ".join(row[name] for name in layout.detail_title if name in row))
        for name, label in layout.details.items():
            if name not in row:
                continue
            yield f"{label}:"
            if name in layout.whole:  # to be copied, and an indent within it would change it
                yield _INDENT + one_line(row[name])
                continue
            for line in printable(row[name]).replace("\r\n", "\n").rstrip("\n").split("\n"):
                yield (_INDENT + line).rstrip()
