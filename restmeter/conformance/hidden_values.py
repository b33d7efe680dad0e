"""Recognises the values that a log holds in place of those that were sent."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from restmeter.proxy_addons.redaction.personal_names import doubtful_name
from restmeter.proxy_addons.redaction.replacements import FOREIGN_MASK, PSEUDONYM
from restmeter.proxy_addons.redaction.secret_names import is_sensitive

# Our own masks and pseudonyms, other tools' marks, and what stands for bytes that were no text.
# The macro `_store.is_masked` is its twin in SQL.
_MARK = re.compile(rf"\*\*\*|{PSEUDONYM}|{FOREIGN_MASK}|\ufffd")
_MADE_UP_ADDRESS = re.compile(r"\b24[0-7](?:\.\d{1,3}){3}\b|\b2001:db8:")
_NUMBER_OR_DATE = re.compile(r"-?[\d.]+|.{0,6}190\d.*")


def is_hidden(value: Any) -> bool:
    """Whether this is a text with a mask or a pseudonym in it, which may stand for any value."""
    return isinstance(value, str) and bool(_MARK.search(value))


def holds_hidden(value: Any) -> bool:
    """Whether anything in a JSON value is hidden, at any depth and also among its keys."""
    if isinstance(value, dict):
        return any(map(is_hidden, value)) or any(map(holds_hidden, value.values()))
    return any(map(holds_hidden, value)) if isinstance(value, list) else is_hidden(value)


def may_be_made_up(value: Any, names: Iterable[object]) -> bool:
    """Whether `anonymize` may have put this number, date or address under these names.

    Such a value has the type of the true one, and nothing else of it.
    """
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    if _MADE_UP_ADDRESS.search(str(value)):
        return True
    texts = [name for name in names if isinstance(name, str)]
    texts += map(".".join, pairwise(list(texts)))  # such as `card.number`
    is_personal = any(is_sensitive(name) or doubtful_name(name) for name in texts)
    return is_personal and bool(_NUMBER_OR_DATE.fullmatch(str(value)))
