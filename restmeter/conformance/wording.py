"""Says what is wrong with a value in the words of its schema. The value itself is never quoted."""

import json
import re
from collections.abc import Iterable
from typing import Any

from jsonschema_rs import ValidationError

from restmeter.formats.shapes import type_name

_LONGEST_QUOTE = 100
_WORD = re.compile(r"[A-Za-z_][A-Za-z_-]{0,29}")
_SENTENCES = {
    "required": "is required, but missing",
    "enum": "is none of {options}",
    "const": "is not {expected_value}",
    "format": "does not have the format {format}",
    "pattern": "does not match the pattern {pattern}",
    "minimum": "is less than {limit}",
    "maximum": "is more than {limit}",
    "exclusiveMinimum": "is not more than {limit}",
    "exclusiveMaximum": "is not less than {limit}",
    "multipleOf": "is no multiple of {multiple_of}",
    "minLength": "has a length below {limit}",
    "maxLength": "has a length above {limit}",
    "minItems": "has fewer elements than {limit}",
    "maxItems": "has more elements than {limit}",
    "minProperties": "has fewer properties than {limit}",
    "maxProperties": "has more properties than {limit}",
    "uniqueItems": "has an element twice",
    "falseSchema": "is not allowed",
    "not": "fits a schema that it must not fit",
    "contains": "has too few or too many of the elements that it must contain",
    "propertyNames": "has a property whose name is not allowed",
}
SUCH_AS = ", such as "  # what follows it is the one thing that a message takes from the log
FITS_NONE = "fits none of its alternatives"
FITS_SEVERAL = "fits more than one alternative of a oneOf"


def describe(error: ValidationError) -> str:
    """The end of a sentence that begins with the field's name."""
    kind, facts = error.kind.name, error.kind.as_dict()
    if kind == "type":
        return wrong_type(error.instance, facts["types"])
    if kind not in _SENTENCES:
        return f"breaks the keyword {kind}"
    sentence = _SENTENCES[kind]
    return sentence.format_map({k: _quote(v) for k, v in facts.items() if f"{{{k}}}" in sentence})


def wrong_type(value: Any, types: Iterable[str]) -> str:
    wanted = sorted(set(types), key=lambda name: (name == "null", name))
    return f"is {_a(type_name(value))}, but must be {' or '.join(map(_a, wanted))}"


def not_allowed(names: Iterable[str]) -> str:
    """For properties that a schema forbids. Only a plain word is named, as a key may be data."""
    word = min(filter(_WORD.fullmatch, names), default=None)
    return "is a property that the schema does not allow" + (SUCH_AS + word if word else "")


def _a(name: str) -> str:
    return name if name == "null" else f"{'an' if name[0] in 'aio' else 'a'} {name}"


def _quote(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
