"""Real runs against the figures of an independent implementation, and of RESTgym itself."""

import json

import polars as pl
import pytest
from builders import rows, snapshot
from polars.testing import assert_frame_equal

from restmeter import Study

KEY = ["api", "tool", "run"]
COVERAGE = ["branch_coverage", "line_coverage", "method_coverage"]
RESTGYM_NAMES = {
    "interactions": "requests",
    "2XX": "responses_2xx",
    "4XX": "responses_4xx",
    "5XX": "responses_5xx",
    "covered_operations": "operations_covered",
    "unique_5XX": "unique_faults",
    "area_covered_operations": "operations_auc",
    "area_unique_5XX": "faults_auc",
    **{name: name for name in KEY + COVERAGE},
    **{f"area_{name}": name.replace("coverage", "auc") for name in COVERAGE},
}


def test_default_definitions_and_an_untouched_tree(corpus):
    before = snapshot(corpus / "results")
    expected = pl.read_csv(corpus / "expected/default.csv")
    got = pl.DataFrame(rows("metrics", corpus / "results")).select(expected.columns)
    assert_frame_equal(got, expected, check_dtypes=False, rel_tol=1e-9)
    assert snapshot(corpus / "results") == before


@pytest.mark.parametrize(("budget", "max_requests"), [("time", None), ("request", "smallest")])
def test_restgym_aggregates(corpus, corpus_study, budget, max_requests):
    expected = pl.read_csv(corpus / f"expected/restgym/{budget}_budget.csv")
    expected = expected.select(list(RESTGYM_NAMES)).rename(RESTGYM_NAMES).sort(KEY)
    with Study(corpus_study, definitions="restgym", max_requests=max_requests) as study:
        got = study.metrics().select(expected.columns).join(expected, KEY, how="semi").sort(KEY)
    loose = ["branch_auc", "line_auc", "method_auc"]  # RESTgym breaks ties by directory order
    assert_frame_equal(got.drop(loose), expected.drop(loose), check_dtypes=False, rel_tol=1e-9)
    # The curve's test shows that only ties differ. Among few points, one tie weighs more.
    tolerance = 2e-3 if max_requests else 1e-3
    assert_frame_equal(got.select(loose), expected.select(loose), rel_tol=tolerance)


def test_restgym_labels_and_curves(corpus, corpus_study):
    folders = sorted((corpus / "expected/restgym").glob("*/*/*"))
    assert len(folders) >= 10
    with Study(corpus_study, definitions="restgym") as study:
        for folder in folders:
            where = "where api = ? and tool = ? and run = ?"
            name = folder.parts[-3:]
            labels = study.sql(
                f"select seq, operation, fault_bucket from interactions {where} order by seq", name
            )
            expected = pl.read_csv(folder / "interactions.csv", infer_schema=False).select(
                seq=pl.col("id").cast(int),
                operation=pl.col("operation_method") + " " + pl.col("operation_path"),
                fault_bucket=pl.col("error_bucket_id").cast(int),
            )
            assert_frame_equal(labels, expected, check_dtypes=False)
            if (folder / "cumulative_results.csv").exists():
                _compare_curve(study, where, name, pl.read_csv(folder / "cumulative_results.csv"))


def _compare_curve(study, where, name, expected):
    got = study.sql(f"from request_curves {where}", name)
    assert (
        got.select("requests", "operations_covered", "unique_faults").rows()
        == expected.select("interaction_number", "operation_coverage", "unique_faults").rows()
    )
    samples = study.sql(
        f"select epoch(taken_at), {', '.join(COVERAGE)} from coverage_samples {where}", name
    ).rows()
    midpoints = study.sql(
        f"select epoch(started_at) + latency_s / 2 from interactions {where} and seq % 100 = 0 "
        "order by seq",
        name,
    ).to_series()
    points = got.select(COVERAGE).rows(), expected.select(COVERAGE).rows(), midpoints
    for ours, theirs, midpoint in zip(*points, strict=True):
        distance = min(abs(sample[0] - round(midpoint)) for sample in samples)
        nearest = [s[1:] for s in samples if abs(s[0] - round(midpoint)) == distance]
        assert ours == nearest[0]
        assert theirs in nearest


def test_a_log_that_restgym_has_processed(corpus):
    (log,) = (corpus / "processed").rglob("*.db")
    spec = corpus / "apis/wiremock/specifications/wiremock-openapi.json"
    (row,) = rows("metrics", log, "--spec", spec)
    assert (row["requests"], row["operations_covered"], row["unique_faults"]) == (2700, 30, 6)
    assert row["api"] == json.loads(spec.read_text())["info"]["title"]
