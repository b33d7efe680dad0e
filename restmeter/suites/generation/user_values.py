"""The values that users give for fields: lists and regular expressions."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from restmeter.anonymize import is_masked
from restmeter.config.settings import Settings, check_keys
from restmeter.errors import RestmeterError
from restmeter.suites.fields import split

MAX_VALUES = 6
Rule = list[Any] | str


class Given:
    """Arguments first, then the `[generate]` table."""

    def __init__(
        self,
        settings: Settings,
        max_values: int | None,
        values: Mapping[str, Any],
        patterns: Mapping[str, Any],
    ) -> None:
        where = f"{settings.file}: [generate]"
        table = _table(settings.table.get("generate", {}), where)
        check_keys(table, ("max_values", "values", "patterns"), where)
        self.cap = table.get("max_values", MAX_VALUES) if max_values is None else max_values
        if type(self.cap) is not int or self.cap < 2:
            place = f"{where} max_values" if max_values is None else "--max-values"
            raise RestmeterError(f"{place} is {self.cap!r}. Write a whole number above 1.")
        self._rules: dict[str, Rule] = {}
        for given, check, place in (
            (table.get("patterns", {}), _pattern, f"{where} patterns"),
            (table.get("values", {}), _list, f"{where} values"),
            (patterns, _pattern, "--pattern"),
            (values, _list, "--values"),
        ):
            for key, rule in _table(given, place).items():
                self._rules[key] = check(rule, f"{place}: {key}")
        self.unused = set(self._rules)

    def rule(self, operation: str, field: str) -> Rule | None:
        """A field goes by its name or its pointer, after an operation or not. The closest wins."""
        name = field_name(field)
        for key in (f"{operation} {field}", f"{operation} {name}", field, name):
            if key in self._rules:
                self.unused.discard(key)
                return self._rules[key]
        return None


def field_name(field: str) -> str:
    """The last part of a pointer that is no index."""
    return next((key for key in reversed(split(field)) if not key.isdigit()), "")


def typed(value: Any, like: str | None) -> Any:
    """Text from a flag or a pattern, as the type that the specification declares."""
    if isinstance(value, str) and like not in (None, "string"):
        with suppress(ValueError):
            value = json.loads(value)
    return [value] if like == "array" and not isinstance(value, list | None) else value


def _table(node: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(node, Mapping):
        raise RestmeterError(f"{where} is {node!r}. Write a table.")
    return node


def _list(values: Any, where: str) -> Rule:
    if not isinstance(values, list | tuple) or not values:
        raise RestmeterError(f'{where} is {values!r}. Write a list, such as ["a", "b"].')
    text = json.dumps(values, default=lambda value: value.isoformat())  # TOML has dates
    if is_masked(text):
        raise RestmeterError(f"{where} holds a masked value, which is never sent. Give a real one.")
    return list(json.loads(text))


def _pattern(pattern: Any, where: str) -> Rule:
    try:
        return str(re.compile(pattern).pattern)
    except (re.error, TypeError) as error:
        raise RestmeterError(
            f"{where} is no regular expression ({error}). Write one such as '[0-9]{{4}}'."
        ) from None
