"""Writes a report's figures as PDF, SVG and PNG, and its tables as LaTeX."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from matplotlib.lines import Line2D

from restmeter.errors import RestmeterError
from restmeter.output.formats import latex_lines
from restmeter.report import drawing
from restmeter.report.numbers import rounded_by_metric
from restmeter.report.parts import Chart, Charts, Section, Table

# Without dates, the same study gives the same bytes.
_METADATA: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable_folder_error(folder, error) from error


def write_figures_and_tables(folder: Path, sections: Sequence[Section]) -> None:
    """Write each chart and table of the sections to files that are named after their titles."""
    taken: set[str] = set()

    def stem(*words: str) -> Path:
        """A path that is not yet taken, without a suffix.

        Names come from logs, so only their letters and digits reach a path.
        """
        name = re.sub("[^a-z0-9]+", "-", " ".join(w[:60] for w in words).lower()).strip("-")
        free = next(n for i in count(1) if (n := name if i == 1 else f"{name}-{i}") not in taken)
        taken.add(free)
        return folder / free

    try:
        for section in sections:
            for part in section.parts:
                if isinstance(part, Table):
                    columns = rounded_by_metric(part.columns, percent=False)
                    text = "".join(f"{line}\n" for line in latex_lines(columns))
                    stem(section.title, part.title).with_suffix(".tex").write_text(text, "utf-8")
                elif isinstance(part, Charts):
                    for chart in part.charts:
                        _save_chart(stem(section.title, part.title, chart.name), chart, part)
    except OSError as error:
        raise _unwritable_folder_error(folder, error) from error


def _save_chart(stem: Path, chart: Chart, group: Charts) -> None:
    """Save a chart in each format. Away from the page, each figure needs a legend of its own."""
    with drawing.report_style():
        figure = chart.draw()
        if group.legend:
            figure.legend(
                [Line2D([], [], **look.line) for look in group.legend.values()],
                [drawing.short_label(tool) for tool in group.legend],
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                ncols=2,
                frameon=False,
            )
        box = figure.get_tightbbox().padded(0.05)
        for kind, metadata in _METADATA.items():
            figure.savefig(
                stem.with_suffix(f".{kind}"), dpi=200, bbox_inches=box, metadata=metadata
            )


def _unwritable_folder_error(folder: Path, error: OSError) -> RestmeterError:
    return RestmeterError(
        f"cannot write to {folder}: {error.strerror or error}. Give --figures a writable folder."
    )
