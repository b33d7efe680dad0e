"""A suite as one YAML file, which users read and edit."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document
from restmeter.output.files import replacing
from restmeter.suites.model import Step, Suite

VERSION = 1
_VERSION_KEY = "restmeter_suite"


class _Dumper(yaml.SafeDumper):
    """Writes YAML without aliases, so that each step can be edited alone."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, data: str) -> yaml.ScalarNode:
        """Quote a string, unless it is plain to any YAML reader.

        Version 1.2 takes `1e3` and `089` for numbers.
        """
        plain = data.isprintable() and re.match(r"[A-Za-z_/]", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def write(suite: Suite, path: Path) -> None:
    """Save a suite. Its specification is one long line, and so comes last."""
    document = {
        _VERSION_KEY: VERSION,
        "api": suite.api,
        "seed": suite.seed,
        "cases": [
            {"name": c.name, "steps": list(map(_step_without_defaults, c.steps))}
            for c in suite.cases
        ],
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


def _step_without_defaults(step: Step) -> dict[str, Any]:
    return {
        key: value
        for key, value in asdict(step).items()
        if (value is not None if key == "body" else value)
    }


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
    if type(version := document[_VERSION_KEY]) is int and version != VERSION:
        raise RestmeterError(
            f"{path} is a suite of version {version}, and this restmeter reads version "
            f"{VERSION}. Upgrade restmeter, or generate the suite again."
        )
    return validate(SuiteFile, document, path).to_suite()
