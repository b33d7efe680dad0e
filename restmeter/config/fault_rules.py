"""How one API's 5XX bodies are grouped, as said by a flag, a file or a preset."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

DEFAULT_THRESHOLD = 0.7


@dataclass(frozen=True)
class FaultRules:
    """A threshold and preprocessing steps. None means "not said", so the next source may say it."""

    threshold: float | None = None
    # Each step as canonical JSON, which keeps the rules comparable, hashable and picklable.
    preprocessing: tuple[str, ...] | None = None

    @classmethod
    def parse(cls, table: Mapping[str, Any], where: str) -> "FaultRules":
        """Check and read `similarity_threshold` and `preprocessing`. Errors begin with `where`."""
        from restmeter.config.fault_tables import FaultRulesTable
        from restmeter.config.validation import validate

        validate(FaultRulesTable, dict(table), where)
        return cls.from_checked(table)

    @classmethod
    def from_checked(cls, table: Mapping[str, Any]) -> "FaultRules":
        """Read a table that is known to be right: one that was checked, stored or shipped."""
        threshold, steps = table.get("similarity_threshold"), table.get("preprocessing")
        return cls(
            None if threshold is None else float(threshold),
            None if steps is None else tuple(json.dumps(step, sort_keys=True) for step in steps),
        )

    def over(self, other: "FaultRules") -> "FaultRules":
        """These rules, with whatever they leave unsaid taken from `other`."""
        return FaultRules(
            other.threshold if self.threshold is None else self.threshold,
            other.preprocessing if self.preprocessing is None else self.preprocessing,
        )

    def to_json(self) -> str:
        """The rules in the form that users write. Equal rules give equal text."""
        steps = None if self.preprocessing is None else list(map(json.loads, self.preprocessing))
        return json.dumps({"similarity_threshold": self.threshold, "preprocessing": steps})

    @classmethod
    def from_json(cls, text: str) -> "FaultRules":
        """The rules that `to_json` wrote."""
        return cls.from_checked(json.loads(text))
