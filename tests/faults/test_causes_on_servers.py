"""Fault causes on real servers in production mode, whose bodies say nothing about the bug."""

import pytest
from buggy_servers.driver import SERVERS, SPEC, record_run
from ground_truth import pairwise

from restmeter import Study

pytestmark = pytest.mark.slow


@pytest.fixture(
    scope="module",
    params=[(server, clients) for server in SERVERS for clients in (1, 8)],
    ids=lambda param: "{}-clients-{}".format(*param),
)
def recorded(request, tmp_path_factory):
    """The study of one run, and the truth about that run."""
    server, clients = request.param
    run = tmp_path_factory.mktemp("results") / server / f"clients-{clients}" / "1"
    # Among many clients, one stall of a busy machine makes a few joins unsure at once.
    truth = record_run(server, run, clients=clients, requests=400 if clients == 1 else 1000)
    with Study(run, spec=SPEC) as study:
        yield study, truth


def test_causes_are_the_known_bugs(recorded):
    study, truth = recorded
    faults = study.sql(
        "select seq, fault_cause, fault_evidence from interactions where status >= 500 order by seq"
    )
    assert faults["seq"].to_list() == list(truth.causes)
    found, bugs = faults["fault_cause"].to_list(), list(truth.causes.values())
    precision, recall = pairwise(bugs, found)
    summary = (
        f"{len(set(found))} causes for {len(set(bugs))} bugs, "
        f"from {dict(faults['fault_evidence'].value_counts().rows())}"
    )
    assert None not in found
    assert abs(len(set(found)) - len(set(bugs))) <= 1, summary
    assert precision >= 0.95, summary
    assert recall >= 0.95, summary


def test_the_metric_counts_the_causes_of_the_requests(recorded):
    study, _ = recorded
    causes = study.sql("select count(distinct fault_cause) from interactions where status >= 500")
    assert study.sql("select fault_causes from run_metrics").item() == causes.item()


def test_a_handled_exception_is_listed_and_is_no_cause(recorded):
    study, truth = recorded
    uncounted = study.sql(
        "select fault_cause, is_fault from logged_errors "
        "anti join (from interactions where status >= 500) using (fault_cause)"
    )
    assert uncounted["fault_cause"].n_unique() == 1
    assert uncounted["is_fault"].to_list() == [False] * len(truth.handled)
