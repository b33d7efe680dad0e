"""What the drop-in needs of a stock mitmdump, version 5.3 and later, beyond its hooks.

This module is loaded before its targets are checked, so each function imports its own.
"""

from __future__ import annotations

from typing import Any

from mitmproxy import ctx


def surround_scripts(master: Any, first: Any, last: Any) -> bool:
    """Put two addons in mitmdump's own chain, where they outlive a reload of any script.

    False if the scripts' place in the chain was not found, in which case nothing has changed.
    """
    from mitmproxy.addons.script import ScriptLoader

    manager = master.addons
    for at, addon in enumerate(manager.chain):
        if isinstance(addon, ScriptLoader):
            # A new list, since mitmdump may be going through the old one.
            manager.chain = [*manager.chain[:at], first, *manager.chain[at:], last]
            manager.lookup[first.name] = first
            return True
    return False


def undeclared_options() -> list[str]:
    """The names given to `--set` that no addon has declared."""
    return list(ctx.options.deferred)


def parse_size(text: str) -> int | None:
    """The bytes in a size such as `64k`, read as mitmdump reads its own options."""
    from mitmproxy.utils import human

    return human.parse_size(text)
