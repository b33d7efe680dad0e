"""Quicker equivalents of small helpers that mitmproxy calls many times for each request.

They lean on mitmproxy's insides, so a version that is not known here is left as it is.
"""

from __future__ import annotations

from typing import Any

from mitmproxy import http, optmanager, version
from mitmproxy.proxy.context import Context

_KNOWN = ("11", "12")
_IMMUTABLE = (bool, int, str, type(None))
_stock_option: Any = getattr(optmanager.OptManager, "__getattr__", None)
_stock_check: Any = getattr(http.MessageData, "__post_init__", None)  # absent under python -O
_checked: set[tuple[type, ...]] = set()


def install(master: Any) -> None:
    """Call this while the master has only the proxy's own parts."""
    if version.VERSION.partition(".")[0] not in _KNOWN:
        return
    from . import dispatch

    dispatch.install(master)
    for owner, name, function in [
        (optmanager.OptManager, "__getattr__", _option),
        (http.Headers, "get_all", _header_values),
        (http.Headers, "get", _header),
        (http.Headers, "__contains__", _has_header),
        (http.MessageData, "__post_init__", _check_types),
        (Context, "fork", _fork),
    ]:
        if hasattr(owner, name):
            setattr(owner, name, function)


def _option(options: Any, name: str) -> Any:
    """Makes no deep copy of a value that cannot change."""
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
    """Checks each combination of types once, rather than each message."""
    types = (type(message), *map(type, vars(message).values()))
    if types not in _checked:
        _stock_check(message)
        _checked.add(types)


def _fork(context: Context) -> Context:
    """Makes no server connection only to throw it away."""
    fork = Context.__new__(Context)
    fork.client, fork.server, fork.options = context.client, context.server, context.options
    fork.layers = context.layers.copy()
    return fork
