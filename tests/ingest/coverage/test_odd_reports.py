"""Odd numbers, bad records, wrong summaries, and files of one name within one report."""

import pytest
from coverage_reports import cobertura, jacoco, lcov
from pytest import param  # noqa: PT013

from restmeter.ingest.coverage import read_coverage

COVERED = {1: 0, 2: 1}
XML, COBERTURA, LCOV = jacoco(COVERED), cobertura(COVERED), lcov(COVERED)
CSV_HEADER = (
    "GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED,INSTRUCTION_COVERED,BRANCH_MISSED,BRANCH_COVERED,"
    "LINE_MISSED,LINE_COVERED,COMPLEXITY_MISSED,COMPLEXITY_COVERED,METHOD_MISSED,METHOD_COVERED\n"
)
CSV = CSV_HEADER + "g,p,A,0,0,1,1,3,2,0,0,1,1\n"
WHOLE, WITHOUT_A_LINE = (1, 2, 2, 5, 1, 2), (1, 2, 2, 4, 1, 2)
COUNTS = [f"{k}_{side}" for k in ("branches", "lines", "methods") for side in ("covered", "total")]


@pytest.fixture
def read(tmp_path):
    """A report's counts, its notes, and the files of its lines. The first two need no lines."""

    def read(content):
        path, notes, brief_notes = tmp_path / "coverage_2026-01-01T00.00.05", [], []
        path.write_text(content)
        parts = dict(read_coverage(path, notes, lines=True))
        brief = dict(read_coverage(path, brief_notes, lines=False))
        assert (brief["samples"].select(COUNTS), brief_notes) == (
            parts["samples"].select(COUNTS),
            notes,
        )
        [counts] = parts["samples"].select(COUNTS).to_pylist()
        files = set(parts["code"]["file"].to_pylist()) if "code" in parts else set()
        return tuple(counts.values()), notes, files

    return read


