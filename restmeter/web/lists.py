"""Search, filters, order and pages for any table. They are in the address, under its key."""

from collections.abc import Callable, Mapping
from functools import cached_property

from restmeter.report.parts import Line, Table

_PAGE_ROWS = 100
_MOST_CHOICES = 60
# The columns that get a filter, where they have several values.
_FILTERED = (
    *("api", "tool", "metric", "significant", "covered", "reason", "evidence", "kind"),
    *("severity", "check", "method", "state", "trigger", "gate", "result", "passed", "found_by"),
    "estimated",
)


class ListControls:
    """What the address asks of one table on one page, and the links that ask for something else."""

    def __init__(
        self,
        table: Table,
        key: str,
        params: Mapping[str, str],
        link: Callable[[Mapping[str, object]], str],
    ) -> None:
        self._table, self._link, self.key = table, link, key
        self._own = {
            name.removeprefix(f"{key}."): value
            for name, value in params.items()
            if name.startswith(f"{key}.") and value
        }
        self.search = self._own.get("q", "")
        self.is_used = bool(self._own)
        # What this table's form must pass on. A new search starts at the first page.
        self.kept = {
            name: value
            for name, value in params.items()
            if not name.startswith(f"{key}.") or name == f"{key}.sort"
        }

    @cached_property
    def filters(self) -> dict[str, tuple[list[str], str]]:
        """For each column that has one: its values, and the one that is chosen."""
        found = {}
        for place, column in enumerate(self._table.columns):
            if column.name in _FILTERED and not self._table.shades:
                chosen = self._own.get(column.name, "")
                values = {line.cells[place] for line in self._table.lines} | {chosen} - {""}
                if chosen or 1 < len(values) <= _MOST_CHOICES:
                    found[column.name] = sorted(values), chosen
        return found

    @cached_property
    def lines(self) -> list[Line]:
        """All that fit, in order. Each word of the search must be in some cell."""
        lines, names = self._table.lines, [column.name for column in self._table.columns]
        for name, (_, chosen) in self.filters.items():
            lines = [line for line in lines if chosen in ("", line.cells[names.index(name)])]
        for word in self.search.casefold().split():
            lines = [line for line in lines if word in "\n".join(line.cells).casefold()]
        for place, column in enumerate(self._table.columns):
            if order := self.order_of(place):
                keys = column.values if column.is_number else [*map(str, column.values)]
                known = [line for line in lines if column.values[line.place] is not None]
                known.sort(key=lambda line: keys[line.place], reverse=order == "descending")
                return known + [line for line in lines if column.values[line.place] is None]
        return lines

    @property
    def pages(self) -> int:
        return max(1, -(-len(self.lines) // _PAGE_ROWS))

    @property
    def page(self) -> int:
        asked = self._own.get("page", "1")[:9]
        return min(max(int(asked), 1), self.pages) if asked.isdecimal() else 1

    @property
    def page_lines(self) -> list[Line]:
        return self.lines[(self.page - 1) * _PAGE_ROWS : self.page * _PAGE_ROWS]

    def order_of(self, place: int) -> str | None:
        """How the column at this place is sorted, in the words of `aria-sort`."""
        name = self._table.columns[place].name
        return {name: "ascending", f"-{name}": "descending"}.get(self._own.get("sort", "\0"))

    def sort_link(self, place: int) -> str:
        """Numbers start with the largest, and text with A. A second click turns the order."""
        column, order = self._table.columns[place], self.order_of(place)
        is_descending = order == "ascending" if order else column.is_number
        return self._changed(sort="-" * is_descending + column.name, page=None)

    def page_link(self, page: int) -> str:
        return self._changed(page=page)

    @property
    def clear_link(self) -> str:
        return self._changed(**dict.fromkeys(self._own))

    @property
    def download_link(self) -> str:
        return self._link({"download": self.key})

    def _changed(self, **changes: object) -> str:
        return self._link({f"{self.key}.{k}": v for k, v in changes.items()}) + f"#{self.key}"
