"""How much of a body is held whole, where addons can read and change it, before it is streamed."""

from __future__ import annotations

from weakref import WeakSet

HOLD_BYTES = 8 << 20
HOLD_SECONDS = 1.0
# All bodies over SMALL_BYTES share this much. One that outgrows its share is streamed too.
HOLD_BYTES_IN_ALL = 32 << 20
SMALL_BYTES = 128 << 10

_large: WeakSet[object] = WeakSet()  # the holders of much of an unfinished body


def is_too_much(holder: object, size: int, max_body: int) -> bool:
    """Whether a body of which `holder` has `size` bytes by now must be streamed."""
    if size <= SMALL_BYTES:
        _large.discard(holder)
        return False
    _large.add(holder)
    most = max(HOLD_BYTES, max_body)
    return size > min(most, max(HOLD_BYTES_IN_ALL, most) // len(_large))


def let_go(holder: object) -> None:
    _large.discard(holder)
