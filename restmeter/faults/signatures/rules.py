"""The user's `[[signatures]]` rules, which merge, split or ignore signatures."""

import json
import re
from collections.abc import Mapping
from typing import Any

from restmeter.errors import RestmeterError

Rule = Mapping[str, Any]

NO_RULES = "[]"
_CONDITIONS = ("api", "signature", "match", "operation")
_ACTIONS = ("merge", "split", "ignore")
_SPLITS = ("operation", "frame", "status")
_EXAMPLE = 'For example:\n[[signatures]]\nmatch = "SocketTimeout"\nmerge = "timeouts"'


def parse_rules(written: object, where: str) -> list[Rule]:
    if not isinstance(written, list) or not all(isinstance(rule, dict) for rule in written):
        raise RestmeterError(f"{where}: signatures must be a list of tables. {_EXAMPLE}")
    for number, rule in enumerate(written, 1):
        if problem := _problem(rule):
            raise RestmeterError(f"{where}: signatures, rule {number}: {problem}. {_EXAMPLE}")
    return written


def rules_for(api: str, rules: list[Rule]) -> str:
    """One API's rules as they are stored with a run. Equal rules give equal text."""
    return json.dumps([rule for rule in rules if rule.get("api", api) == api], sort_keys=True)


def first_fitting(
    rules: list[Rule], signature: str, description: str, operation: str | None
) -> Rule:
    for rule in rules:
        if (
            signature in _listed(rule.get("signature", signature))
            and operation in _listed(rule.get("operation", operation))
            and re.search(rule.get("match", ""), description)
        ):
            return rule
    return {}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _problem(rule: Rule) -> str | None:
    for key, value in rule.items():
        if key not in _CONDITIONS + _ACTIONS:
            return f"unknown setting {key!r}. Known: {', '.join(_CONDITIONS + _ACTIONS)}"
        texts = _listed(value) if key in ("signature", "operation") else [value]
        if key != "ignore" and not (texts and all(t and isinstance(t, str) for t in texts)):
            return f"{key} is {value!r}, but must be text"
    if sum(action in rule for action in _ACTIONS) != 1:
        return "it needs exactly one of merge, split and ignore"
    if rule.get("ignore", True) is not True:
        return "ignore can only be true"
    if rule.get("split", "frame") not in _SPLITS:
        return f"split is {rule['split']!r}. Use one of {', '.join(_SPLITS)}"
    if "split" not in rule and not any(key in rule for key in _CONDITIONS[1:]):
        return "it would take every fault. Say which, with signature, match or operation"
    for signature in _listed(rule.get("signature", [])):
        if not re.fullmatch(r"[0-9a-f]{12}", signature):
            return f"{signature!r} is not a signature. Copy one from `restmeter faults`"
    for operation in _listed(rule.get("operation", [])):
        if not re.match(r"[A-Z-]+ /", operation):
            return f"operation is {operation!r}. Write it as in GET /pets/{{id}}"
    try:
        re.compile(rule.get("match", ""))
    except (re.error, OverflowError, RecursionError) as error:
        return f"match is no regular expression: {error}"
    return None
