"""The audit's checks, each with its usual severity. `internal/findings.sql` runs them."""

from typing import NamedTuple


class Check(NamedTuple):
    """One entry of CHECKS, as `internal/findings.sql` reads it."""

    name: str
    severity: str


CHECKS = {
    "incomplete": "error",
    "empty-log": "error",
    "damaged-log": "error",
    "turned-away": "error",
    "api-down": "error",
    "few-samples": "error",
    "coverage-time": "error",
    "zero-coverage": "error",
    "few-requests": "warning",
    "short-run": "warning",
    "unmatched": "warning",
    "unanswered": "warning",
    "unauthorized": "warning",
    "links-past-proxy": "warning",
    "duplicate-log": "warning",
    "mixed-budgets": "warning",
    "mixed-specifications": "warning",
    "mixed-classes": "warning",
    "mixed-setups": "warning",
    "mixed-machines": "warning",
    "coverage-reset": "warning",
    "class-mismatch": "warning",
    "no-coverage": "warning",
    "damaged-coverage": "warning",
    "inconsistent-coverage": "warning",
    "undated-coverage": "warning",
    "unrendered-coverage": "warning",
    "degenerate-buckets": "warning",
    "unused-application-code": "warning",
    "unsure-joins": "warning",
    "damaged-server-log": "warning",
    "foreign-server-log": "warning",
    "empty-server-log": "warning",
    "graphql": "warning",
    "grpc": "warning",
    "odd-lines": "warning",
    "log-gaps": "warning",
    "missing-bodies": "warning",
    "several-hosts": "warning",
    "unused-host": "warning",
    "other": "warning",
}
# Those that compare the provenance of runs.
PROVENANCE_CHECKS = ("mixed-setups", "mixed-machines")
