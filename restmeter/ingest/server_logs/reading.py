"""Streams a server's log, and keeps its errors with all that may tell whose they are."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.faults.traces import Record, find_records
from restmeter.faults.traces.lines import lines_above, lines_below
from restmeter.formats.files import open_text
from restmeter.ingest.facts import Note
from restmeter.ingest.server_logs import mentions
from restmeter.ingest.server_logs.arrivals import ArrivalTimes
from restmeter.ingest.server_logs.files import find_times
from restmeter.ingest.server_logs.levels import read_level
from restmeter.ingest.server_logs.logged import OTHER_ID, LoggedErrors
from restmeter.ingest.server_logs.margins import margin_stamp, without_margins
from restmeter.ingest.server_logs.times import read_stamp

_CHUNK = 3 << 20
_LOOKAHEAD = 1 << 18  # a trace that ends this near a chunk's end may go on in the next
_LONGEST_TRACE = 8 << 20
_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x1a\udc80-\udcff\ufffd]|\0(?=[^\0])")
_WHOLE_LINE_END = re.compile(r"(?:[)\]}]| more| omitted|\+0x\w+|:\d+|\n[\w.]+: [^\n]*)\Z")
_EDGE = 1 << 14  # of each end of a log, which is searched for times
FALLBACK = "Causes are told from the responses alone."


class BinaryLog(Exception):
    """The file is no text."""


def read_log(path: Path, ids: Mapping[str, int | None], notes: list[Note]) -> LoggedErrors | None:
    """The errors of a log, or None with a note if it cannot be read.

    `ids` gives the `seq` of each request or trace id.
    """
    reader = _LogReader(path, ids)
    try:
        reader.read()
    except BinaryLog:
        notes.append(Note("damaged-server-log", f"{path} is binary, and no log. {FALLBACK}"))
        return None
    except (RestmeterError, OSError) as error:
        if not reader.errors:
            notes.append(Note("damaged-server-log", f"{error} {FALLBACK}"))
            return None
        reader.errors.is_cut = True
    return reader.errors


class _LogReader:
    """Reads one log from start to end."""

    def __init__(self, path: Path, ids: Mapping[str, int | None]) -> None:
        self.errors = LoggedErrors(path)
        self._ids, self._id_shapes = ids, set(map(mentions.id_shape, ids))
        times = find_times(path)
        self._arrivals = ArrivalTimes(times) if times else None
        self._has_begun = False
        self._lines_done = 0  # before the text that is being searched

    def read(self) -> None:
        rest, is_whole = "\n", True
        try:
            for chunk in self._chunks():
                is_whole = chunk.endswith("\n")
                rest = self._search(rest + chunk, is_last=False)
        except (RestmeterError, OSError):
            self._search(rest, is_last=True, is_cut=True)
            raise
        expected = self._arrivals.lines if self._arrivals and self._arrivals.fits else None
        # The recorder knows how long the log was. Without that, a last half line may be the cut,
        # or only an editor's doing: the failures that it leaves unexplained will tell.
        is_cut = self._lines_done + rest.count("\n") - 1 < (expected or 0) - (not is_whole)
        self.errors.ends_mid_line = not is_whole
        self.errors.last_seconds = max(_times_in(rest[-_EDGE:]), default=math.nan)
        is_torn = not is_whole and not _WHOLE_LINE_END.search(rest[-300:])
        is_cut = bool(self._search(rest, is_last=True, is_cut=is_cut or is_torn)) or is_cut
        self.errors.is_cut = is_cut
        if self._arrivals and self._arrivals.fits:
            self.errors.arrivals = self._arrivals.of_lines(self.errors.lines)

    def _chunks(self) -> Iterator[str]:
        """Whole lines, except at the end of a log that is cut."""
        with open_text(self.errors.path) as file:
            file.reconfigure(newline="\n")  # type: ignore[attr-defined]
            parts, size = list[str](), 0
            try:
                # In small steps, so that a damaged archive gives all that lies before the damage.
                while part := file.read(1 << 14):
                    parts.append(part)
                    if (size := size + len(part)) >= _CHUNK:
                        yield self._checked("".join([*parts, file.readline(_LONGEST_TRACE)]))
                        parts, size = [], 0
            except (RestmeterError, OSError):
                yield self._checked("".join(parts))
                raise
            if parts:
                yield self._checked("".join(parts))

    def _checked(self, chunk: str) -> str:
        if not self._has_begun:
            head = chunk.lstrip("\0")[: 1 << 16]  # a file that was truncated under its writer
            if len(_NOT_TEXT.findall(head)) > len(head) / 10:
                raise BinaryLog
            if self._arrivals:
                self._arrivals.check(chunk)
            self.errors.first_seconds = min(_times_in("\n" + head[:_EDGE]), default=math.nan)
        self._has_begun = True
        return chunk

    def _search(self, raw: str, *, is_last: bool, is_cut: bool = False) -> str:
        """Keep the errors of this text, and return the part of it that is not done with.

        That is to be searched again with the next chunk. At the end of the log it is empty, unless
        a cut may have shortened the last trace.
        """
        if not is_last and len(raw) < 2 * _LOOKAHEAD:
            return raw
        text, margined = without_margins(raw)
        limit = len(text) if is_last else len(text) - _LOOKAHEAD
        if is_cut:
            limit = text.rfind("\n") - 1
        done, line, counted = max(0, text.rfind("\n", 0, max(0, limit - _LOOKAHEAD // 2))), 0, 0
        for record in find_records(text):
            if record.end > limit and len(text) - record.start < _LONGEST_TRACE:
                done = record.header_start - 1 if is_last else min(done, record.header_start - 1)
                break
            line, counted = line + text.count("\n", counted, record.start), record.start
            self._keep(record, text, self._lines_done + line, margined and margined[line])
            done = max(done, record.end)
        else:
            if is_last:
                return ""
        self._lines_done += line + text.count("\n", counted, done)
        # By lines, since margins and colours make the raw text longer.
        start = len(raw)
        for _ in range(text.count("\n", done)):
            start = raw.rfind("\n", 0, start)
        return raw[start:]

    def _keep(self, record: Record, text: str, line: int, margined: str | list[str] | None) -> None:
        trace, _, end, header, header_start = record
        stamp = read_stamp(header)
        if isinstance(margined, str) and not (stamp and stamp.resolution < 1):
            stamp = margin_stamp(margined) or stamp
        request = mentions.named_request(header)
        said: list[str | None] = [None] * 3
        if request:
            target = request if "?" in request else None
            said = [mentions.without_query(request), mentions.path_of(request), target]
        for neighbour in (lines_above(text, header_start - 1, 0, 1), lines_below(text, end, 1)):
            said.append(mentions.failed_request(next(neighbour, ("", 0))[0]))
        if self._ids:
            self.errors.id_seqs.append(self._seq_by_id(header))
        said += mentions.echoed_values(trace.root.message)
        self.errors.add(trace, line, stamp, said, read_level(header))

    def _seq_by_id(self, header: str) -> int:
        """As in `LoggedErrors.id_seqs`."""
        words = set(mentions.possible_ids(header))
        if known := {self._ids[word] for word in words if word in self._ids}:
            sure = known - {None}
            return (sure.pop() or 0) if len(sure) == 1 else 0
        return OTHER_ID if any(mentions.id_shape(word) in self._id_shapes for word in words) else 0


def _times_in(raw: str) -> list[float]:
    """The times on these lines: the logger's own, else those of their margins."""
    for text in (without_margins(raw)[0], raw):
        if stamps := [stamp for line in text.split("\n")[1:] if (stamp := read_stamp(line))]:
            return [stamp.seconds for stamp in stamps]
    return []
