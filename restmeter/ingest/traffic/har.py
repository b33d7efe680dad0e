"""Reads HTTP Archives, as browsers, API clients, proxies and Schemathesis write them."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_text
from restmeter.ingest.facts import Note
from restmeter.ingest.traffic import har_files
from restmeter.ingest.traffic.exchange import MALFORMED, Exchange, describe_malformed
from restmeter.ingest.traffic.har_entry import to_exchange
from restmeter.ingest.traffic.json_stream import JsonStream

_START = re.compile(
    r'\s*\{\s*(?:"[^"]*"\s*:\s*[^,{\[]*,\s*)*"log"\s*:\s*\{\s*'
    r'"(?:version|creator|browser|pages|entries|comment|_[^"]*)"'
)


def looks_like(head: str) -> bool:
    """Whether a file that starts with this text is a HAR."""
    if '"log"' not in head:
        return False
    return bool(_START.match(head)) or _has_entries(JsonStream(Path(), io.StringIO(head)))


def is_archive(path: Path, head: str, expected: bool) -> bool:
    """Whether a file is a HAR although its start does not show it.

    It may be zipped. If a log is `expected` here, other keys of any length may also come first.
    """
    if head.startswith(har_files.ZIP_MARK.decode()):
        return har_files.is_zipped_har(path, named=expected)
    if not expected:
        return False
    with open_text(path) as file:
        return _has_entries(JsonStream(path, file))


def read(path: Path, notes: list[Note]) -> Iterator[Exchange]:
    """Yield a HAR's HTTP exchanges. A cut file gets a note, and so do 5XX without their bodies."""
    number, lacking, first_lack = 0, 0, ""
    with har_files.open_archive(path) as (file, read_file):
        stream = JsonStream(path, file)
        try:
            for number, entry in enumerate(_entries(path, stream), 1):
                try:
                    exchange, lack = to_exchange(entry, read_file)
                except MALFORMED as error:
                    raise stream.error(
                        f"entry {number:,} is unreadable: {describe_malformed(error)}"
                    ) from None
                if exchange:
                    if lack and (exchange.status or 0) >= 500:
                        lacking += 1
                        first_lack = first_lack or f"In entry {number:,}, {lack}"
                    yield exchange
        except EOFError:
            message = f"{path} is cut short; its {number:,} whole entries were read."
            notes.append(Note("damaged-log", message))
    if lacking:
        message = (
            f"{path} lacks a body for {lacking:,} of its 5XX answers, so different faults may "
            f"count as one. {first_lack}. Export it with its bodies, and keep its files beside it."
        )
        notes.append(Note("missing-bodies", message))


def _entries(path: Path, stream: JsonStream) -> Iterator[Any]:
    has_entries = False
    while stream.peek():  # `cat` joins several archives
        for _ in _lists_of_entries(stream):
            has_entries = True
            yield from stream.items()
    if not has_entries:
        raise RestmeterError(f"{path} starts like a HAR, but has no `entries`. Export it again.")


def _lists_of_entries(stream: JsonStream) -> Iterator[None]:
    """Walk one archive, and stop before the list at `log.entries` for the caller to take it."""
    for outer in stream.keys():  # noqa: SIM118
        if outer != "log" or stream.peek() != "{":
            stream.value()
            continue
        for key in stream.keys():  # noqa: SIM118
            if key == "entries" and stream.peek() == "[":
                yield
            else:
                stream.value()


def _has_entries(stream: JsonStream) -> bool:
    with suppress(RestmeterError, EOFError):
        return any(True for _ in _lists_of_entries(stream))
    return False
