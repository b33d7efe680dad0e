"""Reads and replaces the request or the response of a call's row, whichever is asked for."""

from typing import Literal

from restmeter.proxy_addons.journal import Row

Side = Literal["request", "response"]
SIDES: tuple[Side, ...] = ("request", "response")
MISFIT = "does not fit the specification's"  # is said of a side whose message is of another type


def path_of(row: Row) -> str:
    return (row.path or b"").decode(errors="replace")


def parts_of(row: Row, side: Side) -> tuple[bytes | None, bytes | None, int | None]:
    """One side's headers, body and true size."""
    if side == "request":
        return row.request_headers, row.request_body, row.request_size
    return row.response_headers, row.response_body, row.response_size


def with_body(row: Row, side: Side, body: bytes | None, is_whole: bool = True) -> Row:
    """A body with only some of the messages gets a size above its length, as any cut body has."""
    size = len(body or b"") + (body is None or not is_whole)
    if side == "request":
        return row._replace(request_body=body, request_size=size)
    return row._replace(response_body=body, response_size=size)
