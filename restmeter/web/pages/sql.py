"""The SQL box, with the views' documentation."""

import pyarrow as pa

from restmeter import queries
from restmeter.errors import RestmeterError
from restmeter.metrics.session import view_variables
from restmeter.report.parts import Part, Table
from restmeter.web.visit import DOWNLOAD_FORMATS, Download, Page, Visit, one_section

_MOST_SHOWN, _MOST_SAVED = 1000, 1_000_000
_EXAMPLE = "select api, tool, run, operations_covered, fault_causes\nfrom run_metrics"


def sql_page(visit: Visit) -> Page:
    parts: list[Part] = []
    error = ""
    if visit.get("q"):
        try:
            rows = _ask(visit, _MOST_SHOWN)
            note = f"These are the first {_MOST_SHOWN:,} rows. A download has all."
            is_cut = rows.num_rows > _MOST_SHOWN
            parts = [Table("Result", rows[:_MOST_SHOWN], note * is_cut, is_verbatim=True)]
        except RestmeterError as failure:
            error = str(failure)
    values = {
        "query": visit.get("q") or _EXAMPLE,
        "error": error,
        "formats": DOWNLOAD_FORMATS if parts else (),
        "views": queries.public_views(),
        "limits": visit.services.sql_box.limits,
    }
    return Page("SQL", one_section(parts), template="sql.html", values=values, is_live=False)


def rows_file(visit: Visit) -> Download:
    rows = _ask(visit, _MOST_SAVED)
    if rows.num_rows > _MOST_SAVED:
        raise RestmeterError(
            f"the result has over {_MOST_SAVED:,} rows. Use `restmeter sql -o FILE`."
        )
    return Download.of_rows("result", rows, visit.require("format"))


def _ask(visit: Visit, most: int) -> pa.Table:
    """One row more than `most`, if there is one."""
    study, settings = visit.snapshot.study, visit.snapshot.options.settings
    return visit.services.sql_box.ask(
        study.path, view_variables(settings), visit.require("q"), most + 1
    )
