"""The log formats that restmeter reads. CONTRIBUTING.md tells how to add one.

Other modules name only the two that have a run folder of their own: recordings and RESTgym's.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from restmeter.formats.files import COMPRESSED_SUFFIXES, open_text
from restmeter.formats.sqlite_files import MAGIC
from restmeter.ingest.facts import Keep, Note
from restmeter.ingest.traffic import (
    cassette,
    flows,
    har,
    har_files,
    hosts,
    recorded,
    restats,
    restgym,
)
from restmeter.ingest.traffic.exchange import Exchange
from restmeter.ingest.traffic.ordering import batches_by_start

_HEAD_CHARS = 1 << 16


@dataclass(frozen=True)
class LogFormat:
    """All that the rest of restmeter needs to know about one kind of log."""

    name: str  # stored with each run, so it never changes
    title: str  # as messages call it, such as "a HAR"
    # Yields a log's exchanges in any order. They are sorted by time, and filtered by --host.
    read: Callable[[Path, list[Note]], Iterator[Exchange]] | None = None
    # In place of `read`, for a log of one API that is in order already and can be read in bulk.
    read_batches: Callable[[Path, Keep, list[Note]], Iterator[pa.RecordBatch]] | None = None
    # Whether a file is such a log, by its first 65,536 characters once unpacked.
    recognises: Callable[[str], bool] = lambda head: False
    # A closer look, if no format knows that start. It is also told whether a log is expected there.
    recognises_file: Callable[[Path, str, bool], bool] = lambda path, head, expected: False
    # The other files that a log's content is read from.
    companions: Callable[[Path], list[Path]] = lambda path: []
    # For a log that is a whole folder: whether the names in a folder make one.
    recognises_folder: Callable[[Sequence[str]], bool] = lambda names: False
    suffixes: tuple[str, ...] = ()  # a file so named that is no log is an error, not a stray file
    bodies_decompressed: bool = False  # its writer undid Content-Encoding, and left the header
    hint: str = ""  # how such a log starts, for a file that has its suffix and is none


# The first that recognises a file or a folder reads it.
FORMATS = [
    LogFormat(
        "recorded",
        "a folder from `restmeter record`",
        read_batches=recorded.read_exchanges,
    ),
    LogFormat(
        "restgym",
        "a RESTgym results.db",
        read_batches=restgym.read_exchanges,
        recognises=restgym.looks_like,
        bodies_decompressed=True,
    ),
    LogFormat(
        "har",
        "a HAR",
        read=har.read,
        recognises=har.looks_like,
        recognises_file=har.is_archive,
        companions=har_files.body_files,
        suffixes=(".har",),
        bodies_decompressed=True,
        hint='a HAR starts with {"log":',
    ),
    LogFormat(
        "mitmproxy",
        "a mitmproxy flow file",
        read=flows.read,
        recognises=flows.looks_like,
        suffixes=(".mitm", ".flow", ".flows"),
    ),
    LogFormat(
        "vcr",
        "a Schemathesis cassette",
        read=cassette.read,
        recognises=cassette.looks_like,
        bodies_decompressed=True,
    ),
    LogFormat(
        "restats",
        "a Restats folder",
        read=restats.read,
        recognises_folder=restats.looks_like,
    ),
]


def format_named(name: str) -> LogFormat | None:
    """The format of this name, or None for a run that has no log, or no readable one."""
    return next((each for each in FORMATS if each.name == name), None)


def log_format(path: Path, *, named: bool) -> str | None:
    """The name of a file's format. Any SQLite file that the user `named` counts as RESTgym's."""
    with open_text(path) as file:
        head = file.read(_HEAD_CHARS)
    if head.startswith(MAGIC.decode()):  # its rows may quote any other format
        return "restgym" if named or restgym.looks_like(head) else None
    if known := next((each for each in FORMATS if each.recognises(head)), None):
        return known.name
    expected = named or format_by_suffix(path) is not None
    return next((each.name for each in FORMATS if each.recognises_file(path, head, expected)), None)


def folder_format(names: Sequence[str]) -> str | None:
    """The name of the format of a folder with these entries, if the folder as a whole is a log."""
    return next((each.name for each in FORMATS if each.recognises_folder(names)), None)


def format_by_suffix(path: Path) -> LogFormat | None:
    """The format that a file's name promises, as `traffic.har.gz` does."""
    suffixes = [s for s in map(str.lower, path.suffixes) if s not in COMPRESSED_SUFFIXES]
    return next((each for each in FORMATS if set(suffixes[-1:]) & set(each.suffixes)), None)


def has_hosts(name: str) -> bool:
    """Whether a log of this format may hold requests to several hosts, for --host to choose."""
    known = format_named(name)
    return bool(known and known.read)


def formats_in_words(*, with_hosts: bool = False) -> str:
    """The formats in words, for a message: all of them, or those that --host applies to."""
    *others, last = (each.title for each in FORMATS if each.read or not with_hosts)
    return f"{', '.join(others)} or {last}"


def read_exchanges(
    name: str, path: Path, keep: Keep, notes: list[Note], chosen_hosts: tuple[str, ...]
) -> Iterator[pa.RecordBatch]:
    """A log's requests in order, as batches of `facts.EXCHANGES`."""
    known = format_named(name)
    if known and known.read:
        exchanges = hosts.keep_chosen_hosts(known.read(path, notes), chosen_hosts, path, notes)
        yield from batches_by_start(exchanges, keep)
    elif known and known.read_batches:
        yield from known.read_batches(path, keep, notes)
