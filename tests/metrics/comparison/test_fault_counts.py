"""`league` and `compare`, where causes and buckets tell different stories."""

import pytest
from builders import Request, restmeter, rows, write_run
from places import CASES
from rival_tools import write_rivals

from restmeter import RestmeterError, Study

ORDERS = "deep > noisy by causes, but noisy > deep by buckets."
ESTIMATES = "1 of 2 causes (50%) for noisy."


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return write_rivals(tmp_path_factory.mktemp("rivals"))


def scores(*args):
    keys = ("fault_score", "efficiency_score", "effectiveness_score")
    return {row["tool"]: [row[key] for key in keys] for row in rows("league", *args)}


def test_causes_stand_in_for_buckets_in_every_challenge(results):
    # Of two tools, the better has z = 1. The areas are 18 and 10 for causes, but 8 and 20 for
    # buckets. deep also covers one operation more, and the branches are level.
    assert scores(results, "--faults", "causes") == {"deep": [60, 56, 56], "noisy": [40, 44, 44]}
    assert scores(results) == {"deep": [40, 50, 50], "noisy": [60, 50, 50]}
    with Study(results) as study:
        assert study.league(faults="causes").schema == study.league().schema
        with pytest.raises(RestmeterError, match="Use causes or buckets"):
            study.league(faults="signatures")


@pytest.mark.parametrize(("used", "other"), [("causes", "buckets"), ("buckets", "causes")])
def test_the_league_says_that_they_disagree(results, used, other):
    said = restmeter("league", results, "--faults", used).stderr
    assert f"In fault detection, {ORDERS}" in said
    assert "In efficiency, deep > noisy by causes, but deep = noisy by buckets." in said
    assert f"These scores count {used}. For the others: league --faults {other}" in said
    assert ESTIMATES in said


def test_compare_says_so_when_it_compares_faults(results):
    result = restmeter("compare", results)
    assert f"On pets, {ORDERS}" in result.stderr
    assert ESTIMATES in result.stderr
    assert result.stdout.index("pets: fault_causes") < result.stdout.index("pets: unique_faults")
    assert "causes" not in restmeter("compare", results, "--metric", "requests").stderr


@pytest.mark.parametrize("command", ["league", "compare"])
def test_agreement_gets_no_warning(tmp_path, command):
    (path := tmp_path / "runs.csv").write_text(
        "api,tool,unique_faults,fault_causes,estimated_causes\np,a,9,2,0\np,b,5,1,0\n"
    )
    assert "causes" not in restmeter(command, path).stderr


def test_a_csv_of_metrics_gives_the_same(results, tmp_path):
    restmeter("metrics", results, "-o", path := tmp_path / "runs.csv")
    assert scores(path, "--faults", "causes") == scores(results, "--faults", "causes")
    assert ESTIMATES in restmeter("league", path, "--faults", "causes").stderr


def test_a_csv_without_causes():
    assert "causes" not in restmeter("league", CASES / "league/means.csv").stderr
    result = restmeter("league", CASES / "league/means.csv", "--faults", "causes")
    assert result.exit_code == 2
    assert "means.csv lacks values of fault_causes" in result.stderr


def test_restgyms_definitions_have_no_area_of_causes(results):
    options = results, "--faults", "causes", "--definitions", "restgym"
    assert scores(*options)["deep"] == [60, None, 56]
    assert "no curve of causes" in restmeter("league", *options).stderr


def test_nor_a_count_at_a_request_budget(tmp_path):
    run = write_run(tmp_path, [Request(n, "GET /pets", 200) for n in range(100)])
    options = "--faults causes --definitions restgym --max-requests 100"
    result = restmeter("league", run, *options.split())
    assert (result.exit_code, "Use --definitions default" in result.stderr) == (2, True)
