"""The `[check]` table of `restmeter.toml`: the audit's bounds and severities."""

from restmeter.config.settings import Settings
from restmeter.queries.checks import CHECKS

__all__ = ["BOUNDS", "CHECKS", "audit_variables"]

# Their defaults are in queries/internal/*findings.sql, which read each as `check_<name>`.
BOUNDS = (
    "min_requests_per_minute",
    "min_span_share",
    "min_sample_share",
    "max_unmatched_share",
    "max_unanswered_share",
    "max_unauthorized_share",
    "max_unsure_share",
    "max_load_difference",
    "max_clock_offset",
    "grace",
)


def audit_variables(settings: Settings) -> dict[str, object]:
    """The DuckDB variables that stand for the `[check]` table."""
    table = settings.command_table("check")
    bounds = {f"check_{name}": str(table[name]) for name in BOUNDS if name in table}
    checks_by_severity: dict[str, list[str]] = {}
    for check, severity in table["severity"].given().items() if "severity" in table else ():
        checks_by_severity.setdefault(f"check_{severity}", []).append(check)
    return {**bounds, **checks_by_severity}
