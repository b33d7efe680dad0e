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


def build_step(written: object) -> Step:
    """Turn a step as users write it into a function. ValueError says what is wrong with it."""
    if isinstance(written, str):
        name, argument = written, None
    elif isinstance(written, Mapping) and len(written) == 1:
        [(name, argument)] = written.items()
    else:
        raise ValueError(f"a step is a name, or one name with its settings, not {written!r}")
    if name not in _STEPS:
        raise ValueError(f"unknown step {name!r}. The steps are: {', '.join(_STEPS)}")
    build, example = _STEPS[name]
    try:
        return build(argument)
    except ValueError as error:
        raise ValueError(f"{name} {error}. For example: {example}") from None


def _settings(argument: object, kinds: Mapping[str, type], *required: str) -> Mapping[str, Any]:
    if not isinstance(argument, Mapping):
        raise ValueError(f"needs a table of settings, not {argument!r}")
    for key, value in argument.items():
        if key not in kinds:
            raise ValueError(f"has no setting {key!r}, only {', '.join(kinds)}")
        if not isinstance(value, kinds[key]) or isinstance(value, bool):
            wanted = {str: "text", int: "a whole number", list: "a list"}[kinds[key]]
            raise ValueError(f"needs {wanted} for {key}, not {value!r}")
    for key in required:
        if not argument.get(key):
            raise ValueError(f"needs a value for {key}")
    return argument


def _json_fields(argument: object) -> Step:
    settings = _settings(argument, {"fields": list, "separator": str, "min_length": int}, "fields")
    fields = settings["fields"]
    separator: str = settings.get("separator", " ")
    min_length = settings.get("min_length", 0)
    if not all(isinstance(field, str) for field in fields):
        raise ValueError(f"needs names in fields, not {fields!r}")

    def step(text: str) -> str:
        try:
            document = json.loads(text)
            joined = separator.join([document[field] for field in fields])
        except (ValueError, RecursionError, KeyError, TypeError):
            return text  # not JSON, not an object, or a field is missing or not text
        return joined if len(joined.strip()) >= min_length else text

    return step


def _mask(argument: object) -> Step:
    kinds = [argument] if isinstance(argument, str) else argument
    if not isinstance(kinds, list):
        raise ValueError(f"needs a list, not {argument!r}")
    for kind in kinds:
        if not isinstance(kind, str) or kind not in _MASKS:
            raise ValueError(f"does not know {kind!r}, only {', '.join(_MASKS)}")
    masks = [(re.compile(regex), word) for kind, (regex, word) in _MASKS.items() if kind in kinds]

    def step(text: str) -> str:
        for pattern, word in masks:
            text = pattern.sub(word, text)
        return text

    return step


def _first_line(argument: object) -> Step:
    if argument not in (None, True, {}):
        raise ValueError("takes no settings")
    return lambda text: text.partition("\n")[0]


def _drop_prefix(argument: object) -> Step:
    if not isinstance(argument, str):
        raise ValueError(f"needs text, not {argument!r}")
    return lambda text: text.removeprefix(argument)


def _between(argument: object) -> Step:
    settings = _settings(argument, {"start": str, "end": str}, "start", "end")

    def step(text: str) -> str:
        start, end = text.find(settings["start"]), text.find(settings["end"])
        return text if start < 0 or end < 0 else text[start:end]

    return step


def _replace(argument: object) -> Step:
    settings = _settings(argument, {"text": str, "pattern": str, "with": str})
    if bool(settings.get("text")) == bool(settings.get("pattern")):
        raise ValueError("needs either text or pattern")
    try:
        pattern = re.compile(settings.get("pattern") or re.escape(settings["text"]))
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"has a pattern that is no regular expression: {error}") from None
    literal = settings.get("with", "").replace("\\", r"\\")
    return lambda text: pattern.sub(literal, text)


_STEPS: dict[str, tuple[Callable[[object], Step], str]] = {
    "between": (_between, '{ between = { start = "<body>", end = "</body>" } }'),
    "drop_prefix": (_drop_prefix, '{ drop_prefix = "Error: " }'),
    "first_line": (_first_line, '"first_line"'),
    "json_fields": (_json_fields, '{ json_fields = { fields = ["title", "detail"] } }'),
    "mask": (_mask, '{ mask = ["uuids", "timestamps", "numbers"] }'),
    "replace": (_replace, '{ replace = { pattern = "[0-9]+", with = " " } }'),
}
