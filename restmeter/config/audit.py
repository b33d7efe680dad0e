"""The `[check]` table of `restmeter.toml`: the audit's bounds and severities."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from restmeter.config.durations import parse_duration
from restmeter.config.settings import Settings, check_keys
from restmeter.errors import RestmeterError
from restmeter.queries.checks import CHECKS

# Their defaults are in queries/internal/audit_findings.sql, which reads each as `check_<name>`.
BOUNDS = (
    "min_requests_per_minute",
    "min_span_share",
    "min_sample_share",
    "max_unmatched_share",
    "max_unanswered_share",
    "max_unauthorized_share",
    "max_clock_offset",
    "grace",
)
_DURATIONS = ("grace", "max_clock_offset")
_SEVERITIES = ("error", "warning", "off")


def audit_variables(settings: Settings) -> dict[str, object]:
    """The DuckDB variables that stand for the `[check]` table."""
    where = f"{settings.file}: [check]"
    table = _table(settings.table.get("check", {}), where, [*BOUNDS, "severity"])
    found: dict[str, object] = {
        f"check_{key}": str(_bound(key, value, f"{where} {key}"))
        for key, value in table.items()
        if key != "severity"
    }
    where = f"{settings.file}: [check.severity]"
    severities = _table(table.get("severity", {}), where, CHECKS)
    for name, severity in severities.items():
        if severity not in _SEVERITIES:
            raise RestmeterError(
                f'{where} {name} is {severity!r}. Use "error", "warning" or "off".'
            )
        found[f"check_{severity}"] = [key for key in severities if severities[key] == severity]
    return found


def _table(value: object, where: str, keys: Iterable[str]) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise RestmeterError(f"{where} is {value!r}, but must be a table of `name = value` lines.")
    check_keys(value, keys, where)
    return value


def _bound(key: str, value: Any, where: str) -> float:
    if key in _DURATIONS:
        return parse_duration(value, where)
    is_share = key.endswith("_share")
    if type(value) in (int, float) and 0 <= value < math.inf and (value <= 1 or not is_share):
        return float(value)
    wanted = "a share from 0 to 1, such as 0.8" if is_share else "a number from 0 up"
    raise RestmeterError(f"{where} is {value!r}, but must be {wanted}.")
