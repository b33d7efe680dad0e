"""The CI gate: minimums, and no step back from a baseline."""

from restmeter.gate.verdict import run_gate

__all__ = ["run_gate"]
