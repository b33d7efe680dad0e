"""The user's `[[signatures]]` rules, which merge, split or ignore signatures and causes."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from typing import Any

Rule = Mapping[str, Any]

NO_RULES = "[]"


def parse_rules(written: Any, where: str) -> list[Rule]:
    """Check the `signatures` of the file `where`, and return them as they were written."""
    from restmeter.config.fault_tables import SignatureRules
    from restmeter.config.validation import validate

    validate(SignatureRules, {"signatures": written}, where)
    return list(written)


def rules_for(api: str, rules: list[Rule]) -> str:
    """One API's rules as they are stored with a run. Equal rules give equal text."""
    return json.dumps([rule for rule in rules if rule.get("api", api) == api], sort_keys=True)


def first_fitting_rule(
    rules: list[Rule], ids: Set[str | None], descriptions: Sequence[str], operation: str | None
) -> Rule:
    """The first rule whose conditions a fault meets by any of its names, or an empty one."""
    for rule in rules:
        if (
            ("signature" not in rule or not ids.isdisjoint(_as_list(rule["signature"])))
            and operation in _as_list(rule.get("operation", operation))
            and any(re.search(rule.get("match", ""), text) for text in descriptions)
        ):
            return rule
    return {}


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
