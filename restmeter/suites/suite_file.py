"""A suite as one YAML file, which users read and edit."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document
from restmeter.output.files import replacing
from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import PLACES
from restmeter.suites.model import JSON, OR_REFUSED, Step, Suite
from restmeter.suites.placeholders import with_placeholders

VERSION = 2
_VERSION_KEY = "restmeter_suite"
_LINE_CHARS = 110


@dataclass
class _OneLine:
    """An object or a list that is written in YAML's flow style."""

    value: dict[str, Any] | list[Any]


class _Dumper(yaml.SafeDumper):
    """Writes YAML without aliases, so that each step can be edited alone."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, data: str) -> yaml.ScalarNode:
        """Quote a string, unless it is plain to any YAML reader.

        Version 1.2 takes `1e3` and `089` for numbers.
        """
        plain = data.isprintable() and re.match(r"[A-Za-z_/]|[1-5]XX", data)
        return self.represent_scalar("tag:yaml.org,2002:str", str(data), None if plain else '"')

    def represent_one_line(self, data: _OneLine) -> yaml.Node:
        if isinstance(data.value, dict):
            return self.represent_mapping("tag:yaml.org,2002:map", data.value, flow_style=True)
        return self.represent_sequence("tag:yaml.org,2002:seq", data.value, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(MethodName, _Dumper.represent_text)
_Dumper.add_representer(_OneLine, _Dumper.represent_one_line)


def write(suite: Suite, path: Path) -> None:
    """Save a suite. Its specification is one long line, and so comes last."""
    bases = Counter(step.base_path for case in suite.cases for step in case.steps)
    base_path = max(bases, key=bases.__getitem__, default="")
    head = {_VERSION_KEY: VERSION, "api": suite.api, "seed": suite.seed, "base_path": base_path}
    cases = [
        {"name": case.name, "steps": [_as_written(step, base_path) for step in case.steps]}
        for case in suite.cases
    ]
    answers = {operation: _short(outline) for operation, outline in suite.answers.items()}
    text = "# Run it with: restmeter replay THIS_FILE --target URL --out FOLDER\n"
    text += _dump({key: value for key, value in head.items() if value != ""})
    text += _dump({"answers": answers}) if answers else ""
    text += "cases:\n" + "\n".join(_dump([case]) for case in cases) if cases else "cases: []\n"
    if suite.specification is not None:
        text += _dump({"specification": suite.specification})
    with replacing(path) as file:
        file.write(text.encode())


def _dump(node: Any) -> str:
    return yaml.dump(node, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def _as_written(step: Step, base_path: str) -> dict[str, Any]:
    """A step's keys, less those that say what holds anyway."""
    step = with_placeholders(step)
    keys: dict[str, Any] = {"operation": step.operation}
    if step.base_path != base_path:
        keys["base_path"] = step.base_path
    flags = ("role", "signs_up", "stays_open")
    keys |= {key: getattr(step, key) for key in flags if getattr(step, key)}
    keys |= {key: _short(getattr(step, key)) for key in PLACES[:3] if getattr(step, key)}
    if step.content_type and (step.content_type != JSON or not isinstance(step.body, dict | list)):
        keys["content_type"] = step.content_type
    if step.body is not None:
        keys["body"] = _short(step.body)
    if step.expect:
        keys["expect"] = step.expect + OR_REFUSED * step.may_be_refused
    return keys


def _short(value: Any) -> Any:
    """Mark each object or list that fits on one line, and open the others."""
    if not isinstance(value, dict | list):
        return value
    if len(repr(value)) <= _LINE_CHARS:
        return _OneLine(value)
    if isinstance(value, list):
        return list(map(_short, value))
    return {key: _short(inner) for key, inner in value.items()}


def read(path: Path) -> Suite:
    """Load a suite, or say which case and step of its file is wrong."""
    from restmeter.config.validation import validate
    from restmeter.suites.suite_schema import SuiteFile

    document = load_document(path)
    if not isinstance(document, dict) or _VERSION_KEY not in document:
        raise RestmeterError(
            f"{path} has no `{_VERSION_KEY}` key, so it is not a suite. "
            "Write one with: restmeter generate SOURCE -o suite.yaml"
        )
    if type(version := document[_VERSION_KEY]) is int and not 1 <= version <= VERSION:
        raise RestmeterError(
            f"{path} is a suite of version {version}, and this restmeter reads up to version "
            f"{VERSION}. Upgrade restmeter, or generate the suite again."
        )
    return validate(SuiteFile, document, path, context={"version": version}).to_suite()
