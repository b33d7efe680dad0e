"""Gates small logs, whose requests are written as `call("GET /notes/1", 200, {"id": 1})`."""

from itertools import count

import pytest
from gated_logs import write_har

from restmeter import Study


@pytest.fixture
def gate(tmp_path):
    """Gate some calls. It returns the failed checks, and keeps all of them as `checks`."""
    numbers = count()

    def gate(calls, spec=None, **options):
        with Study(write_har(tmp_path / f"{next(numbers)}.har", calls), spec=spec) as study:
            gate.checks, gate.warnings = study.gate(**options).to_dicts(), study.warnings
        return [check for check in gate.checks if not check["passed"]]

    return gate


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "baseline.json"


@pytest.fixture
def compare(gate, baseline):
    """The failed checks of the calls `after`, against a file that was saved from those `before`."""

    def compare(before, after, spec=None, **options):
        assert gate(before, spec, save_baseline=baseline) == []
        return gate(after, spec, baseline=baseline, **options)

    return compare
