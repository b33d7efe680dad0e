"""The values that users give for fields: lists and regular expressions."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from restmeter.config.problems import read_named
from restmeter.config.settings import Settings
from restmeter.config.values import read_field_values, read_max_values, read_regex
from restmeter.errors import RestmeterError
from restmeter.protos.method_names import verb_of
from restmeter.proxy_addons.redaction.text import is_masked
from restmeter.suites.fields import field_name
from restmeter.suites.scenarios.naming import last_parameter, picks_own_thing

MAX_VALUES = 6
Rule = list[Any] | str


class UserValues:
    """What the user said about values for one `generate`: arguments, then the `[generate]` table.

    `cap` is the most values that a field gets. `unused` has the keys that no field has asked for.
    """

    def __init__(
        self,
        settings: Settings,
        max_values: int | None,
        values: Mapping[str, Any],
        patterns: Mapping[str, Any],
    ) -> None:
        table = settings.command_table("generate", [] if max_values is None else ["max_values"])
        self.cap: int = table.get("max_values", MAX_VALUES)
        if max_values is not None:
            self.cap = read_named("--max-values", read_max_values, max_values)
        self._rules: dict[str, Rule] = dict(table.get("patterns", {}))
        for key, items in table.get("values", {}).items():
            self._rules[key] = _sendable_values(items, f"{settings.file}: [generate.values]: {key}")
        for name, pattern, key in _option_entries("--pattern", patterns):
            self._rules[key] = read_named(name, read_regex, pattern)
        for name, items, key in _option_entries("--values", values):
            self._rules[key] = _sendable_values(read_named(name, read_field_values, items), name)
        self.unused = set(self._rules)

    def rule(self, operation: str, field: str) -> Rule | None:
        """The list or pattern for a field, if any.

        A key is the field's name or its pointer, after an operation or not. The closest wins.
        What a DELETE removes needs the operation, since the other tests need that thing.
        """
        name = field_name(field)
        keys = [f"{operation} {field}", f"{operation} {name}", field, name]
        is_last = field.startswith("/path/") and name == last_parameter(operation)
        is_deleted = verb_of(operation) == "DELETE" and (
            is_last or picks_own_thing(operation, field)
        )
        for key in keys[: 2 if is_deleted else None]:
            if key in self._rules:
                self.unused.discard(key)
                return self._rules[key]
        return None


def as_declared_type(value: Any, like: str | None) -> Any:
    """Text from a flag or a pattern, as the type that the specification declares."""
    if isinstance(value, str) and like not in (None, "string"):
        with suppress(ValueError):
            value = json.loads(value)
    return [value] if like == "array" and not isinstance(value, list | None) else value


def _option_entries(option: str, by_field: object) -> list[tuple[str, Any, str]]:
    """Each entry of an option: how a message names it, its value and its key."""
    if not isinstance(by_field, Mapping):
        raise RestmeterError(f"{option} must be a dict with an entry for each field.")
    return [(f"{option}: {key}", value, key) for key, value in by_field.items()]


def _sendable_values(values: list[Any], where: str) -> list[Any]:
    """The values as JSON has them. Refuses those that `anonymize` has masked."""
    text = json.dumps(values, default=lambda value: value.isoformat())  # TOML has dates
    if is_masked(text):
        raise RestmeterError(f"{where} holds a masked value, which is never sent. Give a real one.")
    return list(json.loads(text))
