"""What has happened on both sides of one exchange, and is still to be dealt with."""

from __future__ import annotations

import asyncio
from collections import deque

from .stream import Broken, End, Event

CLIENT, API = "client", "api"


class Inbox:
    """The events in the order of their coming. None stands for a body that was held long enough."""

    def __init__(self) -> None:
        self._events: deque[tuple[str, Event | None]] = deque()
        self._arrival = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def answer_ends_next(self) -> bool:
        side, event = self._events[0] if self._events else (None, None)
        return side == API and isinstance(event, End)

    def add(self, side: str, event: Event | None) -> None:
        last_side, last = self._events[-1] if self._events else (None, None)
        if last_side == side and isinstance(last, bytearray) and isinstance(event, bytearray):
            last += event
        else:
            self._events.append((side, event))
        self._arrival.set()

    def add_later(self, seconds: float | None, side: str, event: Broken | None = None) -> None:
        """This replaces the event that was due. Without `seconds`, none is."""
        self.stop_timer()
        if seconds:
            self._timer = asyncio.get_running_loop().call_later(seconds, self.add, side, event)

    def stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    async def take(self) -> tuple[str, Event | None]:
        """The next event. If one is there, nothing else runs meanwhile."""
        if not self._events:
            self._arrival.clear()
            await self._arrival.wait()
        return self._events.popleft()

    def waiting_upload(self) -> bytes:
        return b"".join(
            e for side, e in self._events if side == CLIENT and isinstance(e, bytearray)
        )
