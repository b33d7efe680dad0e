"""Reads the totals of a run's code coverage reports."""

from restmeter.ingest.coverage.samples import read_samples

__all__ = ["read_samples"]
