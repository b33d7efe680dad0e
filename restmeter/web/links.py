"""The addresses of the served pages, and where each number leads."""

from collections.abc import Mapping
from urllib.parse import urlencode

from restmeter.queries.registry import SHARES
from restmeter.report import missed
from restmeter.report.parts import Row, Table
from restmeter.report.rendering import Listing, Navigation
from restmeter.web.lists import ListControls

SCOPE = ("api", "tool", "run")
_SECTION_PAGES = {
    "Audit": "/audit",
    "Faults": "/faults",
    "Other logged errors": "/logged",
    missed.UNCOVERED: "/operations",
    missed.INFERRED: "/operations",
    missed.MISSED_CODE: "/code",
}
_STATUSES = {f"responses_{digit}xx": f"{digit}XX" for digit in "2345"} | {"unanswered": "none"}
# Columns whose evidence is a page on the row's API, tool or run.
_SCOPED_PAGES = {
    **dict.fromkeys(("operations_covered", "operations_total"), "/operations"),
    "fault_causes": "/faults",
    **dict.fromkeys(SHARES, "/code"),
    "runs": "/runs",
}
_STATISTICS = (
    *("runs", "median", "ci_low", "ci_high", "a12", "p_value", "p_adjusted", "next_median"),
    *("average_rank", "fault_score", "efficiency_score", "effectiveness_score"),
)
_LABELS = {
    "operation": "operation",
    "cause": "fault_cause",
    "bucket": "fault_bucket",
    "signature": "fault_signature",
    "endpoint": "endpoint",
}


class Links(Navigation):
    """Makes the links of one page, which is at `path` with `params`. Each has the token."""

    is_served = True

    def __init__(self, token: str, path: str, params: Mapping[str, str]) -> None:
        self.token, self.path = token, path
        self.params = {key: value for key, value in params.items() if key != "token"}

    def to(self, path: str, /, **params: object) -> str:
        given = {key: value for key, value in params.items() if value is not None}
        return f"{path}?{urlencode(given | {'token': self.token}, errors='replace')}"

    def changed(self, changes: Mapping[str, object]) -> str:
        """This page with other parameters. None removes one."""
        return self.to(self.path, **{**self.params, **changes})

    def listing(self, table: Table, key: str) -> Listing:
        controls = ListControls(table, key, self.params, self.changed)
        return Listing(controls.page_lines, None if table.is_paged_elsewhere else controls)

    def section_link(self, title: str) -> str | None:
        if title == missed.UNMATCHED:
            scope = {key: self.params.get(key) for key in SCOPE}
            return self.to("/requests", **scope, operation="none", status="2XX")
        return self.to(_SECTION_PAGES[title])

    def tool_link(self, tool: str, row: Row) -> str | None:
        return self.to("/operation", api=row["api"], operation=row["operation"], tool=tool)

    def value_link(self, column: str, row: Row) -> str | None:
        if column in (own := row.get("links", {})):
            return str(own[column]) if own[column] else None
        scope = {key: row.get(key) for key in SCOPE}
        if column in ("runs_a", "runs_b", "median_a", "median_b"):
            column, side = column.split("_")
            row = row | {"runs": row[f"runs_{side}"]}
            scope["tool"] = row[f"tool_{side}"]
        if row.get("runs") == 0 and column != "api":
            return None
        if column in _STATISTICS and (column != "runs" or "metric" in row):
            return self.to("/runs", **scope, compared="yes")
        if column in SCOPE:
            return self._name_link(column, scope)
        if row.get("file") and (link := self._code_link(column, row, scope)):
            return link
        if "kind" in row and column in ("requests", "runs", "kind"):
            finding = {key: row[key] for key in ("operation", "field", "kind")}
            return self.to("/finding", **scope, **finding)
        if column in ("fault_cause", "description") or (column == "runs" and "fault_cause" in row):
            return self.to("/fault", api=row["api"], cause=row["fault_cause"])
        if column == "operation":
            return self.to("/operation", **scope, operation=row["operation"])
        if column in ("seq", "first_seq", "first_covered_seq") or (
            column == "path" and "seq" in row
        ):
            return self.to("/request", **scope, seq=row["seq" if column == "path" else column])
        if column in ("requests", "responses", *_STATUSES):
            labels = {name: row.get(key) for name, key in _LABELS.items()}
            is_empty = row.get(column) == 0
            status = _STATUSES.get(column)
            return None if is_empty else self.to("/requests", **scope, **labels, status=status)
        if column in ("unique_faults", "fault_signatures"):
            return self.to("/faults", **scope, by=column)
        if column == "estimated_causes":
            return self.to("/faults", **scope, **{"top-causes.estimated": "yes"})
        return self.to(_SCOPED_PAGES[column], **scope) if column in _SCOPED_PAGES else None

    def _name_link(self, column: str, scope: Row) -> str | None:
        if column == "run":
            return self.to("/run", **scope)
        if column == "api":
            return self.to("/api", api=scope["api"])
        return self.to("/runs", api=scope["api"], tool=scope["tool"])

    def _code_link(self, column: str, row: Row, scope: Row) -> str | None:
        link = self.to("/source", **scope, file=row["file"])
        if column in ("lines_missed", "lines", "first_line") and row.get("first_line"):
            return f"{link}#L{row['first_line']}"
        return link if column in ("file", "class", "lines_total", *SHARES) else None
