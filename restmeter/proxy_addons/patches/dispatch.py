"""Spares mitmproxy a task and a walk over all addons for each hook.

A hook that only the proxy's own parts handle is called on the spot, since none of them waits. One
that any other addon handles goes mitmproxy's usual way, so those addons see no difference.
"""

from __future__ import annotations

import inspect
import logging
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from mitmproxy import addonmanager, hooks
from mitmproxy.proxy import commands, events, mode_servers

from .targets import find_changed_signatures


def install(master: Any) -> list[str]:
    """Apply the patch, or else return the methods that it no longer fits.

    Call this while the master has only the proxy's own parts.
    """
    if changed := find_changed_signatures(Handler):
        return changed
    Handler.own = OwnHooks(master.addons)
    vars(mode_servers).update(ProxyConnectionHandler=Handler)
    return []


class OwnHooks:
    """The hook functions of the proxy's own parts, looked up once for the whole recording."""

    def __init__(self, manager: Any) -> None:
        self._manager = manager
        self._parts = list(manager.chain)
        self._functions: dict[str, list[Callable[[Any], object]]] = {}
        for name in hooks.all_hooks:
            found = [getattr(part, name) for part in self._parts if hasattr(part, name)]
            if not any(map(inspect.iscoroutinefunction, found)):
                self._functions[name] = found

    def call(self, hook: Any) -> bool:
        """Run a hook at once. False if nothing was called, as it must go the usual way."""
        functions = self._functions.get(hook.name)
        if functions is None or self._concerns_others(hook.name):
            return False
        data = getattr(hook, hook.__match_args__[0])
        if getattr(data, "intercepted", False):
            return False
        for function in functions:
            try:
                function(data)
            except Exception as error:
                logging.exception("Addon error: %s", error)
        return True

    def _concerns_others(self, name: str) -> bool:
        """Whether another addon has this hook. Not cached, as addons can gain hooks."""
        chain, count = self._manager.chain, len(self._parts)
        if chain == self._parts:
            return False
        return chain[:count] != self._parts or any(
            hasattr(addon, name) or hasattr(addon, "update")
            for addon in addonmanager.traverse(chain[count:])  # type: ignore[no-untyped-call]
        )


class Shortcut:
    """Stands between a connection and its top layer, and answers the hooks that it can."""

    def __init__(self, layer: Any, own: OwnHooks) -> None:
        self._layer, self._own = layer, own
        self.context = layer.context

    def handle_event(self, event: events.Event) -> Iterator[commands.Command]:
        """Pass an event on. As with tasks, hooks run only once the layers have taken it all in."""
        started: deque[commands.StartHook] = deque()
        yield from self._without_hooks(event, started)
        while started:
            hook = started.popleft()
            if not self._own.call(hook):
                yield hook
                yield from started  # which must not overtake it
                return
            if hook.blocking:
                yield from self._without_hooks(events.HookCompleted(hook), started)

    def _without_hooks(
        self, event: events.Event, started: deque[commands.StartHook]
    ) -> Iterator[commands.Command]:
        """The layers' other commands, with a message's head and body joined into one write."""
        held = None
        for command in self._layer.handle_event(event):
            if isinstance(command, commands.StartHook):
                started.append(command)
                continue
            is_write = type(command) is commands.SendData
            if held:
                if is_write and command.connection is held.connection:
                    held.data += command.data
                    continue
                yield held
            held = command if is_write else None
            if not held:
                yield command  # at once, as the layers may go on to look at what it did
        if held:
            yield held


class Handler(mode_servers.ProxyConnectionHandler):
    """Serves one client's connection, with the shortcut in front of its layers."""

    own: OwnHooks

    async def handle_client(self) -> None:
        self.layer = Shortcut(self.layer, self.own)  # type: ignore[assignment]
        await super().handle_client()

    async def handle_hook(self, hook: commands.StartHook) -> None:
        if not self.own.call(hook):
            await super().handle_hook(hook)
