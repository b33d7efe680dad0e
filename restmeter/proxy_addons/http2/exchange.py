"""Takes one request of an HTTP/2 client through the addons' hooks to the API, and back."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from h2.errors import ErrorCodes
from mitmproxy import http
from mitmproxy.flow import Error

from ..grpc_rows import is_call
from ..holding import HOLD_SECONDS
from ..in_flight import OUTCOME, was_killed
from ..recorder import Recorder
from . import messages
from .endings import explain_reset, tell_failure
from .inbox import API, CLIENT, Inbox
from .passage import MessageBounds, Passage
from .stream import Broken, End, Event, Head, Stream

_MOST_TRIES = 4  # of a request that the API has not heard
_KILLED = Broken("rejected", "an addon killed the flow", ErrorCodes.INTERNAL_ERROR)


class Services(NamedTuple):
    """What every exchange of a recording uses."""

    recorder: Recorder
    call_hook: Callable[[str, http.HTTPFlow], Awaitable[None]]
    timeout: float | None


class _OverError(Exception):
    """Ends an exchange early."""

    def __init__(self, why: Broken, *, by_client: bool = False) -> None:
        self.why, self.by_client = why, by_client


class Exchange:
    """One flow, from its first headers until both sides have ended."""

    def __init__(
        self,
        services: Services,
        flow: http.HTTPFlow,
        client: Stream,
        send_to_api: Callable[[http.Request, Stream], None],
    ) -> None:
        self._services, self._flow, self._client = services, flow, client
        self._send_to_api, self._recorder = send_to_api, services.recorder
        self._is_call = is_call(flow.request)
        self._inbox = Inbox()
        note = partial(self._recorder.body_part, flow, of_request=True)
        self._upload = Passage(client, flow.request, note)
        self._download: Passage | None = None
        self._api = Stream()
        self._tries = 0
        self._has_row = self._is_answered = False
        client.deliver = partial(self._inbox.add, CLIENT)

    async def run(self) -> None:
        flow = self._flow
        try:
            await self._hook("requestheaders")
            if flow.request.headers.get("expect", "").lower() == "100-continue":
                del flow.request.headers["expect"]
                self._client.send_head([(b":status", b"100")])
            if self._is_call or flow.request.stream:
                await self._stream_request()
            elif not self._client.has_received_end:
                self._inbox.add_later(HOLD_SECONDS, CLIENT)
            while not (self._is_answered and flow.request.timestamp_end):
                side, event = await self._inbox.take()
                await (self._from_client if side == CLIENT else self._from_api)(event)
        except _OverError as over:
            await self._end_early(over.why, over.by_client)
        except Exception as error:  # as from an addon's `stream` function
            await self._end_early(_KILLED._replace(reason=f"the proxy failed: {error!r}"), False)
            raise
        finally:
            flow.live = False
            self._inbox.stop_timer()
            for stream in (self._client, self._api):
                stream.detach()

    async def _hook(self, name: str) -> None:
        await self._services.call_hook(name, self._flow)
        if was_killed(self._flow):
            raise _OverError(_KILLED)

    async def _from_client(self, event: Event | None) -> None:
        upload, request = self._upload, self._flow.request
        if isinstance(event, Broken):
            raise _OverError(event, by_client=True)
        if isinstance(event, bytearray):
            upload.add(event)
        if isinstance(event, End):
            request.timestamp_end = time.time()
            request.trailers = messages.read_headers(event.trailers) if event.trailers else None
            if upload.held is None:
                upload.finish()
                self._api.end(messages.header_fields(request.trailers))
            else:
                upload.keep_whole()
                await self._pass_request_on(b"")
            if not self._flow.response:
                seconds = self._services.timeout
                late = Broken("timeout", f"the API did not answer within {seconds or 0:g} s")
                self._inbox.add_later(seconds, API, late)
        elif upload.held is not None and (
            event is None or upload.holds_too_much(self._recorder.max_body)
        ):
            await self._stream_request()

    async def _stream_request(self) -> None:
        self._flow.request.stream = self._flow.request.stream or True
        await self._pass_request_on(self._upload.give_up_holding())

    async def _pass_request_on(self, held: bytes) -> None:
        await self._hook("request")
        if response := self._flow.response:  # an addon's
            response.timestamp_start = time.time()
            self._upload.note(self._inbox.waiting_upload())
            await self._hook("responseheaders")
            await self._end_answer(has_begun=False)
            raise _OverError(Broken("addon", "", ErrorCodes.NO_ERROR))
        self._open_api()
        self._upload.stream_to(self._api, held)

    def _open_api(self) -> None:
        """Send the API all that has come of the request so far."""
        request, self._api = self._flow.request, Stream()
        self._tries += 1
        self._api.deliver = partial(self._inbox.add, API)
        self._api.send_head(messages.request_fields(request))
        self._api.send(request.raw_content or self._upload.sent or b"")
        if request.timestamp_end:
            self._api.end(messages.header_fields(request.trailers))
        self._upload.connect(self._api)
        self._send_to_api(request, self._api)

    async def _from_api(self, event: Event | None) -> None:
        download, response = self._download, self._flow.response
        if isinstance(event, Broken):
            if event.may_repeat and self._upload.sent is not None and self._tries < _MOST_TRIES:
                self._open_api()
            elif not (response and event.outcome == "timeout"):  # that crossed the answer
                raise _OverError(explain_reset(event, self._flow.request))
        elif isinstance(event, Head):
            await self._begin_answer(event)
        elif not (download and response):
            raise _OverError(Broken("dropped", "the API sent a body before its headers"))
        elif isinstance(event, End):
            response.trailers = messages.read_headers(event.trailers) if event.trailers else None
            if download.sink:
                download.finish()
            else:
                download.keep_whole()
            await self._end_answer(has_begun=bool(download.sink))
        else:
            if event is not None:
                download.add(event)
            if download.held is not None:
                if event is None or download.holds_too_much(self._recorder.max_body):
                    self._stream_answer(download)
            elif event and not (self._has_row or self._inbox.answer_ends_next):
                # The data leaves only in the loop's next turn. By then this row is written or, if
                # the end is here, the last one: the recorder's hook comes before any that waits.
                self._write_provisional_row()

    async def _begin_answer(self, head: Head) -> None:
        try:
            response = self._flow.response = messages.read_response(head.fields)
        except messages.MalformedError as error:
            raise _OverError(Broken("dropped", str(error))) from None
        self._upload.sent = None
        response.stream = self._is_call
        await self._hook("responseheaders")
        note = partial(self._recorder.body_part, self._flow, of_request=False)
        self._download = Passage(self._api, self._flow.response, note)
        self._download.sent = None
        self._download.messages = MessageBounds() if self._is_call else None
        streams = self._flow.response.stream and not head.is_all
        self._inbox.add_later(None if streams or head.is_all else HOLD_SECONDS, API)
        if streams:
            self._stream_answer(self._download)

    def _stream_answer(self, download: Passage) -> None:
        """A call's headers say nothing yet, so its row can wait for the first message."""
        assert self._flow.response
        held = download.give_up_holding()
        if held or not self._is_call or self._flow.response.status_code != 200:
            self._write_provisional_row()
        self._client.send_head(messages.response_fields(self._flow.response))
        download.stream_to(self._client, held)

    def _write_provisional_row(self) -> None:
        self._has_row = True
        self._recorder.stream_starts(self._flow)
        if was_killed(self._flow):
            raise _OverError(_KILLED)

    async def _end_answer(self, *, has_begun: bool) -> None:
        assert self._flow.response
        self._flow.response.timestamp_end = time.time()
        self._is_answered = True
        await self._hook("response")
        response = self._flow.response
        if not has_begun:
            self._client.send_head(messages.response_fields(response))
            self._client.send(response.raw_content or b"")
        self._client.end(messages.header_fields(response.trailers))

    async def _end_early(self, why: Broken, by_client: bool) -> None:
        flow, download = self._flow, self._download
        is_clients_reset = by_client and why.reset_code is not None
        self._api.cancel((why.reset_code or 0) if is_clients_reset else ErrorCodes.CANCEL)
        if self._is_answered and not was_killed(flow):
            self._client.reset(why.reset_code or ErrorCodes.NO_ERROR)  # it may stop sending
            return
        if not self._is_answered:
            if self._upload.held is not None:
                self._upload.give_up_holding()
            self._upload.note(self._inbox.waiting_upload())
            if download and download.held is not None and not was_killed(flow):
                with suppress(_OverError):  # the client gets the cut answer as the API sent it
                    self._stream_answer(download)
            flow.error = flow.error or Error(why.reason)
            flow.metadata[OUTCOME] = why.outcome
            await self._services.call_hook("error", flow)
        if was_killed(flow):
            self._client.outbox.clear()
            self._client.cancel(ErrorCodes.INTERNAL_ERROR)
        elif not by_client:
            tell_failure(self._client, why, download, is_call=self._is_call)
