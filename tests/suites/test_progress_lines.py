"""Each part of the work on suites that grows with its input says what it does."""

import pytest
from builders import PETS, Request, restmeter, write_run

from restmeter.output import progress


@pytest.fixture
def steps(monkeypatch):
    """What a terminal would be told, by description."""
    seen = {}
    monkeypatch.setattr(progress, "_is_watched", lambda: True)
    monkeypatch.setattr(progress._line, "add", lambda step: seen.update({step.description: step}))
    monkeypatch.setattr(progress._line, "remove", lambda step: None)
    return seen


def test_generate_counts_its_requests_operations_and_tests(tmp_path, steps):
    run = write_run(tmp_path, [Request(at, "GET /pets", 200) for at in range(3)], spec=PETS)
    chosen = "--operation", "GET /pets"
    assert restmeter("generate", run, "-o", tmp_path / "suite.yaml", *chosen).exit_code == 0
    counted = {
        "Reading requests": 3,
        "Linking values": 3,
        "Learning from requests": 3,
        "Proposing tests of operations": 1,
        "Choosing tests": 1,
    }
    assert {name: steps[name].done for name in counted} == counted
