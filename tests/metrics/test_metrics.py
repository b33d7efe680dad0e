"""A few rows in, the real SQL, and answers worked out by hand."""

import random

import pytest
from builders import WORKED, WORKED_COVERAGE, Request, dump_path, write_run

from restmeter import Study

BLOCKED = "X-RESTgym-Blocked: true\r\n"


def measure(folder, **options):
    with Study(folder, **options) as study:
        return study.metrics().row(0, named=True)


def assert_has(row, **expected):
    assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        pytest.param(
            {"budget": "10s"},
            {"requests": 5, "operations_covered": 3, "unique_faults": 1, "branch_coverage": 0.6}
            | {"operations_auc": 14, "faults_auc": 8, "line_auc": 3.8, "budget_s": 10}
            | {"unanswered": 1, "operations_with_5xx": 1, "operations_total": 4},
            id="a budget limits the areas and not the totals",
        ),
        pytest.param(
            {},
            {"budget_s": 12, "operations_auc": 18, "branch_auc": 0.8 + 3.5 + 0.6},
            id="without a budget the areas end with the log",
        ),
        pytest.param(
            {"budget": "20s"},
            {"operations_auc": 20 + 14 + 8, "faults_auc": 18},
            id="the last value carries on",
        ),
        pytest.param(
            {"until": "10s"},
            {"requests": 4, "operations_covered": 2, "branch_coverage": 0.5, "operations_auc": 14},
            id="a cut by time",
        ),
        pytest.param(
            {"max_requests": 4},
            {"requests": 4, "operations_covered": 2, "branch_coverage": 0.5, "budget_s": None}
            | {"operations_auc": 5, "faults_auc": 3, "branch_auc": 1.1, "budget_requests": 4},
            id="a cut by requests",
        ),
        pytest.param(
            {"max_requests": 7},
            {"requests": 5, "operations_auc": 8 + 6, "branch_auc": 1.7 + 1.2},
            id="a request budget past the log's end",
        ),
    ],
)
def test_the_worked_curve(tmp_path, options, expected):
    assert_has(measure(write_run(tmp_path, WORKED, WORKED_COVERAGE), **options), **expected)


def test_the_worked_curve_step_by_step(tmp_path):
    with Study(write_run(tmp_path, WORKED, WORKED_COVERAGE), budget="10s") as study:
        values = ["operations_covered", "unique_faults", "line_coverage"]
        assert study.curves(by="requests").select("requests", *values).rows() == [
            (1, 1, 0, 0.2),
            (2, 1, 1, 0.2),
            (4, 2, 1, 0.5),
            (5, 3, 1, 0.6),
        ]
        assert study.curves().select("elapsed_s", *values).rows() == [
            (0, 1, 0, 0.2),
            (2, 1, 1, 0.2),
            (4, 1, 1, 0.5),
            (6, 2, 1, 0.5),
            (10, 2, 1, 0.5),
            (11, 2, 1, 0.6),
            (12, 3, 1, 0.6),
        ]
        assert study.operations().select("operation", "requests", "first_covered_seq").rows() == [
            ("GET /pets", 1, 1),
            ("POST /pets", 1, 5),
            ("DELETE /pets/{id}", 0, None),
            ("GET /pets/{id}", 3, 4),
        ]
        assert study.faults(by="bucket").select("first_seq", "operations", "message").rows() == [
            (2, ["GET /pets/{id}"], "no such table")
        ]


@pytest.mark.parametrize(
    ("requests", "default", "restgym"),
    [
        pytest.param(
            [Request(0, "GET /pets", 471, headers=BLOCKED), Request(1, "GET /pets", 471)],
            {"responses_4xx": 1, "unanswered": 1},
            {"responses_4xx": 2, "unanswered": 0},
            id="an addon's answer",
        ),
        pytest.param(
            [Request(0, "GET /pets", s, t) for s, t in [(500, "a"), (600, "b"), (500, "c")]],
            {"responses_5xx": 2, "unique_faults": 2},
            {"responses_5xx": 2, "unique_faults": 3},
            id="a status above 599",
        ),
        pytest.param(
            [Request(0, "HEAD /pets", 200)],
            {"operations_covered": 0},
            {"operations_covered": 1},
            id="HEAD",
        ),
        pytest.param(
            [],
            {"requests": 0, "operations_covered": 0, "faults_auc": 0, "line_coverage": None},
            {"requests": 0, "unique_faults": 0, "faults_auc": None},
            id="a silent run keeps its row",
        ),
    ],
)
def test_where_the_definitions_differ(tmp_path, requests, default, restgym):
    folder = write_run(tmp_path, requests)
    assert_has(measure(folder), **default)
    assert_has(measure(folder, definitions="restgym"), **restgym)


def test_without_a_specification_only_operation_metrics_are_unknown(tmp_path):
    row = measure(write_run(tmp_path, spec=None))
    assert_has(row, operations_covered=None, operations_total=None, operations_auc=None)
    assert_has(row, unique_faults=1, faults_auc=10, branch_coverage=None, branch_auc=None)


def test_reset_counters(tmp_path):
    folder = write_run(tmp_path, WORKED, {1: 5, 5: 1, 9: 3})
    assert_has(measure(folder), line_coverage=0.5, line_auc=5.5)
    assert_has(measure(folder, definitions="restgym"), line_coverage=0.3)


@pytest.mark.parametrize(("xml_seconds", "lines"), [([1], 0.5), ([1, 2], 0.25)])
def test_totals_come_from_the_commoner_kind_of_report(tmp_path, xml_seconds, lines):
    folder = write_run(tmp_path, WORKED, {1: 5, 2: 5})
    for second in xml_seconds:
        dump_path(folder, second, "xml").write_text(
            '<report name="r"><counter type="LINE" missed="3" covered="1"/></report>'
        )
    assert_has(measure(folder), line_coverage=lines)
    assert_has(measure(folder, definitions="restgym"), line_coverage=0.5)


def test_the_smallest_request_budget_is_per_api(tmp_path):
    for name, count in {"a/x/1": 2, "a/y/1": 4, "b/x/1": 5}.items():
        write_run(tmp_path, WORKED[:count], name=name)
    with Study(tmp_path / "results", max_requests="smallest") as study:
        assert study.metrics()["requests"].to_list() == [2, 2, 5]


def test_areas_equal_a_plain_sum_on_shuffled_logs(tmp_path):
    """Whole-second times make the integral a sum. Logs are out of time order, as real ones are."""
    chance = random.Random(7)
    lines = ["GET /pets", "POST /pets", "GET /pets/1", "DELETE /pets/1"]
    logs = {}
    for run in range(8):
        logs[str(run)] = log = [Request(0, "GET /x", 404)] + [
            Request(chance.randrange(30), chance.choice(lines), chance.choice([200, 400, 400]))
            for _ in range(12)
        ]
        write_run(tmp_path, log, name=f"pets/fuzzer/{run}")

    def covered(requests):
        return len({r.line for r in requests if r.status == 200})

    with Study(tmp_path / "results", budget="20s") as study:
        for run, area in study.metrics().select("run", "operations_auc").rows():
            assert area == sum(covered(r for r in logs[run] if r.at <= t) for t in range(20))
    with Study(tmp_path / "results", max_requests=9) as study:
        for run, area in study.metrics().select("run", "operations_auc").rows():
            assert area == sum(covered(logs[run][:n]) for n in range(1, 10))
