"""One report for each module, as against a series of dumps."""

import os

import pytest
from builders import T0, restmeter, rows, write_run
from pytest import param  # noqa: PT013

from restmeter import Study
from restmeter.ingest.coverage import read_coverage
from restmeter.ingest.coverage.measured_files import measured_files
from restmeter.ingest.coverage.samples import report_files

CSV_HEADER = "PACKAGE,CLASS,LINE_MISSED,LINE_COVERED\n"
# Each file with the hits of its lines.
CORE, WEB = {"core/A.java": "10000000"}, {"web/B.java": "11"}


def csv(files):
    return CSV_HEADER + "".join(
        f"{file[:-5].replace('/', ',')},{hits.count('0')},{hits.count('1')}\n"
        for file, hits in files.items()
    )


def xml(files, with_lines=True):
    def counter(hits):
        return f'<counter type="LINE" missed="{hits.count("0")}" covered="{hits.count("1")}"/>'

    text = '<?xml version="1.0" encoding="UTF-8"?><report name="r">'
    for file, hits in files.items():
        package, name = file.split("/")
        lines = "".join(f'<line nr="{n}" ci="{h}" mb="0" cb="0"/>' for n, h in enumerate(hits, 1))
        source = f'<sourcefile name="{name}">{lines}</sourcefile>' * with_lines
        text += f'<package name="{package}">{source}{counter(hits)}</package>'
    return text + counter("".join(files.values())) + "</report>"


def xml_without_lines(files):
    return xml(files, with_lines=False)


def cobertura(files, root=""):
    text = f"<coverage><sources><source>{root}</source></sources><packages>"
    for file, hits in files.items():
        lines = "".join(f'<line number="{n}" hits="{h}"/>' for n, h in enumerate(hits, 1))
        text += (
            f'<package name="p"><class filename="{file}"><lines>{lines}</lines></class></package>'
        )
    return text + "</packages></coverage>"


def lcov(files):
    return "".join(
        f"SF:{file}\n" + "".join(f"DA:{n},{h}\n" for n, h in enumerate(hits, 1)) + "end_of_record\n"
        for file, hits in files.items()
    )


def ten(covered):
    return "1" * covered + "0" * (10 - covered)


def at(second):
    return f"2026-01-01T00.00.{second:02}"


