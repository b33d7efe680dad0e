"""How one API's 5XX bodies are grouped, as said by a flag, a file or a preset."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from restmeter.errors import RestmeterError
from restmeter.faults.preprocessing import build_step

DEFAULT_THRESHOLD = 0.7


@dataclass(frozen=True)
class FaultRules:
    """None means "not said", so that the next source in line may say it."""

    threshold: float | None = None
    # Each step as canonical JSON, which keeps the rules comparable, hashable and picklable.
    preprocessing: tuple[str, ...] | None = None

    @classmethod
    def parse(cls, table: Mapping[str, Any], where: str) -> "FaultRules":
        """Read `similarity_threshold` and `preprocessing`. Errors begin with `where`."""
        return cls(
            parse_threshold(table.get("similarity_threshold"), f"{where}: similarity_threshold"),
            _parse_steps(table.get("preprocessing"), f"{where}: preprocessing"),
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
        return cls.parse(json.loads(text), "the stored fault rules")


def parse_threshold(value: object, where: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise RestmeterError(
            f"{where} is {value!r}. Write a number from 0 to 1, such as {DEFAULT_THRESHOLD}."
        )
    return float(value)


def _parse_steps(steps: object, where: str) -> tuple[str, ...] | None:
    if steps is None:
        return None
    if not isinstance(steps, list | tuple):
        raise RestmeterError(f'{where} is {steps!r}. Write a list of steps, as in ["first_line"].')
    for number, step in enumerate(steps, 1):
        try:
            build_step(step)
        except ValueError as error:
            raise RestmeterError(f"{where}, step {number}: {error}") from None
    return tuple(json.dumps(step, sort_keys=True) for step in steps)
