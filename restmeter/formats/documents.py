"""Loads JSON or YAML into plain JSON values: dicts with string keys, lists and scalars."""

import json
import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError, warn
from restmeter.formats.files import read_text

MAX_BYTES = 128 * 2**20
MAX_DEPTH = 200
MAX_ALIAS_BYTES = 64 * 2**20
_NODE_BYTES = 16  # what a value counts for beside its text, so that empty ones count too

_JSON_START = re.compile(r'\s*(?:/[/*]|(?:\[\s*)*(?:\{\s*["}/]|\[\s*["\]]))')
_MARKDOWN_FENCE = re.compile(r"(\s*)```\w*+(.*)```", re.DOTALL)
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])", re.DOTALL)
_NO_BREAK_SPACE = re.compile(r"(?:^ *-?|:)\xa0", re.MULTILINE)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_INTEGER = re.compile(r"[-+]?[0-9]+|(0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999})")
_TOML_SLIPS = {
    "\xa0": "a no-break space, where TOML needs a plain one",
    "\u201c": "curly quotes, where TOML needs straight ones",
    "\\": "a backslash, which needs 'single quotes' around a path",
}
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}


def load_document(path: Path) -> Any:
    """Read JSON or YAML 1.2, told apart by content. An empty file gives None.

    The values of YAML aliases are shared, so copy before changing the result.
    """
    text = _read_hand_written(path)
    return _load_json(path, text) if _JSON_START.match(text) else parse_yaml(path, text)


def load_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file. The error for a broken one names common slips, such as curly quotes."""
    text = re.sub(r"\r\n?", "\n", _read_hand_written(path))
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "".join(f" It has {what}." for mark, what in _TOML_SLIPS.items() if mark in text)
        raise RestmeterError(f"{path} is not valid TOML: {error}.{hint}") from None


def _read_hand_written(path: Path) -> str:
    """A file's text, without what editors and chat windows put around it."""
    text = read_text(path, MAX_BYTES).rstrip("\0\x1a")
    fenced = _MARKDOWN_FENCE.fullmatch(text.rstrip())
    return fenced[1] + fenced[2] if fenced else text


def _load_json(path: Path, text: str) -> Any:
    repeated: dict[str, None] = {}

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            repeated.update({k: None for k, n in Counter(k for k, _ in pairs).items() if n > 1})
        return result

    decode = json.JSONDecoder(
        object_pairs_hook=mapping,
        parse_int=_parse_scalar,
        parse_float=_parse_scalar,
        parse_constant=str,
        strict=False,
    ).decode
    try:
        try:
            document = decode(text)
        except json.JSONDecodeError:
            document = decode(_LAST_COMMA.sub(_blank_out, _COMMENT.sub(_blank_out, text)))
    except json.JSONDecodeError as error:
        raise RestmeterError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON "
            f"({error.msg.removesuffix(' at')}). Correct it there."
        ) from error
    except RecursionError:
        raise _too_deep_error(str(path)) from None
    level = [document]
    for _ in range(MAX_DEPTH):
        groups = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for group in groups for child in group if isinstance(child, dict | list)]
    if level:
        raise _too_deep_error(str(path))
    for key in repeated:
        _warn_repeated(str(path), key)
    return document


def _blank_out(found: re.Match[str]) -> str:
    """Spaces in place of what editors tolerate in JSON, so that positions stay true."""
    return re.sub(r"\S", " ", found[0]) if found[1] else found[0]


def _parse_scalar(text: str) -> Any:
    """The value of a plain text, by YAML 1.2's core schema.

    A number that JSON cannot hold stays text.
    """
    if text in _WORDS:
        return _WORDS[text]
    if found := _INTEGER.fullmatch(text):
        return int(text, 0 if found[1] else 10) if len(text) < 1000 else text
    if _FLOAT.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return text


