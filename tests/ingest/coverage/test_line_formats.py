"""The forms that reports with line detail come in."""

import gzip

import pytest
from coverage_reports import cobertura, jacoco, lcov
from lxml import etree

from restmeter import Study
from restmeter.ingest.coverage import read_coverage

COVERED = {1: 0, 2: 1}
COUNTS = [f"{k}_{side}" for k in ("branches", "lines", "methods") for side in ("covered", "total")]
XML, COBERTURA, LCOV = jacoco(COVERED), cobertura(COVERED), lcov(COVERED)
NAME = "coverage_2026-01-01T00.00.05"


def read(path, content=None):
    """The report's totals, the same counted from its detail, and the notes."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    notes = []
    parts = dict(read_coverage(path, notes, lines=True))
    if not parts:
        return None, None, notes
    (sample,) = parts["samples"].to_pylist()
    kinds = parts["code"]["kind"].to_pylist() if "code" in parts else []
    sides = [kinds[unit] for unit in sample["new_units"] or ()], kinds
    detail = tuple(side.count(kind) for kind in ("BRANCH", "LINE", "METHOD") for side in sides)
    return tuple(sample[name] for name in COUNTS), detail, notes


@pytest.mark.parametrize(
    "content",
    [
        XML.replace("<package", '<group name="a"><group name="b"><package').replace(
            "</package>", "</package></group></group>"
        ),
        XML.replace(' sourcefilename="Cart.java"', ""),
        XML.replace("><", ">\r\n<").replace('"', "'"),
        XML.replace(
            "<sourcefile", '<!-- <sourcefile name="B"><line nr="1"/></sourcefile> --><sourcefile'
        ),
        XML.replace("UTF-8", "UTF-16").encode("utf-16"),
        gzip.compress(XML.encode()),
        COBERTURA.replace("<coverage", '<!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage'),
        "\ufeff" + COBERTURA.replace("><", ">\r\n<"),
        "\ufeff# comment\r\n" + LCOV.replace("\n", " \r\n"),
        LCOV + lcov({}),
        LCOV.replace("FN:1,add\nFNDA:1,add", "FNL:0,1,3\nFNA:0,0,add<int>\nFNA:0,1,add<a,b>"),
        LCOV.replace(",pay", ",add").replace("FN:7,", "FN:7,8,"),
        LCOV.replace("BRDA:2,0,0", "BRDA:2,e0,f(a, b)").replace("DA:3,0", "DA:3,0,c2hh"),
        gzip.compress(LCOV.encode()),
    ],
    ids=lambda _: "",
)
def test_other_forms_give_the_same_counts(tmp_path, content):
    assert read(tmp_path / NAME, content) == ((1, 2, 2, 5, 1, 2), (1, 2, 2, 5, 1, 2), [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LCOV[:-10], "cut short"),
        (COBERTURA[:-5], "cut short"),
        ("SF:a.c\nDA:1,x\nend_of_record\n", "nothing that can be read"),
        (XML.replace("</class>", ""), "Only its totals count"),
        ("<coverage><project/></coverage>", "Clover"),
    ],
    ids=lambda _: "",
)
def test_damage_is_named(tmp_path, content, message):
    *_, [note] = read(tmp_path / NAME, content)
    assert (note.code, message in note.message) == ("damaged-coverage", True)


@pytest.mark.parametrize("stamp", ["1700000000", "1700000000000"])
def test_cobertura_gives_its_time_in_seconds_or_milliseconds(tmp_path, stamp):
    (tmp_path / "c.xml").write_text(COBERTURA.replace('version="1"', f'timestamp="{stamp}"'))
    samples = dict(read_coverage(tmp_path, [], lines=False))["samples"]
    assert samples["taken_at"].to_pylist() == [1_700_000_000]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("jacoco/codingstyle.xml", (109, 116, 294, 323, 97, 102)),
        ("jacoco/no-sourcefilename.xml", (109, 116, 294, 323, 97, 102)),
        ("cobertura/coveragepy-7.0.5.xml", (4, 4, 19, 19, None, None)),
        ("cobertura/duplicate-lines.xml", (6, 14, 5, 7, 1, 1)),
        ("lcov/large-hit-counts.lcov", (1, 2, 1, 2, None, None)),
        ("lcov/python.lcov", (None, None, 45, 45, 9, 9)),
        ("lcov/typescript.lcov", (11, 11, 16, 16, 5, 5)),
    ],
)
def test_public_samples(shared, name, counts):
    assert read(shared / "samples" / name)[:2] == (counts, tuple(n or 0 for n in counts))


def test_real_runs_agree_with_their_last_report(corpus, corpus_study):
    folders = sorted(corpus.glob("results/*/*/*/code-coverage"))
    assert len(folders) == 10
    with Study(corpus_study) as study:
        lines = study.sql("select run, file, line from covered_lines")
        packages = study.code_coverage()
    for folder in folders:
        report, run = etree.parse(max(folder.glob("*.xml"))), folder.parent.name
        assert sorted(lines.filter(run=run).drop("run").rows()) == sorted(
            (f"{file.getparent().get('name')}/{file.get('name')}", int(line.get("nr")))
            for file in report.iter("sourcefile")
            for line in file.xpath("line[@ci > 0]")
        )
        assert packages.filter(run=run).select(COUNTS).sum().row(0) == tuple(
            report.xpath(f"sum(/report/counter[@type='{kind}']/@*[{which}])")
            for kind in ("BRANCH", "LINE", "METHOD")
            for which in ("name()='covered'", "name()!='type'")
        )
