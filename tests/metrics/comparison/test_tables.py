"""`compare` and `league`, from CSV files and from logs."""

import csv

import pytest
from builders import WORKED, restmeter, rows, write_run
from places import CASES

from restmeter import Study

CASE = CASES / "league"
HEAD = "api,tool,run,unique_faults"
GAPS = f"{HEAD}\np,a,1,4\np,b,1,6\nq,a,1,10\n"


@pytest.fixture
def file(tmp_path):
    def write(text, name="runs.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_the_published_league():
    found = {r["tool"]: r for r in rows("league", CASE / "means.csv", "--baseline", "RestTestGen")}
    for row in csv.DictReader((CASE / "published.csv").read_text().splitlines()):
        for key, slack in (("fault", 0.011), ("efficiency", 0.011), ("effectiveness", 0.35)):
            score = f"{key}_score"
            assert found[row["tool"]][score] == pytest.approx(float(row[score]), abs=slack)
    assert {tool: row["badges"] for tool, row in found.items() if row["badges"]} == {
        "AutoRestTest": "Bug Hunter, Roadrunner, Gold API Tester",
        "EvoMaster": "Silver API Tester",
    }
    assert found["RestTestGen"]["fault_rank"] is None


@pytest.mark.parametrize(("missing", "score"), [("zero", 60), ("skip", 60), ("drop-api", 40)])
def test_missing_pairs(file, missing, score):
    a = next(r for r in rows("league", file(GAPS), "--missing", missing) if r["tool"] == "a")
    assert (a["fault_score"], a["efficiency_score"]) == (score, None)
    assert "faults_auc" in a["note"]


def test_a_missing_pair_counts_zero_with_a_warning(file):
    path = file(f"{HEAD}\np,a,1,4\np,b,1,6\nq,a,1,2\n")
    assert "b on q. Each counts as 0" in restmeter("league", path).stderr
    assert [(r["fault_score"], r["fault_rank"]) for r in rows("league", path)] == [(50, 1)] * 2
    assert rows("league", path, "--missing", "skip")[0]["fault_score"] == 60


def test_what_cannot_be_had_has_a_reason(file):
    path = file(GAPS + "r,a,1,\nr,b,1,\n")
    found = [(r["a12"], r["p_adjusted"], r["note"]) for r in rows("compare", path)]
    assert found == [(0, 1, None), (None, None, "no runs"), (None, None, "not measured")]
    assert rows("compare", path, "--table", "medians")[0]["note"] == "one run"
    assert rows("compare", path, "--table", "ranks")[0]["note"] == "one API"
    assert rows("compare", path, "--table", "ranks", "--tool", "a")[0]["note"] == "one tool"
    assert rows("compare", path, "--tool", "a") == []


def test_ranks(file):
    lines = [f"{n},{t},1,{v}" for n in range(8) for t, v in (("a", 8), ("b", 2), ("c", 2))]
    found = rows("compare", file("\n".join([HEAD, *lines])), "--table", "ranks")
    assert [(r["average_rank"], r["normalised_score"], r["better_than"]) for r in found] == [
        (1, 100, ["b", "c"]),
        *[(2.5, 25, [])] * 2,
    ]


def test_a_spreadsheets_csv(file):
    path = file(
        "\ufeffTitle\n\nAPI;Tool;Run;line_coverage;faults_auc\np;'=a;1;21,5 %;1.234,5\n;;;;\n"
    )
    found = [(r["tool"], r["median"]) for r in rows("compare", path, "--table", "medians")]
    assert found == [("=a", 0.215), ("=a", 1234.5)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"{HEAD},definitions\np,a,1,1,default\np,b,1,1,restgym", (), "mix definitions"),
        (f"{HEAD},budget_s,budget_requests\np,a,1,1,9,\np,b,1,1,,9", (), "mix kinds of budget"),
        (GAPS, ("--budget", "1m"), "cannot be cut"),
        (GAPS + "p,a,1,4", (), "2 times"),
        (GAPS + "p,a,2,many", (), "line 5: unique_faults is 'many'"),
        ("api;tool;faults_auc\np;a;1,234", (), "two ways"),
        ("api,tool,line_coverage\np,a,80", (), "above 1"),
        (GAPS, ("--metric", "speed"), "Use: unique_faults"),
    ],
)
def test_refusals(file, text, options, message):
    result = restmeter("compare", file(text), *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_restgyms_two_files_are_told_apart(file):
    head = "api,tool,run,interactions,401,covered_operations,area_covered_operations\n"
    by_time, by_request = (
        file(head + "p,a,1,900,-,6,300"),
        file(head + "p,b,1,900,-,6,0.04", "b.csv"),
    )
    assert rows("compare", by_time, "--table", "medians")[0]["metric"] == "operations_covered"
    assert "mix kinds of budget" in restmeter("compare", by_time, by_request).stderr


def test_a_budget_cuts_totals_for_this_call_only(tmp_path):
    write_run(tmp_path)
    with Study(tmp_path / "results", budget="10s") as study:
        assert study.compare(metric="requests", table="medians")["median"].to_list() == [4]
        assert study.metrics()["requests"].to_list() == [5]


def test_a_failed_run_is_left_out_and_sets_no_budget(tmp_path):
    write_run(tmp_path)
    write_run(tmp_path, WORKED * 5, name="pets/fuzzer/2")
    write_run(tmp_path, [], name="pets/fuzzer/3")
    options = "--max-requests smallest --metric requests --table medians --format csv"
    result = restmeter("compare", tmp_path / "results", *options.split())
    assert result.stdout.splitlines()[1].startswith("pets,requests,fuzzer,2,5")
    for warning in ("left out 1 of 3 runs", "shrinks everyone's budget", "too few repetitions"):
        assert warning in result.stderr
