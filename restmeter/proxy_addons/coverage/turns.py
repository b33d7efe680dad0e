"""The addons that hold requests back while the API's counters are read."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..recorder import PROBE
from .sampler import CoverageSampler

if TYPE_CHECKING:
    from mitmproxy import http

LINGER_S = 0.05  # after its answer, a request keeps its turn this long unless another one comes
STREAM_S = 1.0  # an answer that is still flowing keeps the turn this long after its headers
UNANSWERED_S = 10.0  # and a request without an answer, this long
_SMALL_BODY = 64 << 10  # the proxy surely has all of it before it sends any


class FirstRequest:
    """Takes a sample just before the first request, to tell what starting up covered."""

    name = "restmeter_first_request"

    def __init__(self, sampler: CoverageSampler) -> None:
        self._sampler = sampler
        self._sampling: asyncio.Future[Any] | None = None
        self.requestheaders = self._hold  # deleted once it has served: hooks cost time

    async def _hold(self, flow: http.HTTPFlow) -> None:
        if flow.metadata.get(PROBE):
            return
        if self._sampling is None:
            self._sampling = asyncio.ensure_future(asyncio.to_thread(self._sampler.sample_soon))
        await self._sampling
        flow.request.timestamp_start = time.time()
        vars(self).pop("requestheaders", None)


class Turns:
    """Lets one request through at a time, and has the counters read between them.

    Requests take their turns in the order in which they came.
    """

    name = "restmeter_turns"

    def __init__(self, sampler: CoverageSampler) -> None:
        self._sampler = sampler
        self._holder: http.HTTPFlow | None = None  # of the turn, until it is answered
        self._timer: asyncio.TimerHandle | None = None
        self._overruns = 0

    def running(self) -> None:
        self._queue = asyncio.Lock()  # held by the request that is next
        self._may_give_way = asyncio.Event()
        self._may_give_way.set()

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        if _may_be_streamed(flow):
            await self._wait_for_turn(flow)

    async def request(self, flow: http.HTTPFlow) -> None:
        if not flow.metadata.get(self.name):
            await self._wait_for_turn(flow)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if flow is self._holder:
            self._set_timer(STREAM_S, self._may_give_way.set)

    def response(self, flow: http.HTTPFlow) -> None:
        if flow is self._holder:
            self._holder = None
            self._may_give_way.set()
            self._set_timer(LINGER_S, self._end_turn, flow.request.timestamp_start)

    error = response

    def done(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._overruns:
            logging.getLogger("restmeter").warning(
                "Slow or endless requests that gave way to the next: %d. What they ran after that "
                "counts for other requests.",
                self._overruns,
            )

    async def _wait_for_turn(self, flow: http.HTTPFlow) -> None:
        if flow.error or flow.response:
            return  # it will not reach the API
        flow.metadata[self.name] = True
        async with self._queue:
            await self._may_give_way.wait()
            self._overruns += self._holder is not None
            self._holder = flow
            self._may_give_way.clear()
            self._set_timer(UNANSWERED_S, self._may_give_way.set)
            flow.request.timestamp_start = await asyncio.to_thread(
                self._sampler.begin_turn, is_logged=not flow.metadata.get(PROBE)
            )

    def _end_turn(self, started_at: float) -> None:
        asyncio.get_running_loop().run_in_executor(None, self._sampler.end_turn, started_at)

    def _set_timer(self, seconds: float, then: Callable[..., None], *arguments: object) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, then, *arguments)


def _may_be_streamed(flow: http.HTTPFlow) -> bool:
    """Whether the proxy might send this request on before it has all of its body."""
    headers = flow.request.headers
    length = headers.get("content-length", "0")
    is_small = len(length) < 9 and length.isdecimal() and int(length) <= _SMALL_BODY
    return "transfer-encoding" in headers or not is_small
