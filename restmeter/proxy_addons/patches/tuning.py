"""Quicker equivalents of small helpers that mitmproxy calls many times for each request.

They are copies of what mitmproxy does, so each is compared with its original before any is used.
"""

from __future__ import annotations

from typing import Any

from mitmproxy import http, optmanager
from mitmproxy.proxy.context import Context

from .targets import instance_attributes

_IMMUTABLE = (bool, int, str, type(None))
_stock_option: Any = optmanager.OptManager.__getattr__
_stock_check: Any = getattr(http.MessageData, "__post_init__", None)  # absent under python -O
_checked_types: set[tuple[type, ...]] = set()


def install(master: Any) -> list[str]:
    """Replace all the helpers, or else none, and return those that mitmproxy has changed."""
    if changed := _find_changed_helpers(master):
        return changed
    for owner, name, function in REPLACEMENTS:
        setattr(owner, name, function)
    return []


def _find_changed_helpers(master: Any) -> list[str]:
    changed = []
    for name, agrees in [
        ("mitmproxy.http.Headers", _headers_agree),
        ("mitmproxy.optmanager.OptManager", lambda: _options_agree(master.options)),
        ("mitmproxy.proxy.context.Context", _fork_copies_everything),
    ]:
        try:
            same = agrees()
        except Exception:  # a changed helper can fail in any way
            same = False
        if not same:
            changed.append(f"the usual behaviour of {name}")
    return changed


def _headers_agree() -> bool:
    headers = http.Headers([(b"Twice", b"a"), (b"Empty", b""), (b"twice", b"\xff")])
    names: list[str | bytes] = ["twice", b"TWICE", "empty", "absent"]
    return all(
        _header_values(headers, name) == headers.get_all(name)
        and _header(headers, name) == headers.get(name)
        and _has_header(headers, name) == (name in headers)
        for name in names
    )


def _options_agree(options: Any) -> bool:
    names = options.keys()
    return all(_option(options, name) == _stock_option(options, name) for name in names)


def _fork_copies_everything() -> bool:
    return instance_attributes(Context) == {"client", "server", "options", "layers"}


def _option(options: Any, name: str) -> Any:
    """Read an option, with no deep copy of a value that cannot change."""
    if option := options._options.get(name):
        value = option._default if option.value is optmanager.unset else option.value
        if type(value) in _IMMUTABLE:
            return value
    return _stock_option(options, name)


def _header_values(headers: http.Headers, name: str | bytes) -> list[str]:
    if not isinstance(name, bytes):
        name = str.encode(name, "utf-8", "surrogateescape")
    wanted = name.lower()
    found = []
    for key, value in headers.fields:
        if key.lower() == wanted:
            found.append(value.decode("utf-8", "surrogateescape"))
    return found


def _header(headers: http.Headers, key: str | bytes, default: Any = None) -> Any:
    values = _header_values(headers, key)
    return ", ".join(values) if values else default


def _has_header(headers: http.Headers, key: str | bytes) -> bool:
    return bool(_header_values(headers, key))


def _check_types(message: http.MessageData) -> None:
    """Check a message's fields, once for each combination of types."""
    types = (type(message), *map(type, vars(message).values()))
    if types not in _checked_types:
        _stock_check(message)
        _checked_types.add(types)


def _fork(context: Context) -> Context:
    """Copy a context, without making a server connection only to throw it away."""
    fork = Context.__new__(Context)
    fork.client, fork.server, fork.options = context.client, context.server, context.options
    fork.layers = context.layers.copy()
    return fork


REPLACEMENTS: list[tuple[type, str, object]] = [
    (optmanager.OptManager, "__getattr__", _option),
    (http.Headers, "get_all", _header_values),
    (http.Headers, "get", _header),
    (http.Headers, "__contains__", _has_header),
    (Context, "fork", _fork),
    *([(http.MessageData, "__post_init__", _check_types)] if _stock_check else []),
]
