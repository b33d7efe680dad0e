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
_HANDOVER_S = 0.001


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
    """Lets one request through at a time, in the order of their coming, and has each one traced.

    The recorder tells it of each flow. It has a hook of its own only while a request might have to
    wait, since a hook that can wait costs more than reading a JVM's counters does.
    """

    name = "restmeter_turns"

    def __init__(self, sampler: CoverageSampler) -> None:
        self._sampler = sampler
        self._holder: http.HTTPFlow | None = None  # of the turn, until it is answered
        self._may_give_way = True
        self._waiting: dict[str, tuple[http.HTTPFlow, asyncio.Event]] = {}  # in order
        self._timer: asyncio.TimerHandle | None = None
        self._overruns = 0

    def request_begins(self, flow: http.HTTPFlow) -> None:
        if flow.error:
            return  # it will not reach the API
        if self._may_give_way:
            self._begin_turn(flow)
        else:
            self._waiting[flow.id] = flow, asyncio.Event()

    def answer_begins(self, flow: http.HTTPFlow) -> None:
        if flow is self._holder:
            self._set_timer(STREAM_S, self._give_way)

    def exchange_ends(self, flow: http.HTTPFlow) -> None:
        if flow is self._holder:
            self._holder = None
            self._may_give_way = False
            if self._waiting:  # as long as a lone client would leave the API to finish up
                self._set_timer(_HANDOVER_S, self._give_way)
            else:
                self._set_timer(LINGER_S, self._sampler.end_turn)
                self._give_way()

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
        if waiting := self._waiting.get(flow.id):
            await waiting[1].wait()

    def _begin_turn(self, flow: http.HTTPFlow) -> None:
        self._overruns += self._holder is not None
        self._holder, self._may_give_way = flow, False
        self.requestheaders = self._wait_for_turn
        is_logged = not flow.metadata.get(PROBE)
        flow.request.timestamp_start = self._sampler.begin_turn(is_logged=is_logged)
        self._set_timer(UNANSWERED_S, self._give_way)

    def _give_way(self) -> None:
        if self._waiting:
            flow, has_turn = self._waiting.pop(next(iter(self._waiting)))
            self._begin_turn(flow)
            has_turn.set()
        else:
            self._may_give_way = True
            vars(self).pop("requestheaders", None)

    def _set_timer(self, seconds: float, then: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, then)