def parse_yaml(path: Path, text: str) -> Any:
    """Parse YAML 1.2, within the limits on depth and aliases. `path` is only for messages."""
    import yaml

    class Tolerant(yaml.BaseLoader):
        def check_printable(self, data: str) -> None:
            """Descriptions pasted from elsewhere hold control characters."""

    if "\0" in text:
        raise RestmeterError(f"{path} is a binary file, not JSON or YAML. Check the path.")
    try:
        try:
            fast = getattr(yaml, "CBaseLoader", Tolerant)
            return _YamlBuilder(path, yaml.parse(text, fast)).document()
        except yaml.YAMLError as error:
            # libyaml also refuses the surrogate pairs that converters from JSON write.
            if isinstance(error, yaml.MarkedYAMLError) and "Unicode" not in str(error.problem):
                raise
            return _YamlBuilder(path, yaml.parse(text, Tolerant)).document()
    except yaml.MarkedYAMLError as error:
        mark, start = error.problem_mark, error.context_mark
        place = f"{path}, line {mark.line + 1}, column {mark.column + 1}" if mark else path
        cause, lines = f"{error.problem}", re.split(r"\r\n?|\n", text)
        if "nesting depth" in cause:  # libyaml looks ahead, and has its own limit
            raise _too_deep_error(str(place)) from error
        if mark and text[mark.index : mark.index + 1] == "\t":
            cause = "found a tab, and YAML is indented with spaces"
        elif mark and (space := _NO_BREAK_SPACE.search("\n".join(lines[: mark.line + 1]))):
            line = space.string.count("\n", 0, space.end()) + 1
            cause += f"; line {line} has a no-break space where YAML needs a plain one"
        elif mark and start and start.line != mark.line:
            cause += f" {error.context} from line {start.line + 1}"
        raise RestmeterError(f"{place}: not valid YAML ({cause}). Correct it there.") from error
    except (ValueError, OverflowError) as error:  # an escape beyond Unicode's range
        raise RestmeterError(f"{path}: not valid YAML ({error}). Correct the escape.") from error


class _YamlBuilder:
    """Builds values from parser events, which lets limits apply before anything is expanded."""

    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self.path, self.events = path, events
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self.size = self.aliased = self.deepest = 0

    def document(self) -> Any:
        result = None
        for event in self.events:
            if type(event).__name__ == "DocumentStartEvent":
                value = self.value(next(self.events), 0)
                if value is not None and result is not None:
                    raise self.error(event, "a second YAML document starts. Keep one a file")
                result = result if value is None else value
        return result

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event).__name__
        if kind == "AliasEvent":
            return self.alias(event, depth)
        size_before, deepest_before, self.deepest = self.size, self.deepest, depth
        self.size += _NODE_BYTES
        if kind == "ScalarEvent":
            self.size += len(event.value)
            typed = event.implicit[0] or str(event.tag).endswith((":int", ":float", ":bool"))
            value = _parse_scalar(event.value) if typed else event.value
        else:
            self.descend(event, depth + 1)
            value = (self.mapping if kind == "MappingStartEvent" else self.sequence)(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := next(self.events)).__name__ != "SequenceEndEvent":
            items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        own = set()
        while type(event := next(self.events)).__name__ != "MappingEndEvent":
            key = self.value(event, depth)
            if isinstance(key, dict | list):
                raise self.error(event, "a key is a list or a mapping. Put it in quotes")
            key = getattr(event, "value", str(key))  # as written: `200` and `1.10` stay text
            if key[:1] == "\xa0" and not getattr(event, "style", None):
                raise self.error(event, "indented with a no-break space. Use plain spaces")
            value = self.value(next(self.events), depth)
            if key == "<<" and not getattr(event, "style", None):
                for merged in value if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise self.error(event, "<< merges mappings only. Give it one")
                    result.update({k: v for k, v in merged.items() if k not in result})
                continue
            if key in own:
                _warn_repeated(self.place(event), key)
            own.add(key)
            result[key] = value
        return result

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self.error(
                event, f"*{event.anchor} names no anchor that ends before it. Use $ref for a cycle"
            )
        value, size, height = self.anchors[event.anchor]
        self.descend(event, depth + height)
        self.size += size
        self.aliased += size
        if self.aliased > MAX_ALIAS_BYTES:
            raise self.error(
                event, f"aliases expand past the limit of {MAX_ALIAS_BYTES >> 20} MiB. Use $ref"
            )
        return value

    def descend(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _too_deep_error(self.place(event))
        self.deepest = max(self.deepest, depth)

    def place(self, event: Any) -> str:
        return f"{self.path}, line {event.start_mark.line + 1}"

    def error(self, event: Any, message: str) -> RestmeterError:
        return RestmeterError(f"{self.place(event)}: {message}.")


def _too_deep_error(place: str) -> RestmeterError:
    return RestmeterError(f"{place}: nested past the limit of {MAX_DEPTH} levels. Flatten it.")


def _warn_repeated(place: str, key: str) -> None:
    warn("%s: the key %r is repeated, and only its last value counts.", place, key)
