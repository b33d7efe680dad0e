"""Reads the exchanges that a gate learns from, a page at a time."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from restmeter import queries
from restmeter.formats.bodies import decode_body
from restmeter.formats.messages import ids_in, location_id, parse_body
from restmeter.openapi.templates import split_target
from restmeter.protos.bodies import PROBLEM_START, is_transcoded
from restmeter.protos.method_names import MethodName
from restmeter.protos.sides import MISFIT
from restmeter.proxy_addons.grpc_calls import is_grpc_request
from restmeter.proxy_addons.headers import header
from restmeter.store.bulk import rows_of_run
from restmeter.store.database import Database

Segments = tuple[str, ...]
UNREAD, NOT_JSON, EMPTY = object(), object(), object()  # what a body may be, other than JSON


class Exchange:
    """One row of select/gate_exchanges.sql. Its bodies are parsed only if they are asked for."""

    def __init__(self, row: dict[str, Any], run: dict[str, Any]) -> None:
        self._row, self._decompressed = row, run["decompressed"]
        self.example = row["run_id"], row["seq"]
        self.status: int = row["status"]
        self.method: str = row["method"]
        self.target: str = row["target"]
        self.route: str | None = row["route"]
        self.operation: str | None = row["operation"]  # the specification's
        self.request_headers: bytes | None = row["request_headers"]
        self.is_grpc_call = is_grpc_request(self.request_headers)
        self.succeeded = self.status < 300
        self.size = len(row["response_body"] or b"") + len(row["request_body"] or b"")

    @property
    def deletes(self) -> bool:
        return (MethodName(self.target).verb if self.is_grpc_call else self.method) == "DELETE"

    @cached_property
    def segments(self) -> Segments:
        return split_path(self.target)

    @cached_property
    def sent(self) -> Any:
        """The request's body, as JSON, the fields of a form, text or None."""
        return parse_body(self.request_headers, self._row["request_body"], self._decompressed)

    @cached_property
    def answer(self) -> Any:
        """The response's JSON, whatever type it is declared as, or UNREAD, NOT_JSON or EMPTY."""
        headers, body = self._row["response_headers"], self._row["response_body"]
        if self.is_grpc_call and not is_transcoded(body):
            if (self._row["body_problem"] or "").startswith(f"{PROBLEM_START}response {MISFIT}"):
                return NOT_JSON
            lacks_message = self.operation and body == b"" and not self._row["is_cut"]
            return EMPTY if lacks_message else UNREAD
        text = decode_body(headers, body, self._decompressed).text.lstrip("\ufeff \t\r\n")
        # Plain text may be a number by chance, and so may the start of a longer body.
        is_declared = "json" in (header(headers, "content-type") or "").lower() or self.is_grpc_call
        if text.startswith(("{", "[")) or (is_declared and not self._row["is_cut"]):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
        # Not every log says that it kept only the start of a body.
        if self._row["is_cut"] or (text.startswith(("{", "[")) and text.rstrip()[-1] not in "}]"):
            return UNREAD
        return NOT_JSON if text else EMPTY

    def answered_ids(self) -> set[str]:
        """The ids and names at the top of the response, or in its `Location`."""
        location = location_id(header(self._row["response_headers"], "location") or "")
        return {location, *ids_in(self.answer)} - {""}


def read_exchanges(database: Database, run: dict[str, Any]) -> Iterator[Exchange]:
    """In order, the exchanges of a row of select/gate_sources.sql."""
    for row in rows_of_run(database, queries.read("select/gate_exchanges"), run["run_id"]):
        yield Exchange(row, run)


def split_path(target: str) -> Segments:
    """The decoded parts of a URL's path."""
    parts = split_target(target.encode(errors="replace"))
    return tuple(part.decode(errors="replace") for part in parts if part)
