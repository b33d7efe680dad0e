"""How much of a path a parameter takes, by what its template or its declaration says.

An extent is the text that the parameter stands for, with these marks for what varies.
"""

import re

from restmeter.openapi.references import resolve_mapping
from restmeter.openapi.schemas import Node, as_list

ONE = "\0"  # one segment, or a part of one
SEVERAL = "\1"  # one segment or more
ANY = "\2"  # any number of segments, or none

_PATH_FORMATS = ("path", "file-path", "directory-path", "uri", "url", "uri-reference", "arm-id")
_FILE_PATH = re.compile(r"file[-_]?path", re.IGNORECASE)
_CLASS = re.compile(r"\[(?:\\.|[^\]\\])*+\]")
_NEGATED_CLASS = re.compile(r"\[\^(?:\\.|[^\]\\])*+\]|\(\?<?![^()]*\)")
_ONE_SEGMENT = re.compile(r"\(?\[\^\\?/\][+*]\)?")
_ANYTHING = re.compile(r"\(?\.([+*])\??\)?")


def extent_in_braces(braces: str) -> str:
    """The extent that a template writes, as in `{+name}`, `{rest:.*}` or `{name=shelves/*}`."""
    name, mark, rule = [*re.split(r"([:=])", braces[1:-1], maxsplit=1), "", ""][:3]
    name, rule = name.strip(), rule.strip()
    if name.startswith("*") or name.endswith(("*", "...")):
        return ONE if name.startswith(";") else ANY
    if name.startswith("+") or name.endswith("+") or (mark, rule) == (":", "path"):
        return SEVERAL
    if mark == "=":  # without a star or a slash, it is ASP.NET's default value
        return _extent_of_glob(rule) if "*" in rule or "/" in rule else ONE
    return _extent_of_pattern(rule)


def declared_extent(root: Node, path: str, operation: Node, parameter: Node) -> str:
    """The extent that the declaration of a path parameter gives it."""
    schema = resolve_mapping(root, parameter.get("schema"))
    said = schema | parameter
    glob = resolve_mapping(root, said.get("x-google-parameter")).get("pattern")
    extent = _extent_of_declared_pattern(str(said.get("pattern", "")))
    if (extent := _extent_of_glob(glob) if isinstance(glob, str) else extent) != ONE:
        return extent
    if said.get("x-ms-skip-url-encoding") is True:  # a scope or a parent may be empty
        return ANY if f"/{{{parameter['name']}}}/" in path else SEVERAL
    if original := _extent_before_conversion(root, path, operation, parameter["name"]):
        return original
    holds_slashes = (
        said.get("x-multi-segment") is True
        or said.get("allowReserved") is True
        or said.get("format") in _PATH_FORMATS
        or _FILE_PATH.fullmatch(str(parameter.get("name")))
        or any(isinstance(value, str) and "/" in value for value in as_list(said.get("enum")))
    )
    return SEVERAL if holds_slashes else ONE


def _extent_before_conversion(root: Node, path: str, operation: Node, name: str) -> str | None:
    """What was `{Key+}`, `{+name}` or `{path:*}` before a known writer made it a plain one."""
    provider = resolve_mapping(root, root.get("info")).get("x-providerName")
    if provider == "googleapis.com" and re.search(rf"/v\d\w*/\{{{re.escape(name)}\}}", path):
        # Only their names are left to tell `/v1/{topic}` from `/v1/{subscription}`.
        alike = re.compile(r"\{\w+\}".join(map(re.escape, path.split(f"{{{name}}}"))))
        has_twin = (
            sum(map(bool, map(alike.fullmatch, resolve_mapping(root, root.get("paths"))))) > 1
        )
        is_kind = name.isalpha() and name.islower() and name not in ("name", "parent", "resource")
        return f"{ANY}/{name}s/{ONE}" if has_twin and is_kind else SEVERAL
    is_aws_key = provider == "amazonaws.com" and name in ("Key", "Path")
    return (
        SEVERAL if is_aws_key or (name == "path" and "x-kubernetes-action" in operation) else None
    )


def _extent_of_glob(glob: str) -> str:
    """The extent of a path template of Google's `HttpRule`, such as `projects/*/files/**`."""
    return re.sub(r"[\0-\2]", "", glob).strip("/").replace("**", ANY).replace("*", ONE) or ONE


def _extent_of_declared_pattern(pattern: str) -> str:
    """Most of these only validate a value, so a slash that is merely allowed says nothing."""
    if pattern in (".+", ".*"):  # as JAX-RS's writers move it out of `{path: .+}`
        return SEVERAL
    is_literal = re.fullmatch(r"/.*/[a-z]{0,3}", pattern)  # between JavaScript's slashes
    return ONE if is_literal or "/" not in _CLASS.sub("", pattern) else _extent_of_pattern(pattern)


def _extent_of_pattern(pattern: str) -> str:
    """The extent of a regular expression: several segments if it is `.+` or asks for a slash."""
    pattern = pattern.removeprefix("^").removesuffix("$")
    if anything := _ANYTHING.fullmatch(pattern):
        return SEVERAL if anything[1] == "+" else ANY
    if "/" not in _NEGATED_CLASS.sub("", pattern):
        return ONE
    plain = _ANYTHING.sub(SEVERAL, _ONE_SEGMENT.sub(ONE, pattern)).replace("\\/", "/")
    is_simple = all(re.fullmatch(r"[\w-]+|[\0\1]", part) for part in plain.split("/"))
    return plain if is_simple else SEVERAL
