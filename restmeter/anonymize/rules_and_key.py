"""What the user chooses about anonymizing: the rules, and the key that pseudonyms come from."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError
from restmeter.formats.files import read_bytes
from restmeter.proxy_addons.redaction.rules import Rules

KEY_VARIABLE = "RESTMETER_ANONYMIZE_KEY"
_SHORTEST_KEY = 16


def read_rules(settings: Settings, more_names: Iterable[str] = ()) -> Rules:
    """The built-in rules with those of the `[anonymize]` table, and `more_names` of secrets."""
    table = settings.command_table("anonymize")
    names = [*table.get("names", ()), *more_names]
    return Rules(names, table.get("patterns", ()), table.get("keep", ()))


def read_key(file: Path | None = None) -> bytes:
    """The key for pseudonyms: from the file, else from the environment, else a random one."""
    if file is None and not os.environ.get(KEY_VARIABLE):
        return secrets.token_bytes(32)
    key = (read_bytes(file, 1 << 16) if file else os.fsencode(os.environ[KEY_VARIABLE])).strip()
    if len(key) < _SHORTEST_KEY:
        raise RestmeterError(
            f"the key in {file or KEY_VARIABLE} has under {_SHORTEST_KEY} characters, so it could "
            "be guessed. Make one with: openssl rand -hex 32"
        )
    return key
