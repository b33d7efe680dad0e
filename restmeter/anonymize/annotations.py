"""Carries into a copy what a log says beside a request: its test, its client and its route."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from restmeter.proxy_addons.headers import TEST_HEADER, parse_line, split_lines
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.text import Scrubber

COLUMNS = "route, client, coalesce(test_name, _store.test_in(request_headers)) as test_name"
_ROW_FIELDS = itemgetter(*Row._fields)


class Annotations:
    """Redacts the annotations of one run's rows, and holds each until its row is written."""

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._waiting: dict[int, dict[str, str | None]] = {}  # by seq

    def redacted_rows(
        self, records: Iterable[Mapping[str, Any]], redact: Callable[[Row], Row]
    ) -> Iterator[Row]:
        """Redact records that have `COLUMNS` too. One with headers names its test among them."""
        for record in records:
            row = redact(row_of(record))
            test, route, client = record["test_name"], record["route"], record["client"]
            test = test and self._scrubber.name_in_parts(test, "::")
            if test and row.request_headers is not None:
                line = f"{TEST_HEADER}: {quote(test, '/:[]', errors='replace')}\r\n".encode()
                row, test = row._replace(request_headers=line + row.request_headers), None
            if test or route or client:
                self._waiting[row.seq] = {
                    "route": route and self._scrubber.name_in_parts(route, "/"),
                    "test_name": test,
                    "client": client and self._scrubber.hide(f"client {client}"),
                }
            yield row

    def add_columns(self, table: pa.Table, rows: Iterable[Row]) -> pa.Table:
        """The table of these rows, with a further column for each annotation that some have."""
        found = [self._waiting.pop(row.seq, {}) for row in rows]
        for name in ("route", "test_name", "client"):
            if any(values := [each.get(name) for each in found]):
                table = table.append_column(name, pa.array(values, pa.string()))
        return table


def row_of(record: Mapping[str, Any]) -> Row:
    """A stored request as a row, without the header that names its test."""
    row = Row._make(_ROW_FIELDS(record))
    if not record["test_name"] or not row.request_headers:
        return row
    lines, name = split_lines(row.request_headers), TEST_HEADER.lower().encode()
    others = (line for line in lines if parse_line(line)[0].strip().lower() != name)
    return row._replace(request_headers=b"".join(others))
