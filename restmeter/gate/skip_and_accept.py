"""Applies `--skip` and `--accept` to the checks."""

from collections.abc import Iterable, Iterator

from restmeter.config.gate import GateChoices
from restmeter.errors import RestmeterError, warn
from restmeter.gate.model import Check


def of_kind(kind: str, checks: Iterable[Check]) -> Iterator[Check]:
    """The checks, each with the name that `--skip` knows it by."""
    return (check._replace(kind=kind) for check in checks)


def apply_choices(checks: Iterable[Check], choices: GateChoices) -> list[Check]:
    """Drop the skipped checks and pass the accepted changes. Both still show in the result."""
    chosen = [
        check._replace(passed=True, message=f"Accepted. {check.message}")
        if check.id in choices.accept
        else check
        for check in checks
        if check.kind not in choices.skip
    ]
    if not chosen:
        raise RestmeterError("there is nothing to check, since every check is skipped.")
    if unused := choices.accept - {check.id for check in chosen}:
        warn("no change has the accepted id %s. It can be removed.", ", ".join(sorted(unused)))
    if choices.skip:
        chosen.append(Check(None, "skipped", True, f"{', '.join(sorted(choices.skip))}."))
    return chosen
