"""Turns a name that may exist only once into one that each replay makes anew."""

import base64
import re
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

from restmeter.protos.bodies import bytes_in
from restmeter.suites.model import UNIQUE_ALPHABETS, UNIQUE_SAMPLE, Text, Unique

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MOST_VARIED = 10


def unique_like(value: Any, fits: Callable[[str], bool]) -> Unique | Text | None:
    """A value of the same form as this one, all of whose variants `fits` accepts. Else None."""
    if type(value) is int:
        return Unique("number")
    if not isinstance(value, str) or not value:
        return None
    if _UUID.fullmatch(value):
        return Unique("uuid")
    if re.fullmatch(r"0|[1-9][0-9]{0,5}", value) and fits("123456789"):
        return Unique("number")
    # An address keeps its host, and a file its ending.
    found = re.fullmatch(r"(.+?)(@.+|\.[a-z][a-z0-9]{1,4})?", value, re.DOTALL)
    head, tail = found.groups("") if found else (value, "")
    if len(head) < 3 or re.search("[^A-Z0-9 _+-]", head):  # AB-12 and +43 keep their length
        own_joint = "_" if "_" in head and "-" not in head else "-"
        for joint in ("" if head.isalnum() else own_joint, ""):
            if fits(head + joint + UNIQUE_SAMPLE + tail):
                return Text(tuple(filter(None, (head + joint, Unique(), tail))))
    return _varied_in_place(value, len(head), fits)


def unique_in_message(value: Any, schema: Mapping[str, Any]) -> Unique | Text | None:
    """The like for the texts of a gRPC message that are none: bytes in base64, and long numbers."""
    if schema.get("format") in ("int64", "uint64"):
        return Unique("number")
    if schema.get("format") != "byte" or not isinstance(value, str):
        return None
    start = bytes_in(value)
    start += b"-" * (-len(start) % 3)  # so that no padding comes before the eight letters
    return Text((base64.b64encode(start).decode(), Unique())) if start else Unique()


def _varied_in_place(value: str, end: int, fits: Callable[[str], bool]) -> Unique | Text | None:
    forms = [""] * len(value)
    for at in range(end - 1, max(-1, end - 4 * _MOST_VARIED), -1):
        for kind, alphabet in UNIQUE_ALPHABETS.items():
            variants = (value[:at] + other + value[at + 1 :] for other in alphabet)
            if value[at] in alphabet and sum(map(bool, forms)) < _MOST_VARIED:
                forms[at] = kind if all(map(fits, variants)) else ""
    parts: list[str | Unique] = []
    for is_varied, run in groupby(zip(value, forms, strict=True), lambda pair: bool(pair[1])):
        text, form = map("".join, zip(*run, strict=True))
        parts.append(Unique(form) if is_varied else text)
    if len(parts) > 1:
        return Text(tuple(parts))
    return parts[0] if isinstance(parts[0], Unique) else None
