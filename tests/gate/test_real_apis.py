"""The gate on traffic to real Kinto and json-server-auth, with and without a specification."""

from itertools import count
from types import SimpleNamespace

import pytest
from foreign_apis.secured import APIS, REGRESSIONS, plant

from restmeter import Study

pytestmark = pytest.mark.slow

# The operation whose every request crashes is lost too.
KINDS = {
    "new 500": ["operations", "faults"],
    "dropped field": ["fields"],
    "changed type": ["fields"],
    "no credentials check": ["credentials"],
    "no ownership check": ["credentials"],
    "slowdown": ["slowdown"],
}


@pytest.fixture(scope="module", params=APIS)
def recorded(request, tmp_path_factory):
    """The logs of one server: a first one, ten more, and one with each regression."""
    api, folder, seeds = APIS[request.param], tmp_path_factory.mktemp("api"), count()
    with api.running(folder) as url:

        def record(regression=None):
            plant(folder, regression)
            (path := folder / f"{(seed := next(seeds))}.har").write_text(api.users(url, seed))
            return path

        return SimpleNamespace(
            spec=api.spec(folder, url),
            first=record(),
            unchanged=[record() for _ in range(10)],
            broken={regression: record(regression) for regression in REGRESSIONS},
        )


@pytest.fixture(scope="module", params=["with a specification", "without one"])
def failures(request, recorded, tmp_path_factory):
    """From a log to its failed checks against the first log's baseline."""
    spec = recorded.spec if request.param == "with a specification" else None
    baseline = tmp_path_factory.mktemp("gate") / "baseline.json"

    def failures(log):
        with Study(log, spec=spec) as study:
            checks = study.gate(baseline=baseline, max_slowdown="2s")
        return [check for check in checks.to_dicts() if not check["passed"]]

    with Study(recorded.first, spec=spec) as study:
        assert study.gate(save_baseline=baseline)["passed"].all()
    return failures


@pytest.mark.parametrize("regression", REGRESSIONS)
def test_a_regression_is_reported_once(recorded, failures, regression):
    failed = failures(recorded.broken[regression])
    assert [check["kind"] for check in failed] == KINDS[regression]
    assert all(check["curl"] and check["id"] for check in failed)


def test_ten_unchanged_runs_pass(recorded, failures):
    assert [failures(log) for log in recorded.unchanged] == [[]] * 10
