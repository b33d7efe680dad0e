"""When each line was first covered, through a study's whole life."""

import gzip
import json
import os
import shutil

import pytest
from builders import T0, dump_path, restmeter, rows, write_run
from coverage_reports import WRITERS, jacoco, lcov

from restmeter import RestmeterError, Study
from restmeter.ingest.coverage import jacoco_lines

# The worked requests start at 0, 2, 3, 6 and 12 s.
GROWTH = {-1: {1: 0}, 4: {1: 0, 2: 1}, 5: {1: 0, 2: 1}, 11: {1: 0, 2: 2, 7: 0}}
LINES = "select line, first_covered_s, first_covered_seq from covered_lines order by all"
FIRSTS = [(1, 0, 0), (2, 4, 3), (7, 11, 4)]
COVERAGE = ("line_coverage", "branch_coverage", "method_coverage")


def write(root, dumps=GROWTH, suffix="xml", name="pets/fuzzer/1"):
    folder = write_run(root, name=name)
    for second, covered in dumps.items():
        text = covered if isinstance(covered, str) else WRITERS[suffix](covered)
        dump_path(folder, second, suffix).write_text(text)
    return folder


def codes(study):
    return study.sql("select code from _store.notes order by all")["code"].to_list()


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_fills_the_same_tables(tmp_path, suffix):
    with Study(write(tmp_path, suffix=suffix)) as study:
        assert study.sql(LINES).rows() == FIRSTS
        assert study.sql("select distinct file from covered_lines").item() == "shop/Cart.java"
        firsts = "select line, first_covered_s from covered_{} order by all"
        assert study.sql(firsts.format("branches")).rows() == [(2, 4), (2, 11)]
        assert study.sql(firsts.format("methods")).rows() == [(1, 0), (7, 11)]
        assert study.metrics().select(*COVERAGE, "line_auc").row(0) == pytest.approx(
            (0.6, 1, 1, 0.2 * 4 + 0.4 * 7 + 0.6)
        )
        assert codes(study) == []


@pytest.mark.parametrize(
    ("suffix", "after", "coverage"),
    [
        *((suffix, {7: 0}, (0.6, 0.5, 1)) for suffix in WRITERS),
        pytest.param("xml", jacoco({2: 1, 7: 0, 8: 0}, 2000), (0.8, 0.5, 1), id="no count falls"),
    ],
)
def test_a_reset_gives_the_union(tmp_path, suffix, after, coverage):
    folder = write(tmp_path, {1: {1: 0, 2: 1}, 5: after}, suffix)
    with Study.ingest(folder, db=tmp_path / "s.duckdb") as study, Study(folder) as loose:
        assert loose.metrics().equals(study.metrics())
        assert study.metrics().select(COVERAGE).row(0) == coverage
        assert codes(study) == ["coverage-reset"]
    (raw,) = rows("metrics", folder, "--definitions", "restgym")
    assert raw["method_coverage"] == 0.5


def test_files_that_a_restarted_process_has_not_loaded_still_count(tmp_path):
    other = "SF:other.js\nDA:1,1\nDA:2,0\nDA:3,0\nend_of_record\n"
    (row,) = rows("metrics", write(tmp_path, {1: lcov({1: 0}), 5: other}, "lcov"))
    assert row["line_coverage"] == 2 / 8


def test_only_what_is_needed_is_parsed(tmp_path, monkeypatch):
    parsed, piece = [], jacoco_lines._build_piece
    monkeypatch.setattr(jacoco_lines, "_build_piece", lambda *a: parsed.extend(a[1]) or piece(*a))
    with Study(write(tmp_path)) as study:
        assert study.metrics()["line_coverage"].item() == 0.6
        assert parsed == []
        assert study.sql(LINES).rows() == FIRSTS
    assert sorted(part.tag for part in parsed) == ["class"] * 2 + ["sourcefile"] * 3


def test_lines_survive_copying_relabelling_and_losing_the_dumps(tmp_path):
    folder, first, second = write(tmp_path), tmp_path / "a.duckdb", tmp_path / "b.duckdb"
    write(tmp_path, {1: {3: 0}}, name="pets/other/1")
    Study.ingest(tmp_path / "results", db=first).close()
    shutil.rmtree(folder / "code-coverage")
    Study.ingest(folder, db=first).close()
    Study.ingest(first, db=second).close()
    with Study.ingest(db=second, similarity_threshold=0.9) as study:
        assert study.sql(LINES).rows() == sorted([*FIRSTS, (3, 1, 1)])
        assert study.sql("select count(*) from _store.code").item() == 5 + 2 + 2
    for cut in ({"until": "5s"}, {"max_requests": 4}):
        with Study(second, tool="fuzzer", **cut) as study:
            assert study.sql(LINES).rows() == FIRSTS[:2]
            assert study.code_coverage()["line_coverage"].item() == 0.4
            assert study.metrics()["line_coverage"].item() == 0.4


