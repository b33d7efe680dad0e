"""`--code-include` and `--code-exclude` on runs that are already recorded."""

import csv
import re

import duckdb
import pytest
from builders import dump_path, restmeter, rows, write_run
from measured_runs import final_counts

from restmeter import Study
from restmeter.proxy_addons.coverage.code_filter import globs_as_regex, matches

HEADER = "GROUP,PACKAGE,CLASS,BRANCH_MISSED,BRANCH_COVERED,LINE_MISSED,LINE_COVERED\n"


@pytest.mark.parametrize(
    ("glob", "is_meant"),
    [
        *((glob, True) for glob in ("dto", "*/dto/*", "**/dto/**", "com/shop", "./com/shop/")),
        *(
            (glob, True)
            for glob in ("*Dto.java", "com.shop.dto", "com.shop.*", "com/**/Pet???.java")
        ),
        *((glob, False) for glob in ("dt", "Dto.java", "com/*.java", "shop/com", "[a-z]*", "(")),
    ],
)
def test_a_glob_means_the_same_in_python_and_in_sql(glob, is_meant):
    path = "com/shop/dto/PetDto.java"
    in_sql = duckdb.execute(
        "select regexp_matches(?, ?)", [path, globs_as_regex([glob])]
    ).fetchall()
    assert (matches([glob], path), in_sql) == (is_meant, [(is_meant,)])


def lcov(own, generated):
    """So many of the ten lines of each file are covered."""
    return "".join(
        f"SF:{file}\n"
        + "".join(f"DA:{n + 1},{int(n < count)}\n" for n in range(10))
        + "end_of_record\n"
        for file, count in (("shop/Cart.java", own), ("shop/dto/Pet.java", generated))
    )


def jacoco_csv(own, generated):
    inner = "g,shop,Cart.new Runnable() {...},0,0,1,0\n"
    pet = f"g,shop.dto,Pet,0,0,{10 - generated},{generated}\n"
    return f"{HEADER}g,shop,Cart,0,0,{8 - own},{own}\n{inner * 2}{pet}"


@pytest.fixture(params=["lcov", "csv"])
def run(request, tmp_path):
    folder = write_run(tmp_path)
    for second, counts in {-1: (2, 1), 4: (2, 9), 11: (6, 9)}.items():
        report = (lcov if request.param == "lcov" else jacoco_csv)(*counts)
        dump_path(folder, second, request.param).write_text(report)
    return folder


@pytest.mark.parametrize("option", [["--code-exclude", "dto"], ["--code-include", "Cart.java"]])
def test_totals_curves_and_areas_follow_the_filter(run, option):
    assert rows("metrics", run)[0]["line_coverage"] == 15 / 20
    (found,) = rows("metrics", run, *option)
    assert (found["line_coverage_at_start"], found["line_coverage"]) == (0.2, 0.6)
    assert found["line_auc"] == pytest.approx(0.2 * 11 + 0.6 * 1)
    assert "counts 1 of 2 source files" in restmeter("metrics", run, *option).stderr


def test_a_study_is_filtered_without_its_logs_and_keeps_what_ingest_was_told(run, tmp_path):
    Study.ingest(run, db=(study := tmp_path / "study.duckdb")).close()
    run.rename(tmp_path / "gone")
    assert final_counts(study, "--code-exclude", "dto")[:2] == [6, 10]
    assert final_counts(study)[:2] == [15, 20]
    Study.ingest(db=study, code_exclude="dto").close()
    with duckdb.connect(study, read_only=True) as stock:
        assert stock.sql("select line_coverage from run_metrics").fetchall() == [(0.6,)]
    assert final_counts(study, "--code-exclude", "")[:2] == [15, 20]


def test_each_api_has_its_own_filter_and_a_useless_glob_is_named(run, tmp_path, write):
    config = write(
        '[api.pets]\ncode_exclude = ["dto", "typo"]\n[api.other]\ncode_include = "x"', "a.toml"
    )
    assert final_counts(run, "--config", config)[:2] == [6, 10]
    assert "typo matches no source file" in restmeter("metrics", run, "--config", config).stderr


def test_a_real_csv_run_has_the_sums_of_its_remaining_rows(corpus):
    run = min(path.parent for path in corpus.glob("results/*/*/*/code-coverage"))
    with max(run.glob("code-coverage/*.csv")).open() as file:
        table = list(csv.DictReader(file))
    package = max(table, key=lambda row: int(row["LINE_COVERED"]))["PACKAGE"]
    kept = [row for row in table if not re.match(rf"{package}(\.|$)", row["PACKAGE"])]
    covered, missed = (
        sum(int(row[f"LINE_{part}"]) for row in kept) for part in ("COVERED", "MISSED")
    )
    assert 0 < len(kept) < len(table)
    assert final_counts(run, "--code-exclude", package)[:2] == [covered, covered + missed]
