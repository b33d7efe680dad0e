"""What every recorder passes its rows through under `--redact`, made from plain settings."""

from __future__ import annotations

import re
import threading
from typing import Any

from ..folder import RecordingError
from ..journal import Row
from .keys import key_from_environment
from .paths import TemplateRedactor
from .rows import Redactor
from .rules import Rules
from .text import Scrubber

_LISTS = ("names", "patterns", "keep", "public")
_MOST_REMEMBERED = 100_000  # secrets; a recording may run for weeks


class RecordingRedactor:
    """Redacts the rows of one recording, from any thread. Whoever uses `scrubber` holds `lock`.

    `settings` are as `anonymize/live.py` makes them, and `{}` means the built-in rules alone.
    `source` names them in an error. The key is not among them: see `key_from_environment`.
    """

    def __init__(self, settings: Any, source: str = "the settings for redaction") -> None:
        _check_settings(settings, source)
        rules = Rules(*(settings.get(key, ()) for key in ("names", "patterns", "keep")))
        self.lock = threading.Lock()
        self.scrubber = Scrubber(rules, key_from_environment(), _MOST_REMEMBERED)
        self.scrubber.public = frozenset(settings.get("public", ()))
        try:
            described = settings.get("paths")
            paths = TemplateRedactor(described, self.scrubber) if described else None
        except (AttributeError, LookupError, TypeError):
            raise RecordingError(
                f"{source}: `paths` is not as restmeter writes it. Leave it out."
            ) from None
        self._redactor = Redactor(self.scrubber, paths)

    def __call__(self, row: Row) -> Row:
        with self.lock:
            return self._redactor(row)


def _check_settings(settings: Any, source: str) -> None:
    """Refuse what would otherwise be ignored, since a rule that is ignored lets secrets out."""
    if not isinstance(settings, dict):
        raise RecordingError(f'{source}: expected an object, such as {{"names": ["badge"]}}.')
    for key, value in settings.items():
        if key not in (*_LISTS, "paths"):
            raise RecordingError(
                f"{source}: there is no `{key}`. Choose from: {', '.join(_LISTS)}."
            )
        is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
        if key in _LISTS and not is_list:
            raise RecordingError(f"{source}: `{key}` must be a list of strings.")
    for number, pattern in enumerate(settings.get("patterns", ()), 1):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise RecordingError(
                f"{source}: the recorder's Python cannot read pattern {number}: {error}."
            ) from None
