"""The addon that writes each exchange down before its client hears the answer."""

from __future__ import annotations

import errno
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from mitmproxy import ctx, http

from . import open_files
from .api_output import OutputSink, TimedLog
from .folder import RecordingError, RunFolder, write_atomically
from .in_flight import IS_PROBE, InFlight, unparsed_row
from .journal import Row
from .links import Links
from .log import Log
from .mishaps import Mishaps

_ENDED = "the recording ended first"
PROBE = "X-Restmeter-Probe"  # a header, and the key in `flow.metadata` of a request that is let by


class Watcher(Protocol):
    """Is told of each flow, probes too, without the cost of being an addon with hooks."""

    def request_begins(self, flow: http.HTTPFlow) -> None: ...
    def answer_begins(self, flow: http.HTTPFlow) -> None: ...
    def exchange_ends(self, flow: http.HTTPFlow) -> None: ...


class Recorder:
    """Logs every exchange of one recording to its run folder.

    It goes before other addons, to see the API's answer as it came. Requests are read when their
    row is written, so they are logged as the API received them.
    """

    name = "restmeter_recorder"

    def __init__(
        self, out: Path, facts: dict[str, Any], max_body: int, out_option: str = "--out"
    ) -> None:
        """`out_option` is how the user chooses `out`, for messages that suggest another."""
        self.out, self.facts, self.max_body = out, facts, max_body
        self._out_option = out_option
        self.in_flight: dict[str, InFlight] = {}
        self.folder: RunFolder | None = None
        self.log: Log | None = None
        self.failure: RecordingError | None = None  # why it stopped by itself
        self.masks: list[Callable[[Row], Row]] = []  # each takes secrets out of a row
        self.output: Callable[[Path], OutputSink] | None = TimedLog  # opens a log of the API's
        self.catch_ups: list[Callable[[], None]] = []  # each reads one such log up to now
        self.links: Links | None = None  # None where there is no single API
        self.watcher: Watcher | None = None
        self.mishaps = Mishaps()
        self._takes_probes = True
        self._ending = "stopped"
        self._writable = False

    def redact(
        self, redactor: Callable[[Row], Row], output: Callable[[Path], OutputSink] | None = None
    ) -> None:
        """Pass every row through `redactor`, and keep of the API's output only what `output` does.

        `output` is called with the path of each log that would have been written.
        """
        self.masks.append(redactor)
        self.output = output

    def open(self, files: Mapping[str, bytes] | None = None) -> None:
        """Take the run folder, and put `files` into it by their names.

        Call it once the proxy listens, so that a failed start leaves no run.
        """
        try:
            self.folder = RunFolder(self.out, self.facts, self._out_option)
            for name, content in (files or {}).items():
                write_atomically(self.out / name, content)
            self.mishaps.open(self.folder)
            self.log = Log(self.out)
        except OSError as error:
            raise RecordingError(
                f"cannot write to {self.out}: {error.strerror}. Choose another {self._out_option}."
            ) from error
        self._writable = True

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if self.links and not flow.error:
            self.links.direct(flow)
        if self._takes_probes and PROBE in flow.request.headers:
            del flow.request.headers[PROBE]
            flow.metadata[PROBE] = True
            setattr(flow.request, IS_PROBE, True)
        else:
            self._takes_probes = False
            self.in_flight[flow.id] = InFlight(flow, self.max_body)
            if not self._writable and flow.killable:
                flow.kill()  # type: ignore[no-untyped-call]
        if self.watcher:
            self.watcher.request_begins(flow)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if self.watcher:
            self.watcher.answer_begins(flow)
        exchange = self.in_flight.get(flow.id)
        if exchange and flow.response:
            exchange.note_response(flow.response)
            if self.links:
                self.links.point_back(flow, flow.response)
            kind = flow.response.headers.get("content-type", "")
            if kind.lower().startswith("text/event-stream") and not exchange.by_addon:
                flow.response.stream = True

    def response(self, flow: http.HTTPFlow) -> None:
        if self.watcher:
            self.watcher.exchange_ends(flow)
        if exchange := self.in_flight.pop(flow.id, None):
            row = exchange.answered()
            body = (flow.response and flow.response.raw_content) or row.response_body or b""
            links = None if exchange.is_call else self.links  # no client follows a message's links
            if links and links.still_lead_past(flow, row.response_headers or b"", body):
                self.mishaps.named_target(links.advice)
            self._write_for(exchange, row)

    def error(self, flow: http.HTTPFlow) -> None:
        if self.watcher:
            self.watcher.exchange_ends(flow)
        if exchange := self.in_flight.pop(flow.id, None):
            if exchange.lacked_files:
                self.mishaps.turned_away()
            self._write_for(exchange, exchange.failed())

    def websocket_message(self, flow: Any) -> None:
        del flow.websocket.messages[:-1]  # mitmproxy would keep them all

    def tcp_message(self, flow: Any) -> None:
        del flow.messages[:-1]

    def done(self) -> None:
        while self.in_flight:
            exchange = self.in_flight.pop(next(iter(self.in_flight)))
            self._write_for(exchange, exchange.interrupted("unfinished", _ENDED))
        self._writable = False
        self.mishaps.save()
        with open_files.reserve():
            try:
                if self.log:
                    self.log.close()
            except OSError as error:
                self._fail(error)
            if self.folder:
                with suppress(OSError):  # without an ending, the run reads as a killed one
                    self.folder.close(self._ending)

    # What follows is called by `layers`, for events that have no hook.

    def stream_starts(self, flow: http.HTTPFlow) -> None:
        """Write the row that stands if the process dies before the stream ends."""
        if exchange := self.in_flight.get(flow.id):
            self._write_for(exchange, exchange.interrupted("unfinished", _ENDED))

    def body_part(self, flow: http.HTTPFlow, data: bytes, *, of_request: bool) -> None:
        if exchange := self.in_flight.get(flow.id):
            (exchange.request_body if of_request else exchange.response_body).add(data)

    def unparsed(self, raw: bytes, status: int | None, error: str) -> bool:
        """Log bytes that are no request. True if that worked, so the client may be answered."""
        return bool(self._write(unparsed_row(raw, self.max_body, status, error)))

    def timed_out(self, client_id: str, error: str) -> bool:
        """Log a client's request that still waits for the API. True if one was logged."""
        for exchange in self.in_flight.values():
            if exchange.flow.client_conn.id == client_id and exchange.responded_at is None:
                del self.in_flight[exchange.flow.id]
                return bool(self._write(exchange.interrupted("timeout", error)))
        return False

    def _write_for(self, exchange: InFlight, row: Row) -> None:
        # What the API logged before it answered then has an earlier time than the client's next
        # request, however busy the threads that read it are.
        for catch_up in self.catch_ups:
            catch_up()
        exchange.seq = self._write(row)
        if not exchange.seq and exchange.flow.killable:
            exchange.flow.kill()  # type: ignore[no-untyped-call]  # no row, so no answer

    def _write(self, row: Row) -> int:
        """Mask a row and append it. Returns its seq, or 0 if it could not be written."""
        self._takes_probes = False
        if self.log and self._writable:
            for mask in self.masks:
                row = mask(row)
            try:
                return self.log.append(row)
            except OSError as error:
                self._fail(error)
        return 0

    def _fail(self, error: OSError) -> None:
        self._writable = False
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        self._ending = "disk-full" if is_full else "write-failed"
        self.failure = RecordingError(
            f"cannot write to {self.out}: {error.strerror}. The recording has stopped, and every "
            f"request that got an answer is kept. {'Free some space' if is_full else 'Mend that'}, "
            "then record into the same folder to continue."
        )
        ctx.master.shutdown()  # type: ignore[no-untyped-call]
