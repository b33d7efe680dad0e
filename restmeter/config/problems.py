"""How a refused value is worded, whether it came from an option or from a file.

Options are checked at every start, so nothing here imports pydantic.
"""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any, TypeVar

from restmeter.errors import RestmeterError

T = TypeVar("T")

_LONGEST_QUOTE = 100


class Problem(ValueError):
    """What is wrong with a value, as a sentence that lacks its subject: "takes no settings."

    Whoever catches it knows the option or key, and puts that in front.
    """

    def __init__(self, text: str) -> None:
        super().__init__()  # pydantic would fail on an argument that is not valid Unicode
        self.text = text


def unwanted(value: object, wanted: str) -> Problem:
    """The usual problem: one thing was found, and another is wanted."""
    return Problem(f"is {shown(value)}, but must be {wanted}.")


def shown(value: object) -> str:
    """A value as a message quotes it. A table is never spelt out, since it may hold a secret."""
    if value is None:
        return "empty"
    if isinstance(value, dict) and value:
        return "a table"
    if isinstance(value, list) and any(map(_holds_table, value)):
        return "a list with a table in it"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def _holds_table(value: object) -> bool:
    return any(map(_holds_table, value)) if isinstance(value, list) else isinstance(value, dict)


def suggestion(key: str, known: Iterable[str]) -> str:
    """What to write in place of an unknown key: the closest known one, or else any of them."""
    known = sorted(known)
    close = get_close_matches(key, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."


def read_named(name: str, read: Callable[..., T], value: object, *args: Any) -> T:
    """Call `read(value, *args)`, and report its `Problem` as one of the option `name`."""
    try:
        return read(value, *args)
    except Problem as problem:
        raise RestmeterError(f"{name} {problem.text}") from None
