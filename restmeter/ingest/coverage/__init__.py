"""Reads a run's code coverage reports: their totals and, where wanted, their lines."""

from restmeter.ingest.coverage.tables import has_request_lines, read_coverage

__all__ = ["has_request_lines", "read_coverage"]
