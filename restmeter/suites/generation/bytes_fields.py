"""Takes secrets out of the bytes of a gRPC call, which a step has in base64."""

import base64
import re
from collections.abc import Callable

from restmeter.protos.bodies import bytes_in
from restmeter.proxy_addons.redaction.bodies import to_bytes, to_text
from restmeter.proxy_addons.redaction.text import MASK, MASKED

_CONTROL = "\0-\x08\x0b\x0c\x0e-\x1f\udc80-\udcff"
_BINARY, _READABLE = re.compile(f"[{_CONTROL}]"), re.compile(f"[^{_CONTROL}]+")
_EMAIL = re.compile(r"(?<![\w.+*-])[\w.+*-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?!\w)")
_DIGIT = "1"  # JSON stays JSON with digits in the place of a text, and of a number too
_STAND_IN = _DIGIT * 8


def text_in(encoded: str) -> str:
    return to_text(bytes_in(encoded))


def as_base64(text: str) -> str:
    return base64.b64encode(to_bytes(text)).decode()


def is_opaque(encoded: str) -> bool:
    """Whether nothing tells what form the bytes must have: they are no text, or wholly masked."""
    return bool(_BINARY.search(text_in(encoded))) or is_lost(encoded)


def is_lost(encoded: str) -> bool:
    """Whether one mask stands for all the bytes, as it does for binary ones after `anonymize`."""
    return bool(MASKED.fullmatch(text_in(encoded)))


def with_stand_ins(encoded: str, mask_secrets: Callable[[str], str]) -> str:
    """The bytes with digits for their secrets, masks, pseudonyms and e-mail addresses.

    A text amid other bytes keeps its length, since that is often written before it.
    """
    text = text_in(encoded)
    if _BINARY.search(text):
        new = _READABLE.sub(lambda found: _of_same_length(found[0], mask_secrets), text)
    else:
        new = MASKED.sub(_STAND_IN, _EMAIL.sub(f"{MASK}@example.com", mask_secrets(text)))
    return encoded if new == text else as_base64(new)


def _of_same_length(text: str, mask_secrets: Callable[[str], str]) -> str:
    masked = _EMAIL.sub(f"{MASK}@a.test", mask_secrets(text))
    first, *rest = MASKED.split(masked)
    if not rest:
        return text
    tail, size = _DIGIT.join(rest), len(to_bytes(text))
    room = size - len(to_bytes(first + tail))
    return first + _DIGIT * room + tail if room >= 0 else _DIGIT * size