def write(folder, reports):
    """Each report is modified a minute after the one before it."""
    for number, (name, text) in enumerate(reports.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        os.utime(folder / name, (T0 + 60 * number,) * 2)


@pytest.fixture
def read(tmp_path):
    """Each sample's covered and total lines, and the codes of the notes about more than times."""

    def read(reports, kind=None):
        write(tmp_path, reports)
        notes = []
        samples = dict(read_coverage(tmp_path, notes, lines=True))["samples"].to_pylist()
        lines = [
            tuple((row["union_counts"] or [0, 0, row["lines_covered"], row["lines_total"]])[2:4])
            for row in samples
            if kind in (None, row["kind"])
        ]
        return lines, [note.code for note in notes if note.code != "undated-coverage"]

    return read


@pytest.mark.parametrize("writer", [csv, xml, xml_without_lines, cobertura, lcov])
@pytest.mark.parametrize(
    "names",
    [
        param((f"core_{at(5)}", f"web_{at(5)}"), id="one time"),
        param((f"core_{at(5)}", f"web_{at(6)}"), id="a moment apart"),
        param((f"api_{at(5)}", f"api_{at(6)}"), id="a moment apart under one name"),
        param(("core", "web"), id="no times"),
        param(("module1", "module2"), id="numbered"),
        param(("core/target/site/jacoco/jacoco", "web/target/site/jacoco/jacoco"), id="Maven"),
        param((f"{at(5)}/core", f"{at(5)}/web"), id="a dated folder"),
        param((f"core_{at(5)}", f"web_{at(5)}", f"all_{at(4)}"), id="with an aggregate"),
        param(("core/build/c", "web/build/c", "all/build/c"), id="an aggregating module"),
    ],
)
def test_modules_are_added_up(read, writer, names):
    reports = zip(names, (CORE, WEB, CORE | WEB), strict=False)
    assert read({f"{name}.dat": writer(files) for name, files in reports}) == ([(3, 10)], [])


@pytest.mark.parametrize("writer", [csv, xml, cobertura, lcov])
def test_each_module_stays_as_it_was_last_dumped(read, writer):
    reports = {
        f"web_{at(0)}": writer(WEB),
        f"core_{at(5)}": writer(CORE),
        f"core_{at(10)}": writer({"core/A.java": "11100000"}),
        f"web_{at(11)}": writer({"web/B.java": "00"}),
    }
    assert read(reports) == ([(2, 10), (3, 10), (5, 10)], ["coverage-reset"])


@pytest.mark.parametrize("writer", [csv, xml, cobertura, lcov])
@pytest.mark.parametrize("names", [(f"a_{at(5)}", f"a_{at(6)}"), ("9", "10"), ("before", "after")])
def test_a_series_stays_a_series(read, writer, names):
    dumps = writer(CORE), writer({"core/A.java": "11100000"})
    assert read(dict(zip(names, dumps, strict=True))) == ([(1, 8), (3, 8)], [])


@pytest.mark.parametrize(
    ("reports", "lines"),
    [
        param({"core.csv": csv(CORE), "web.xml": xml(WEB)}, (3, 10), id="CSV and XML"),
        param({"c.xml": xml(CORE), "c.lcov": lcov(WEB)}, (3, 10), id="two languages"),
        param(
            {"all.csv": csv(CORE | WEB), "w.xml": xml(WEB), "u.info": lcov({"u.js": "0"})}, (3, 11)
        ),
        param(
            {
                "lcov.info": lcov(CORE),
                "c.xml": cobertura({"A.java": "10000000"}, "/src/core"),
                "clover.xml": "<coverage><project/></coverage>",
            },
            (1, 8),
            id="one module in several formats",
        ),
        param(
            {
                "a/coverage/lcov.info": lcov({"src/i.js": "11"}),
                "b/coverage/lcov.info": lcov({"src/i.js": "00"}),
            },
            (2, 4),
            id="one path in two packages",
        ),
        param(
            {
                "pkg/a/coverage/lcov.info": lcov({"src/i.js": "10"}),
                "pkg/b/coverage/lcov.info": lcov({"src/i.js": "01"}),
                "coverage/lcov.info": lcov({"pkg/b/src/i.js": "01", "pkg/a/src/i.js": "10"}),
            },
            (2, 4),
            id="an aggregate with longer paths",
        ),
        param(
            {
                "a.xml": cobertura({"main.py": "11"}, "/a"),
                "b.xml": cobertura({"main.py": "00"}, "/b"),
            },
            (2, 4),
            id="two source roots",
        ),
        param(
            {
                "a.info": lcov({"i.js": "11", "a.js": "0"}),
                "b.info": lcov({"i.js": "000", "b.js": "0"}),
            },
            (2, 7),
            id="one path with other lines",
        ),
        param(
            {
                "unit/lcov.info": lcov({"src/i.js": "100"}),
                "e2e/lcov.info": lcov({"src/i.js": "010"}),
            },
            (2, 3),
            id="two kinds of test",
        ),
        param(
            {
                "blue/lcov.info": lcov({"i.js": "10" * 20}),
                "green/lcov.info": lcov({"i.js": "01" * 20}),
            },
            (40, 40),
            id="two replicas",
        ),
        param(
            {
                "a/c.xml": xml(CORE | {"lib/L.java": "10"}),
                "b/c.xml": xml(WEB | {"lib/L.java": "01"}),
            },
            (5, 12),
            id="a shared library",
        ),
        param(
            {"unit.lcov": lcov({"i.js": ten(2)}), "e2e.xml": cobertura({"i.js": "0" + ten(8)[:9]})},
            (9, 10),
            id="other hits in a second format",
        ),
        param(
            {
                "a.info": lcov(WEB),
                "node_modules/x/lcov.info": lcov(CORE),
                "a/src/test/resources/lcov.info": lcov(CORE),
                "a/pom.xml": "<project/>",
            },
            (2, 2),
            id="other projects' files",
        ),
    ],
)
def test_no_code_counts_twice_or_hides_other_code(read, reports, lines):
    assert read(reports) == ([lines], [])


@pytest.mark.parametrize(
    ("reports", "lines"),
    [
        param(
            {"a.info": lcov({"i.js": "10"}), "b.info": lcov({"i.js": "010"})},
            (2, 3),
            id="one path with other lines",
        ),
        param(
            {
                "old/c_2025-12-31T00.00.00.lcov": lcov({"i.js": ten(9)}),
                f"c_{at(5)}.lcov": lcov({"i.js": ten(3)}),
            },
            (3, 10),
            id="an archived run",
        ),
        param(
            {"previous/lcov.info": lcov({"i.js": ten(9)}), "lcov.info": lcov({"i.js": ten(3)})},
            (3, 10),
            id="an archived run without times",
        ),
        param(
            {"old/j.csv": csv({"p/A.java": ten(9)}), "j.csv": csv({"p/A.java": ten(3)})},
            (3, 10),
            id="an archived CSV",
        ),
        param(
            {
                "schemathesis/lcov.info": lcov({"i.js": ten(1) * 3, "a.js": "0"}),
                "smoke/lcov.info": lcov({"i.js": ten(2) * 3, "b.js": "0"}),
            },
            (6, 32),
            id="one long file under two tools' names",
        ),
        param(
            {
                "users.lcov": lcov({"src/index.js": ten(3), "src/u.js": "111000"}),
                "orders.lcov": lcov({"src/index.js": ten(3), "src/o.js": "000000"}),
            },
            (9, 32),
            id="one short file under two services' names",
        ),
        param(
            {"core/c.xml": xml(CORE), "fixtures/c.xml": xml(WEB)},
            (3, 10),
            id="a module named like a test's inputs",
        ),
        param(
            {"a/j.csv": csv({"p/A.java": "1"}), "b/j.csv": csv({"p/A.java": "00"})},
            (1, 3),
            id="two builds, or two classes",
        ),
        param({"a.xml": xml({"p/App.java": "1"}), "b.xml": xml({"p/App.java": "00"})}, (1, 3)),
    ],
)
def test_a_total_that_rests_on_a_guess_is_warned_of(read, reports, lines):
    assert read(reports) == ([lines], ["inconsistent-coverage"])


@pytest.mark.parametrize("writer", [csv, xml, cobertura, lcov])
def test_a_dated_series_may_change_its_name_and_grow(read, writer):
    reports = {
        f"before_{at(0)}.dat": writer({"p/A.java": ten(2)}),
        f"after_{at(9)}.dat": writer({"p/A.java": ten(8) + "0"}),
    }
    assert read(reports)[0] == [(2, 10), (8, 11)]


@pytest.mark.parametrize("writer", [csv, xml, cobertura, lcov])
def test_a_final_report_ends_a_series(read, writer):
    hits = {f"c_{at(0)}": ten(1), f"c_{at(5)}": ten(2), "final": ten(8)}
    reports = {f"{name}.dat": writer({"p/A.java": each}) for name, each in hits.items()}
    assert read(reports) == ([(1, 10), (2, 10), (8, 10)], [])


@pytest.mark.parametrize("name", ["worker", "node", "site", "resources"])
def test_a_module_may_have_an_everyday_name(read, name):
    reports = {
        "api/coverage/lcov.info": lcov({"src/index.js": ten(5), "src/a.js": "00000"}),
        f"{name}/coverage/lcov.info": lcov({"src/index.js": ten(5), "src/w.js": "00000"}),
    }
    assert read(reports) == ([(10, 30)], [])


def test_a_change_to_the_deepest_report_is_noticed(tmp_path):
    coverage = write_run(tmp_path / "runs") / "code-coverage"
    for covered in (1, 2):
        reports = {"a/b/c/d/e/f/g/h/lcov.info": lcov({"i.js": "1" * covered + "00"})}
        write(coverage, reports)
        restmeter("ingest", coverage.parent, "--db", tmp_path / "s.duckdb")
        found = rows("sql", tmp_path / "s.duckdb", "select lines_covered from coverage_samples")
        assert found == [{"lines_covered": covered}]


def test_files_of_one_name_are_listed_apart(tmp_path):
    folder = write_run(tmp_path)
    reports = {
        f"{name}/coverage/lcov.info": lcov({"src/i.js": hits})
        for name, hits in (("a", "10"), ("b", "110"))
    }
    write(folder / "code-coverage", reports)
    by_class = rows("code-coverage", folder, "--by", "class")
    assert [(row["class"], row["lines_covered"]) for row in by_class] == [
        ("a/src/i.js", 1),
        ("b/src/i.js", 2),
    ]
    unreached = rows("code-coverage", folder, "--unreached")
    assert [row["file"] for row in unreached] == ["a/src/i.js", "b/src/i.js"]


def test_one_last_xml_report_does_not_cost_the_csv_series(read):
    reports = {
        f"jacoco_{at(5 * n)}.csv": csv({"web/B.java": hits}) for n, hits in enumerate(("10", "11"))
    }
    assert read(reports | {"jacoco.xml": xml(WEB)}, "csv") == ([(1, 2), (2, 2)], [])


def test_a_maven_tree(tmp_path):
    folder = write_run(tmp_path)
    coverage = folder / "code-coverage"
    reports = {
        f"{module}/target/site/jacoco/jacoco.{writer.__name__}": writer(files)
        for module, files in (("core", CORE), ("web", WEB))
        for writer in (csv, xml)
    }
    write(coverage, reports | {"core/target/jacoco.exec": "raw", "core/pom.xml": "<project/>"})
    (coverage / "core/again").symlink_to(coverage)
    with Study(folder) as study:
        assert study.metrics()["line_coverage"].item() == 0.3
        assert study.sql("select count(*) from covered_lines").item() == 3
        assert study.sql("select requests_before from coverage_samples").item() == 5
        assert ["final coverage" in warning for warning in study.warnings] == [True]
    assert rows("metrics", folder, "--definitions", "restgym")[0]["line_coverage"] == 0.3
    assert measured_files(coverage) == [*CORE, *WEB]
    assert set(report_files(coverage)) == {coverage / name for name in reports}
