"""Records inside a stock mitmdump, version 5.3 and later, through its hooks alone."""

from __future__ import annotations

import asyncio
import atexit
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

from mitmproxy import ctx, version

from . import drop_in_http2, open_files
from . import drop_in_options as options
from .drop_in_waiting import let_clients_wait
from .folder import RecordingError
from .grpc_rows import is_call
from .patches import checked
from .patches.stock_heads import RAW_HEAD
from .recorder import PROBE, Recorder

# Before version 7, each connection has a thread, and some endings have no hook.
_THREADED = int(version.VERSION.split(".")[0]) < 7


class DropIn:
    """Stands in mitmdump's own chain, so that it precedes all scripts and outlives a reload."""

    name = "restmeter"
    recorder: Recorder

    def __init__(self) -> None:
        self._installed = False
        self._parts: list[Any] | None = None  # None until the recording starts
        self._sample_start_up: Callable[[], object] | None = None  # due at the first request

    def install(self, loader: Any, defaults: Mapping[str, str] | None = None) -> None:
        """Join mitmdump at the first load of the script, and do nothing at a reload.

        `defaults` replace those of the options.
        """
        if self._installed:
            return
        with _or_exit():
            checked.join_mitmdump(ctx.master, first=self, last=Streams(self))
        for name, (default, text) in options.OPTIONS.items():
            loader.add_option(name, str, (defaults or {}).get(name, default), text)
        self._installed = True

    def running(self) -> None:
        if self._parts is not None:
            return
        with _or_exit():
            options.check_options()
            self.recorder = options.make_recorder()
            auth, sampler = options.make_auth(), options.make_sampler(self.recorder)
            if auth:
                auth.join(self.recorder)
            if "connection_strategy" in ctx.options:
                # Otherwise a refused connection would end before its request is read.
                ctx.options.connection_strategy = "lazy"
            self.recorder.open()
            open_files.raise_limit()
            let_clients_wait(ctx.master, threaded=_THREADED)
            if sampler:
                sampler.start(os.environ)
                sampler.running()
                self._sample_start_up = sampler.sample_soon
            self._parts = [part for part in (self.recorder, auth, sampler) if part]
        print(f"restmeter: recording to {self.recorder.out}", file=sys.stderr, flush=True)

    def requestheaders(self, flow: Any) -> None:
        self.running()  # a request can come before that hook
        if self._sample_start_up and PROBE not in flow.request.headers:
            sample, self._sample_start_up = self._sample_start_up, None
            sample()
            flow.request.timestamp_start = time.time()
        self.tell("requestheaders", flow)

    def responseheaders(self, flow: Any) -> None:
        self.tell("responseheaders", flow)

    def response(self, flow: Any) -> None:
        if not (_THREADED and flow.response.stream and flow.response.raw_content is None):
            self.tell("response", flow)  # otherwise the body is still to come: see `Streams`

    def error(self, flow: Any) -> None:
        if not _THREADED:
            drop_in_http2.note_cancellation(flow)
        elif not flow.request:
            self.running()
            if flow.id not in self.recorder.in_flight:  # it never came to `requestheaders`
                self.recorder.unparsed(flow.metadata.get(RAW_HEAD, b""), 400, flow.error.msg)
        self.tell("error", flow)

    def done(self) -> None:
        self.tell("done")
        if self._parts and self.recorder.failure:
            atexit.register(_exit, str(self.recorder.failure))  # once other addons have ended

    def finish(self) -> None:
        """End the recording while mitmdump goes on."""
        self.done()
        self._parts = []

    def tell(self, hook: str, *arguments: Any) -> None:
        """Call a hook of each part that has it."""
        with _or_exit():
            for part in self._parts or ():
                if method := getattr(part, hook, None):
                    method(*arguments)

    if _THREADED:

        def clientdisconnect(self, layer: Any) -> None:
            for exchange in list(self.recorder.in_flight.values()) if self._parts else ():
                if exchange.flow.client_conn.id == layer.client_conn.id:
                    self.tell("error", exchange.flow)

    else:
        next_layer = staticmethod(drop_in_http2.notice_preface)
        server_connect = staticmethod(drop_in_http2.choose_protocol)


class Streams:
    """Goes after all scripts, to copy out the bodies that any of them chose to stream."""

    name = "restmeter_streams"

    def __init__(self, drop_in: DropIn) -> None:
        self._drop_in = drop_in

    def requestheaders(self, flow: Any) -> None:
        if not _THREADED:
            drop_in_http2.stream_call(flow)
        if flow.request.stream:
            flow.request.stream = self._tap(flow, flow.request.stream, of_request=True)

    def responseheaders(self, flow: Any) -> None:
        if not _THREADED:
            drop_in_http2.stream_answer(flow)
        if flow.response.stream and flow.response.raw_content is None:
            flow.response.stream = self._tap(flow, flow.response.stream, of_request=False)
            self._drop_in.tell("stream_starts", flow)

    def _tap(self, flow: Any, stream: Any, *, of_request: bool) -> Any:
        onward = stream if callable(stream) else lambda data: data
        loop = asyncio.get_running_loop()
        awaits_message = not of_request and is_call(flow.request)

        def note(data: bytes) -> bytes:
            nonlocal awaits_message
            self._drop_in.recorder.body_part(flow, data, of_request=of_request)
            if awaits_message and data:  # only from now on does the call count as answered
                awaits_message = False
                self._drop_in.tell("stream_starts", flow)
            return data

        def note_all(chunks: Iterable[bytes]) -> Iterator[bytes]:
            yield from map(note, chunks)
            if not of_request:
                loop.call_soon_threadsafe(self._drop_in.tell, "response", flow)

        return lambda data: onward(note_all(data) if _THREADED else note(data))


@contextmanager
def _or_exit() -> Iterator[None]:
    """End mitmdump on any error, since it would only log it and go on unrecorded."""
    try:
        yield
    except RecordingError as error:
        _exit(str(error))
    except Exception as error:
        _exit(f"{error!r}, on mitmproxy {version.VERSION}. Use `restmeter record` instead.")


def _exit(message: str) -> NoReturn:
    try:
        print(f"Error: restmeter cannot record: {message}", file=sys.stderr, flush=True)
        sys.stdout.flush()
    finally:
        os._exit(2)


ADDON = DropIn()
