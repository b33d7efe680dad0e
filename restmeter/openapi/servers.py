"""Turns `basePath`, `servers` and `x-ms-parameterized-host` into base paths."""

import itertools
import re
from typing import Any

from restmeter.openapi.references import resolve_mapping
from restmeter.openapi.schemas import Node, as_list

MAX_EXPANSIONS = 1000
_VARIABLE = re.compile(r"\{([^{}]*)\}")
_ORIGIN = re.compile(
    r"(?:[^/]*:)?//[^/]*"
    # People leave the scheme out, or the whole origin to a variable.
    r"|(?:localhost|[^/]*:(?:\d+|\{[^/]*\})|[^/]*\.[A-Za-z]{2,}|\d+(?:\.\d+){3}|\{[^/]*\})(?=/|$)"
)


def base_path(url: str) -> str:
    """The path of a server's URL, as in "/v2". It is empty for the root."""
    path = re.split(r"[?#]", url.strip(), maxsplit=1)[0]
    if origin := _ORIGIN.match(path):
        path = path[origin.end() :]
    return "".join(f"/{part}" for part in path.split("/") if part not in ("", ".", ".."))


def document_base_paths(root: Node) -> tuple[str, ...]:
    """The base paths that a parsed document declares for all of its operations."""
    found = server_base_paths(root.get("servers"))
    below = "/" + root["basePath"].lstrip("/") if isinstance(root.get("basePath"), str) else ""
    host = resolve_mapping(root, root.get("x-ms-parameterized-host"))
    if path := str(host.get("hostTemplate", "")).split("://")[-1].partition("/")[2]:
        declared = (resolve_mapping(root, node) for node in as_list(host.get("parameters")))
        variables = {str(variable.get("name")): variable for variable in declared}
        found += server_base_paths({"url": f"//host/{path}{below}", "variables": variables})
    return (*found, base_path(below)) if below else found


def server_base_paths(servers: Any) -> tuple[str, ...]:
    """Every base path of a `servers` list, with defaults first. Unknown variables stay."""
    found: list[str] = []
    for server in servers if isinstance(servers, list) else [servers]:
        entry = server if isinstance(server, dict) else {"url": server}
        if isinstance(url := entry.get("url"), str):
            found += _expand_variables(url, entry.get("variables"))
    return tuple(dict.fromkeys(found))


def _expand_variables(url: str, variables: Any) -> list[str]:
    declared = variables if isinstance(variables, dict) else {}
    choices = {name: _variable_values(name, declared.get(name)) for name in _VARIABLE.findall(url)}
    if "://" in url:  # most of the host's variables would only multiply equal paths
        in_path = _VARIABLE.findall(url.partition("://")[2].partition("/")[2])
        for name, values in choices.items():
            if name not in in_path and not any("/" in value for value in values):
                choices[name] = values[:1]
    combinations = itertools.islice(itertools.product(*choices.values()), MAX_EXPANSIONS)
    return [
        base_path(_fill_variables(url, dict(zip(choices, c, strict=True)))) for c in combinations
    ]


def _fill_variables(url: str, values: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda found: values[found[1]], url)


def _variable_values(name: str, variable: Any) -> list[str]:
    entry = variable if isinstance(variable, dict) else {"default": variable}
    listed = entry["enum"] if isinstance(entry.get("enum"), list) else []
    values = [str(v) for v in [entry.get("default"), *listed] if isinstance(v, str | int | float)]
    return list(dict.fromkeys(values)) or [f"{{{name}}}"]
