"""What every reader produces. Readers interpret nothing: labels come later."""

from dataclasses import dataclass
from enum import Flag, IntEnum, auto
from typing import Any, NamedTuple

import pyarrow as pa

# One row per request, in the log's order. Times are epoch seconds, headers are raw
# `Name: value\r\n` lines, and NULL means that the log does not say.
EXCHANGES = pa.schema(
    [
        ("started_at", pa.float64()),
        ("responded_at", pa.float64()),  # when the response's headers arrived
        ("method", pa.binary()),
        ("path", pa.binary()),  # the request target as sent, with its query
        ("request_headers", pa.binary()),
        ("request_body", pa.binary()),
        ("request_size", pa.int64()),  # the body's true size, even where it was stored cut
        ("status", pa.int32()),  # as logged, whoever gave it; see `outcome`
        ("response_headers", pa.binary()),
        ("response_body", pa.binary()),
        ("response_size", pa.int64()),
        # answered    the API answered
        # cut         the API sent its status and headers, but the body broke off
        # addon       an addon answered in the API's place
        # rejected    the proxy would not pass the request on
        # refused     no connection to the API could be made
        # timeout     the client or the proxy gave up waiting
        # dropped     the connection ended, or held no HTTP response
        # unfinished  the recording ended first, or did not capture the answer
        ("outcome", pa.string()),
        ("error", pa.string()),  # what went wrong, in words
    ]
)

# What only some formats tell of a request.
ANNOTATIONS = pa.schema(
    [
        ("route", pa.string()),  # the server's own name for the path, as in `/pets/:id`
        ("test_name", pa.string()),  # of the test that sent it
        ("client", pa.string()),  # who sent it, in a log without credentials: a user or an address
        ("exception", pa.string()),  # what the server threw, as a trace's text; it is not stored
    ]
)
ANNOTATED_EXCHANGES = pa.schema([*EXCHANGES, *ANNOTATIONS])
STORED_FACTS = [name for name in ANNOTATED_EXCHANGES.names if name != "exception"]

# The outcomes whose status is the API's own.
ANSWERED = ("answered", "cut")

# A batch should stay near this size, so that a log of any length fits in memory.
BATCH_BYTES = 32 << 20


def is_fault(status: int, outcome: str) -> bool:
    """Whether this is a 5XX that the API itself gave."""
    return 500 <= status < 600 and outcome in ANSWERED


def to_batch(rows: list[Any], schema: pa.Schema = EXCHANGES) -> pa.RecordBatch:
    """Make a batch from tuples in the order of the schema."""
    return pa.record_batch(list(zip(*rows, strict=True)), schema=schema)


class Keep(IntEnum):
    """How much of each exchange is wanted. An exchange with a status from 500 up is kept whole.

    A reader may use this to skip work. The loader drops whatever else it returns.
    """

    FAULTS = 0  # neither headers nor bodies
    HEADERS = 1
    ALL = 2


class Details(Flag):
    """The costly parts of a run that only some questions read. A study file has them all."""

    NONE = 0
    LINES = auto()  # the coverage of single lines, branches and methods
    CONFORMANCE = auto()  # the labels behind the view of that name
    ALL = LINES | CONFORMANCE


class Note(NamedTuple):
    """Something wrong with a run's files that did not stop them from being read."""

    code: str  # stable and kebab-case, such as `damaged-log`
    message: str  # names the file and the cause


@dataclass(frozen=True)
class RunInfo:
    """What a run folder says about itself."""

    api: str | None = None
    tool: str | None = None
    run: str | None = None
    tool_started_at: float | None = None  # time zero, where a runner recorded it
    budget_s: float | None = None
    ending: str | None = None  # how the last recording ended; None if it was killed or still runs
    expected_operations: list[str] | None = None  # only of a replay of some of a suite's tests
    lacks_bodies: bool = False  # it is a copy of a log whose format has none


class Sample(NamedTuple):
    """The totals of one coverage report. None where the report lacks that counter."""

    file: str  # the report's name, or those of the modules' reports
    kind: str  # `csv` or `xml` (both JaCoCo's), `cobertura`, `lcov` or `go`
    taken_at: float
    branches_covered: int | None
    branches_total: int | None
    lines_covered: int | None
    lines_total: int | None
    methods_covered: int | None
    methods_total: int | None
