"""The CI gate: minimums, and no step back from a baseline."""

from restmeter.gate.verdict import run

__all__ = ["run"]