def test_the_samplers_list_of_dumps(tmp_path):
    folder = write_run(tmp_path)
    a, b, c = (dump_path(folder, second, "250.xml.gz") for second in (1, 7, 13))
    a.write_bytes(gzip.compress(jacoco({1: 0}).encode()))
    b.write_bytes(gzip.compress(jacoco({1: 0, 3: 0}).encode()))
    stems = [path.name.removesuffix(".xml.gz") for path in (a, a, b, c)]
    for stem in stems:
        (a.parent / f"{stem}.exec").write_bytes(b"\x01\xc0\xc0")
    entries = [
        {"taken_at": T0 + at, "requests": requests, "stem": stem, "interval_s": 3.0}
        for at, requests, stem in zip((1, 4, 7, 13), (1, 2, 3, 5), stems, strict=True)
    ]
    entries += [{"problem": "class-mismatch", "message": "Cart differs."}] * 2
    text = "".join(json.dumps(entry) + "\n" for entry in entries)
    (a.parent / "dumps.jsonl").write_text(text + '{"taken_at": 18')
    with Study(folder) as study:
        samples = study.sql("select elapsed_s, requests_before from coverage_samples")
        assert samples.rows() == [(1, 1), (4, 2), (7, 3)]
        assert study.sql(LINES).rows() == [(1, 1, 1), (3, 7, 3)]
        assert codes(study) == ["class-mismatch", "unrendered-coverage"]
        assert study.sql("select interval_s from _store.samplings").item() == 3
    with Study(folder, max_requests=3) as study:
        assert study.sql(LINES).rows() == [(1, 1, 1), (3, 7, 3)]
    assert "restmeter render SOURCE --classes PATH" in restmeter("metrics", folder).stderr


@pytest.mark.parametrize("modified", [5, T0 + 10**6])
def test_a_lone_undated_report_is_the_final_coverage(tmp_path, modified):
    report = tmp_path / "lcov.info"
    report.write_text(lcov({1: 0, 3: 0}))
    os.utime(report, (modified, modified))
    (row,) = rows("metrics", write_run(tmp_path) / "results.db", "--coverage", report)
    assert (row["line_coverage"], row["line_auc"]) == (0.4, 0)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    root = tmp_path_factory.mktemp("lines")
    write(root)
    write(root, {1: {1: 0}}, name="pets/other/1")
    write_run(root, coverage={1: 1}, name="pets/totals/1")
    Study.ingest(root / "results", db=root / "s.duckdb").close()
    return root / "s.duckdb"


def test_the_command(db):
    def asked(columns, *args):
        return [tuple(map(row.get, columns.split())) for row in rows("code-coverage", db, *args)]

    assert asked("tool package class lines_covered branch_coverage", "--by", "class") == [
        ("fuzzer", "shop", "Cart", 3, 1),
        ("other", "shop", "Cart", 1, 0),
    ]
    assert asked("first_line last_line", "--unreached") == [(3, 3), (8, 8)]
    assert asked("first_line last_line lines", "--unreached", "--tool", "other") == [(2, 8, 4)]
    assert asked("tool first_line", "--only-one-tool") == [("fuzzer", 2), ("fuzzer", 7)]
    assert asked("seq path", "--line", "Cart.java:7") == [(4, "/pets/8")]
    assert asked("seq", "--line", "shop/Cart.java:2") == [(1,), (2,), (3,)]
    result = restmeter("code-coverage", db)
    assert "60.0%" in result.stdout
    assert "no line-level coverage for pets/totals/1" in result.stderr
    assert "no run covered" in restmeter("code-coverage", db, "--line", "Cart.java:8").stderr


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"line": "Cart.java"}, "Write FILE:LINE"),
        ({"line": "art.java:1"}, "no report lists"),
        ({"line": "Cart.java:6"}, "Try: --line Cart.java:7"),
        ({"by": "class", "unreached": True}, "only one of"),
    ],
)
def test_bad_questions(db, question, message):
    with Study(db) as study, pytest.raises(RestmeterError, match=message):
        study.code_coverage(**question)
