"""Readers for the values that both an option and a file can give. Each raises `Problem`.

The models use them as field types. Options call them directly, and so need no pydantic.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from restmeter.config.problems import Problem, shown, unwanted
from restmeter.formats.remote import Remotes, is_url
from restmeter.proxy_addons.reflection import ASKED


def read_path(value: object, folder: Path, remotes: Remotes | None = None) -> Path:
    """An existing path as seen from `folder` or, with `remotes`, the local copy of a URL."""
    if remotes and is_url(value):
        return remotes.documents(str(value))
    if not isinstance(value, str | os.PathLike):
        raise unwanted(value, "a path")
    path = folder / os.path.expanduser(value)  # noqa: PTH111 (Path's fails on an unknown ~user)
    if not path.exists():
        hint = " Download it first." if "://" in str(value) else ""
        raise Problem(f"is {value}, which does not exist.{hint}")
    return path


def read_specs(value: object, folder: Path, remotes: Remotes | None = None) -> tuple[Path, ...]:
    """The files of one specification, from one path or URL or from several."""
    given = (
        list(value)
        if isinstance(value, Iterable) and not isinstance(value, str | dict)
        else [value]
    )
    if ASKED in given and not (folder / ASKED).exists():
        raise Problem(
            f"is {ASKED}, but a server is asked only while it is recorded: restmeter record --spec "
            f"{ASKED}. A run that was recorded so needs no --spec. For another, save a file with "
            "grpcurl -protoset-out."
        )
    return tuple(read_path(each, folder, remotes) for each in given)


def read_texts(value: object) -> tuple[str, ...]:
    """One text or several, always as a tuple."""
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(item, str) for item in items):
        raise unwanted(value, "text or a list of texts")
    return tuple(map(str, items))


def read_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise unwanted(value, "True or False")
    return value


def read_threshold(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise unwanted(value, "a number from 0 to 1, such as 0.7")
    return float(value)


def read_definitions(value: object) -> str:
    if value not in ("default", "restgym"):
        raise unwanted(value, "default or restgym")
    return str(value)


def read_request_budget(value: object) -> int | Literal["smallest"]:
    """A number of requests, or `smallest` for as many as the shortest run sent."""
    if value == "smallest":
        return "smallest"
    if not str(value).isdecimal() or not 0 < float(str(value)) < 2**53:
        raise unwanted(value, "a whole number above 0, or smallest")
    return int(str(value))


def read_whole_number(value: object, above: int) -> int:
    if type(value) is not int or value <= above:
        raise unwanted(value, f"a whole number above {above}")
    return value


def read_max_values(value: object) -> int:
    """How many values of one field `generate` may combine."""
    return read_whole_number(value, above=1)


def read_field_values(value: object) -> list[Any]:
    """The values that `generate` sends in one field. They may be passwords, so none is quoted."""
    if not isinstance(value, list | tuple) or not value:
        raise Problem('must be a list of one or more values, such as ["a", "b"].')
    return list(value)


def read_regex(value: object) -> str:
    """The text of a regular expression that compiles."""
    if not isinstance(value, str | re.Pattern):
        raise unwanted(value, "a regular expression in quotes")
    try:
        return str(re.compile(value).pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise Problem(
            f"is {shown(value)}, which is no regular expression ({error}). "
            "Write one such as '[0-9]{4}'."
        ) from None
