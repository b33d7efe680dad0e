"""The key that pseudonyms come from. It is read when a command starts, and never written."""

from __future__ import annotations

import os
import secrets

from ..folder import RecordingError

KEY_VARIABLE = "RESTMETER_ANONYMIZE_KEY"
_SHORTEST_KEY = 16


def key_from_environment() -> bytes:
    """The user's key if the variable is set, else a random one."""
    if text := os.environ.get(KEY_VARIABLE):
        return checked_key(os.fsencode(text), KEY_VARIABLE)
    return secrets.token_bytes(32)


def checked_key(text: bytes, source: str) -> bytes:
    """The key without the space around it. One that is too short is refused."""
    if len(key := text.strip()) < _SHORTEST_KEY:
        raise RecordingError(
            f"the key in {source} has under {_SHORTEST_KEY} characters, so it could be guessed. "
            "Make one with: openssl rand -hex 32"
        )
    return key
