"""The user's rules and key."""

import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from restmeter.config.settings import Settings, check_keys
from restmeter.errors import RestmeterError
from restmeter.formats.files import read_bytes
from restmeter.proxy_addons.redaction.rules import Rules

KEY_VARIABLE = "RESTMETER_ANONYMIZE_KEY"
_SHORTEST_KEY = 16


def read_rules(settings: Settings, more_names: Iterable[str] = ()) -> Rules:
    where, table = f"{settings.file}: [anonymize]", settings.table.get("anonymize", {})
    if not isinstance(table, dict):
        raise RestmeterError(f"{where} must be a table with names, patterns or keep.")
    check_keys(table, ("names", "patterns", "keep"), where)
    for key, texts in table.items():
        if not isinstance(texts, list) or not all(isinstance(t, str) and t for t in texts):
            raise RestmeterError(f'{where} {key} must be a list of texts, as in {key} = ["a"].')
    names = [*table.get("names", ()), *more_names]
    try:
        return Rules(names, table.get("patterns", ()), table.get("keep", ()))
    except re.error as error:
        raise RestmeterError(
            f"{where} patterns: {error.pattern!r} is not a regular expression ({error}). Mend it."
        ) from None


def read_key(file: Path | None = None) -> bytes:
    """From the file, else from the environment, else random."""
    if file is None and not os.environ.get(KEY_VARIABLE):
        return secrets.token_bytes(32)
    key = (read_bytes(file, 1 << 16) if file else os.fsencode(os.environ[KEY_VARIABLE])).strip()
    if len(key) < _SHORTEST_KEY:
        raise RestmeterError(
            f"the key in {file or KEY_VARIABLE} has under {_SHORTEST_KEY} characters, so it could "
            "be guessed. Make one with: openssl rand -hex 32"
        )
    return key
