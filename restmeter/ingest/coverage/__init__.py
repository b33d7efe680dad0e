"""Reads a run's code coverage reports: their totals and, where wanted, their lines."""

from restmeter.ingest.coverage.tables import read_coverage

__all__ = ["read_coverage"]
