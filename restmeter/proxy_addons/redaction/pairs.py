"""Finds the sensitive values in the `name=value` and `name: value` of free text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .named_values import NamedValue, values_in_pairs
from .rules import Rules

# The further words of a bare value, as in Java's `Owner(address=12 High Street, city=York)`.
_REST_OF_FIELD = re.compile(r"(?: [^\s=,&\"<>()\[\]{}]{1,40}){1,8}(?=, \w+=|[)\]}])")
_SQL_OPERAND = re.compile(r"[$@:]\w+|%s|\w{1,8}\.[a-z]+_[a-z_]+")  # a parameter, or another column
_PLAIN_WORD = re.compile(r"[a-z]+\.?")  # as in "Cannot assign requested address: connect"


def sensitive_in_pairs(text: str, rules: Rules) -> Iterator[NamedValue]:
    """The values of sensitive names. Personal names are common in messages, whose words stay."""
    for found in values_in_pairs(text, rules.is_sensitive):
        lead = text[max(0, found.start - 9) : found.start].rstrip()[-1:]
        if lead not in ("=", ":") or not rules.personal_kind(found.name):
            yield found
        elif lead == ":":
            if not _PLAIN_WORD.fullmatch(found.value):
                yield found
        elif not _SQL_OPERAND.fullmatch(found.value):
            rest = _REST_OF_FIELD.match(text, found.end)
            yield found._replace(end=rest.end(), value=found.value + rest[0]) if rest else found
