"""A suite as one YAML file, which users read and edit."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from dataclasses import fields as dataclass_fields
from pathlib import Path
from typing import Any

import yaml

from restmeter.config.settings import check_keys
from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document
from restmeter.openapi.templates import parameter_names
from restmeter.output.files import replacing
from restmeter.suites.fields import PLACES, split
from restmeter.suites.model import Binding, Case, Step, Suite

VERSION = 1
_MARK = "restmeter_suite"
_KINDS = {dict: "a mapping", list: "a list", str: "text", int: "a whole number"}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, data: str) -> yaml.ScalarNode:
        """Quoted unless plain to any YAML reader: version 1.2 takes `1e3` and `089` for numbers."""
        plain = data.isprintable() and re.match(r"[A-Za-z_/]", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else '"')


_Dumper.add_representer(str, _Dumper.text)


def write(suite: Suite, path: Path) -> None:
    document = {
        _MARK: VERSION,
        "api": suite.api,
        "seed": suite.seed,
        "cases": [{"name": c.name, "steps": list(map(_written, c.steps))} for c in suite.cases],
    }
    text = "# Run it with: restmeter replay THIS_FILE --target URL\n" + yaml.dump(
        document,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )
    if suite.specification is not None:
        last = {"specification": suite.specification}
        text += yaml.dump(last, Dumper=_Dumper, allow_unicode=True, width=2**30)
    with replacing(path) as file:
        file.write(text.encode())


def _written(step: Step) -> dict[str, Any]:
    return {
        key: value
        for key, value in asdict(step).items()
        if (value is not None if key == "body" else value)
    }


def read(path: Path) -> Suite:
    document = load_document(path)
    if not isinstance(document, dict) or _MARK not in document:
        raise RestmeterError(
            f"{path} has no `{_MARK}` key, so it is not a suite. "
            "Write one with: restmeter generate SOURCE -o suite.yaml"
        )
    where = str(path)
    if (version := _get(document, _MARK, int, where)) != VERSION:
        raise RestmeterError(
            f"{path} is a suite of version {version}, and this restmeter reads version "
            f"{VERSION}. Upgrade restmeter, or generate the suite again."
        )
    _mapping(document, (_MARK, "api", "seed", "cases", "specification"), where)
    cases = _get(document, "cases", list, where)
    return Suite(
        _get(document, "api", str, where),
        _get(document, "seed", int, where, 0),
        _specification(_get(document, "specification", str, where, None), where),
        tuple(_case(case, f"{path}, case {n}") for n, case in enumerate(cases, 1)),
    )


def _specification(text: str | None, where: str) -> str | None:
    try:
        if text is None or isinstance(json.loads(text), dict):
            return text
    except (ValueError, RecursionError):
        pass
    raise RestmeterError(f"{where}: `specification` is damaged. Generate the suite again.")


def _case(node: Any, where: str) -> Case:
    _mapping(node, ("name", "steps"), where)
    name = _get(node, "name", str, where)
    where += f" ({name!r})"
    if not (steps := _get(node, "steps", list, where)):
        raise RestmeterError(f"{where} has no steps. Add one, or remove the case.")
    return Case(name, tuple(_step(s, n, f"{where}, step {n}") for n, s in enumerate(steps, 1)))


def _step(node: Any, number: int, where: str) -> Step:
    _mapping(node, [field.name for field in dataclass_fields(Step)], where)
    operation = _get(node, "operation", str, where)
    if not re.fullmatch(r"[A-Z][A-Z_-]* \S.*", operation):
        raise RestmeterError(f"{where}: `operation` is {operation!r}. Write it as: GET /pets")
    role = _get(node, "role", int, where, None)
    if role is not None and role < 1:
        raise RestmeterError(f"{where}: `role` is {role}. Accounts count from 1.")
    path, query, header, bind = (
        _get(node, key, dict, where, {}) for key in ("path", "query", "header", "bind")
    )
    known = set(path) | {split(field)[-1] for field in bind if field.startswith("/path/")}
    for name in parameter_names(operation.partition(" ")[2]):
        if name and name not in known:
            raise RestmeterError(f"{where}: {{{name}}} has no value. Give it one under `path`.")
    return Step(
        operation,
        _get(node, "base_path", str, where, ""),
        role,
        path,
        query,
        {name: v if isinstance(v, str) else json.dumps(v) for name, v in header.items()},
        _get(node, "content_type", str, where, None),
        node.get("body"),
        {field: _binding(field, to, number, f"{where}, bind") for field, to in bind.items()},
    )


def _binding(field: str, node: Any, number: int, where: str) -> Binding:
    _mapping(node, ("step", "source"), where)
    binding = Binding(_get(node, "step", int, where), _get(node, "source", str, where))
    if not 1 <= binding.step < number:
        raise RestmeterError(f"{where}: step {binding.step} is no earlier step. They count from 1.")
    for pointer, places in ((field, PLACES), (binding.source, ("body", "header"))):
        if not re.fullmatch(rf"/body|/(?:{'|'.join(places)})/.*", pointer, re.DOTALL):
            starts = ", ".join(f"/{place}/" for place in places)
            raise RestmeterError(f"{where}: {pointer!r} is no field. Start with one of {starts}.")
    return binding


def _mapping(node: Any, keys: Iterable[str], where: str) -> None:
    if not isinstance(node, dict):
        raise RestmeterError(f"{where} is {node!r:.60}. Write a mapping of {', '.join(keys)}.")
    check_keys(node, keys, where)


def _get(node: dict[str, Any], key: str, kind: type, where: str, default: Any = ...) -> Any:
    value = node.get(key)
    if value is None and default is not ...:
        return default
    if kind is str and type(value) is int:
        return str(value)
    if type(value) is not kind:
        found = "missing" if value is None else f"{value!r:.60}"
        raise RestmeterError(f"{where}: `{key}` is {found}. Write {_KINDS[kind]}.")
    return value
