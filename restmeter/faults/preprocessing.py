"""The steps that reduce a 5XX body to the words that tell one fault from another."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

Step = Callable[[str], str]

# In the order in which they apply: masking numbers first would break up the other two.
_MASKS = {
    "uuids": (r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "<uuid>"),
    "timestamps": (
        r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?"
        r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"  # as HTTP writes a date, then as Java does
        r"(?:, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT"
        r"| [A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d [A-Z]{2,5} \d{4})"
        r"|\b\d\d:\d\d:\d\d(?:[.,]\d+)?",
        "<timestamp>",
    ),
    "numbers": (r"(?:(?<!\w)-)?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?", "<number>"),
}


def build_step(written: str | Mapping[str, Any]) -> Step:
    """Turn a step into a function. `config.fault_tables` has checked how it is written."""
    [(name, settings)] = [(written, None)] if isinstance(written, str) else written.items()
    return STEP_BUILDERS[name](settings)


def _json_fields_step(settings: Mapping[str, Any]) -> Step:
    fields, min_length = settings["fields"], settings.get("min_length", 0)
    separator: str = settings.get("separator", " ")

    def step(text: str) -> str:
        try:
            document = json.loads(text)
            joined = separator.join([document[field] for field in fields])
        except (ValueError, RecursionError, KeyError, TypeError):
            return text  # not JSON, not an object, or a field is missing or not text
        return joined if len(joined.strip()) >= min_length else text

    return step


def _mask_step(written: str | list[str]) -> Step:
    kinds = [written] if isinstance(written, str) else written
    masks = [(re.compile(regex), word) for kind, (regex, word) in _MASKS.items() if kind in kinds]

    def step(text: str) -> str:
        for pattern, word in masks:
            text = pattern.sub(word, text)
        return text

    return step


def _first_line_step(_: object) -> Step:
    return lambda text: text.partition("\n")[0]


def _drop_prefix_step(prefix: str) -> Step:
    return lambda text: text.removeprefix(prefix)


def _between_step(settings: Mapping[str, str]) -> Step:
    def step(text: str) -> str:
        start, end = text.find(settings["start"]), text.find(settings["end"])
        return text if start < 0 or end < 0 else text[start:end]

    return step


def _replace_step(settings: Mapping[str, str]) -> Step:
    pattern = re.compile(settings.get("pattern") or re.escape(settings["text"]))
    literal = settings.get("with", "").replace("\\", r"\\")
    return lambda text: pattern.sub(literal, text)


STEP_BUILDERS: dict[str, Callable[[Any], Step]] = {
    "between": _between_step,
    "drop_prefix": _drop_prefix_step,
    "first_line": _first_line_step,
    "json_fields": _json_fields_step,
    "mask": _mask_step,
    "replace": _replace_step,
}