@pytest.mark.parametrize(
    ("count", "hit"),
    [
        *((count, 0) for count in ("-1", "-9223372036854775808", "-", "0.0", "0e0", "-1.5e3")),
        *((count, 1) for count in ("0.5", "1.2e+06", "1E3", "+1", " 7 ", "9" * 5000, "Infinity")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_odd_counts(read, count, hit):
    for content in (
        LCOV.replace("DA:3,0", f"DA:3.0,{count},c2hh"),
        COBERTURA.replace('"3" hits="0"', f'"3e0" hits="{count}"'),
    ):
        assert read(content)[:2] == ((1, 2, 2 + hit, 5, 1, 2), [])


@pytest.mark.parametrize(
    ("content", "counts"),
    [
        param(LCOV.replace("BRDA:2,", "BRDA:0,"), WHOLE, id="branches on line 0"),
        param(LCOV.replace("DA:3,0", "DA:3,0\nVER:1\nMCDC:2,2,t,1,0,a\nBRDA:2,U1,0,0"), WHOLE),
        param(LCOV + LCOV.replace("SF:shop/", "SF:.\\shop\\"), WHOLE, id="two spellings"),
        param(LCOV.replace("DA:3,0", "DA:3,0\nLF:6\nLH:2"), WHOLE, id="a sum with repeats"),
        param(COBERTURA.replace('version="1"', 'lines-valid="6" lines-covered="2"'), WHOLE),
        param(COBERTURA.replace('version="1"', 'line-rate="0.4" branch-rate="0.5"'), WHOLE),
        param(LCOV.replace("FN:7,", "FNF:2\nFNH:1\nFN:1,add<u8>\nFN:7,"), WHOLE, id="instances"),
        param(CSV + "Total,,,0,0,1,1,3,2,0,0,1,1\n", WHOLE, id="a right row of sums"),
    ],
    ids=lambda _: "",
)
def test_what_real_writers_do_gets_no_warning(read, content, counts):
    assert read(content)[:2] == (counts, [])


@pytest.mark.parametrize(
    ("content", "counts", "message"),
    [
        *(
            (LCOV.replace("DA:3,0", record), WITHOUT_A_LINE, f"{record} of shop/Cart.java")
            for record in (
                "DA:3,x",
                "DA:3,NaN",
                "DA:3",
                "DA:0,1",
                "DA:-3,1",
                "DA:3.5,1",
                "DA:1e10,1",
                "oops",
            )
        ),
        (LCOV.replace("FN:1,", "FN:-1,"), WHOLE, "FN:-1,add"),
        (LCOV.replace("FNDA:0,", "FNDA:undefined,"), WHOLE, "'undefined'"),
        (LCOV.replace("0,1,-", "0,1,NaN"), (1, 1, 2, 5, 1, 2), "BRDA:2,0,1,NaN"),
        (LCOV + "DA:9,1\nend_of_record\n", WHOLE, "without an SF line"),
        ("SF:b.c\nDA:1,1\n" + LCOV, (1, 2, 3, 6, 1, 2), "no end_of_record after b.c"),
        (LCOV.replace("end_of_record", "LF:5\nLH:2"), WHOLE, "may be cut short"),
        (COBERTURA.replace('number="3"', 'number="-3"'), WITHOUT_A_LINE, "'-3' for the number"),
        (COBERTURA.replace('"3" hits="0"', '"3"'), WITHOUT_A_LINE, "'' for the hits"),
        (COBERTURA.replace("(1/2)", "(3/2)"), (None, None, 2, 5, 1, 2), "3 of 2 branches"),
        (COBERTURA.replace('"add"', '"<init> & co"'), WHOLE, "not well-formed"),
        (XML.replace('nr="3"', 'nr="x"'), WHOLE, "'x' for a line's nr"),
        (XML.replace('covered="2"/>', 'covered="x"/>').replace('"x"', '"2"', 1), WHOLE, "'x'"),
        (CSV + "g,p,B,0,0,1,1,3,1.5,0,0,1,1\n", WHOLE, "in line 3 '1.5' for LINE_COVERED"),
        (CSV + "g,p,B,0,0,1,1,3,-1,0,0,1,1", WHOLE, "in line 3 '-1'"),
        (CSV.replace("\n", '\ng,p,"B\n', 1), WHOLE, "in line 2 a row of length 3"),
    ],
    ids=lambda _: "",
)
def test_a_bad_record_costs_only_itself(read, content, counts, message):
    found, [note], _ = read(content)
    assert (found, note.code) == (counts, "damaged-coverage")
    assert message in note.message


def jacoco_saying(kind, missed):
    wrong = f'<counter type="{kind}" missed="{missed}" covered="1"/>'
    return XML.replace("</package>", f"{wrong}</package>").replace("</report>", f"{wrong}</report>")


@pytest.mark.parametrize(
    ("content", "claim"),
    [
        (LCOV.replace("DA:3,0", "DA:3,0\nLF:9\nLH:2"), "2 of 9 lines, but lists 2 of 5"),
        (LCOV.replace("DA:3,0", "DA:3,0\nBRF:2\nBRH:2"), "2 of 2 branches, but lists 1 of 2"),
        (LCOV.replace("DA:3,0", "DA:3,0\nFNF:3"), "1 of 3 methods, but lists 1 of 2"),
        (
            COBERTURA.replace('version="1"', 'branches-covered="1" branches-valid="4"'),
            "1 of 4 branches",
        ),
        (COBERTURA.replace('version="1"', 'lines-covered="0" lines-valid="0"'), "0 of 0 lines"),
        (COBERTURA.replace('version="1"', 'lines-valid="9"'), "9 lines, but lists 2 of 5"),
        (COBERTURA.replace('version="1"', 'line-rate="0.9"'), "a line-rate of 0.9"),
        (jacoco_saying("LINE", 8), "1 of 9 lines, but lists 2 of 5"),
        (jacoco_saying("BRANCH", 3), "1 of 4 branches, but lists 1 of 2"),
        (jacoco_saying("METHOD", 0), "1 of 1 methods, but lists 1 of 2"),
        (XML.replace('missed="3"', 'missed="4"', 1), "2 of 5 lines, but lists 2 of 6"),
        (CSV + "Total,,,0,0,3,1,3,2,0,0,1,1\n", "1 of 4 branches, but lists 1 of 2"),
    ],
    ids=lambda _: "",
)
def test_a_wrong_summary_is_warned_of(read, content, claim):
    _, [note], _ = read(content)
    assert note.code == "inconsistent-coverage"
    assert claim in note.message


def packages(*classes, roots=()):
    """A report of classes, each with its package, name and file. Only the first is covered."""
    sources = "".join(f"<source>{root}</source>" for root in roots)
    listed = "".join(
        f'<package name="{package}"><classes><class name="{name}" filename="{file}"><lines>'
        f'<line number="1" hits="{int(not at)}"/><line number="2" hits="{int(not at)}"/>'
        "</lines></class></classes></package>"
        for at, (package, name, file) in enumerate(map(str.split, classes))
    )
    return f"<coverage><sources>{sources}</sources><packages>{listed}</packages></coverage>"


@pytest.mark.parametrize(
    ("content", "files"),
    [
        (
            packages("shop shop.Util Util.java", "bill bill.Util Util.java"),
            {"shop/Util.java", "bill/Util.java"},
        ),
        (packages("a util.py util.py", "b util.py util.py"), {"a/util.py", "b/util.py"}),
        (packages("a a.X src/x.cs", "b b.X src/x.cs"), {"a/src/x.cs", "b/src/x.cs"}),
        (packages(". u.py u.py", ". u.py u.py", roots=("/a", "/b")), {"1/u.py", "2/u.py"}),
        (packages("shop shop.Util Util.java", "shop shop.Util$1 Util.java"), {"Util.java"}),
        (packages("Api Shared.Util Util.cs", "Jobs Shared.Util Util.cs"), {"Util.cs"}),
        (packages("a.exe util.h C:\\src\\util.h", "b.exe util.h C:/src/util.h"), {"C:/src/util.h"}),
        (packages("p u.py p/u.py", "p u.py ./p/u.py", roots=("/a",)), {"p/u.py"}),
    ],
    ids=lambda _: "",
)
def test_files_of_one_name(read, content, files):
    assert read(content) == ((None, None, 2, 2 * len(files), None, None), [], files)


def test_two_groups_of_a_jacoco_report_may_each_have_a_file(read):
    package = XML[XML.index("<package") : XML.index("</package>")] + "</package>"
    groups = "".join(f'<group name="{name}">{package}</group>' for name in ("core", "web"))
    content = XML[: XML.index("<package")] + groups + "</report>"
    files = {"core/shop/Cart.java", "web/shop/Cart.java"}
    assert read(content) == ((2, 4, 4, 10, 2, 4), [], files)
