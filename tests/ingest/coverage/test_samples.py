import gzip
import lzma
import os

import pytest

from restmeter.errors import RestmeterError
from restmeter.ingest.coverage import jacoco_xml
from restmeter.ingest.coverage.samples import read_dumps
from restmeter.ingest.coverage.times import time_in_name

CSV = (
    "GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED,INSTRUCTION_COVERED,BRANCH_MISSED,BRANCH_COVERED,"
    "LINE_MISSED,LINE_COVERED,COMPLEXITY_MISSED,COMPLEXITY_COVERED,METHOD_MISSED,METHOD_COVERED\n"
    '"Shop, v2",shop,Cart,9,9,1,2,3,1200,9,9,5,6\n'
    '"Shop, v2",shop,Till,9,9,10,20,30,40,9,9,50,60\n'
)
COUNTERS = (
    '<counter type="BRANCH" missed="11" covered="22"/>'
    '<counter type="LINE" missed="33" covered="1240"/>'
    '<counter type="METHOD" missed="55" covered="66"/>'
)
LINES = '<counter type="LINE" missed="1" covered="2"/>'
PACKAGE = f'<package name="shop"><class name="shop/Cart">{LINES}</class>{LINES}</package>'
TOTALS = (22, 33, 1240, 1273, 66, 121)
NAME, TIME = "jacoco_2026-01-01T00.00.05", 1767225605


def report(content):
    return (
        '<?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" '
        f'"report.dtd"><report name="Shop">{content}</report>'
    )


XML = report(PACKAGE + COUNTERS)


def read_samples(path, notes):
    return [dump.sample for dump in read_dumps(path, notes)]


@pytest.fixture
def read(tmp_path):
    def read(files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        notes = []
        return read_samples(tmp_path, notes), notes

    return read


def test_a_folder_of_dumps(read):
    samples, notes = read(
        {
            f"{NAME}.csv": CSV,
            f"{NAME}.xml": XML,
            f"{NAME}.xml.gz": gzip.compress(XML.encode()),
            f"{NAME}.exec": b"\x01\xc0\xc0",
            "later_2026-01-01T00.00.00.xml.gz": gzip.compress(XML.encode()),
            ".DS_Store": b"\0",
            "summary.csv": "api,branch\nshop,0.5\n",
            "pom.xml": "<?xml version='1.0'?><project><report/></project>",
        }
    )
    assert [sample[1:] for sample in samples] == [
        ("xml", TIME - 5, *TOTALS),
        ("csv", TIME, *TOTALS),
        ("xml", TIME, *TOTALS),
    ]
    assert notes == []


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n"), id="semicolons"),
        pytest.param(CSV.replace(",", "\t").encode("utf-16"), id="Unicode text"),
        pytest.param(CSV.replace("Cart", "Caf\xe9").encode("cp1252"), id="Windows-1252"),
        pytest.param("sep=,\nCoverage\n\n" + CSV + ",,,,\n\n", id="titles and empty rows"),
        pytest.param(CSV.replace("1200", '"1,200"').replace(",40,", ", 40.0 ,"), id="numbers"),
        pytest.param(CSV.lower().replace("\n", ",\r"), id="lower case and an empty column"),
        pytest.param(CSV.replace(" v2", "\nv2"), id="a line break in a cell"),
        pytest.param(CSV.rstrip(), id="no last line break"),
        pytest.param(CSV + "Total,,,18,18,11,22,33,1240,18,18,55,66\n", id="a row of sums"),
        pytest.param(lzma.compress(CSV.encode()), id="xz"),
        pytest.param(XML.encode("utf-16"), id="XML in UTF-16"),
        pytest.param("\ufeff\n" + XML, id="XML after a mark and a blank line"),
        pytest.param(XML.replace('"', "'").replace("><", ">\r\n  <"), id="XML reformatted"),
        pytest.param(XML + f"<!-- </group>{LINES}</report> -->", id="XML with a comment"),
        pytest.param(report(f"<group>{PACKAGE}{LINES}</group>{COUNTERS}"), id="levels stay apart"),
        pytest.param(report(f"<group><group>{COUNTERS}</group></group>"), id="nested groups"),
    ],
)
def test_other_forms_give_the_same_totals(read, content):
    [sample], notes = read({NAME: content})
    assert (sample[3:], notes) == (TOTALS, [])


@pytest.mark.parametrize(
    ("content", "counts"),
    [
        (report(PACKAGE + LINES), (None, None, 2, 3, None, None)),
        (report(PACKAGE + f"<group>{PACKAGE}</group>"), (None, None, 4, 6, None, None)),
        (report(""), (None,) * 6),
        ("CLASS,LINE_COVERED,LINE_MISSED\nCart,2,1\n", (None, None, 2, 3, None, None)),
    ],
)
def test_missing_counters_are_unknown(read, content, counts):
    assert read({NAME: content})[0][0][3:] == counts


@pytest.mark.parametrize(
    ("suffix", "whole"),
    [("csv", CSV.encode()), ("xml", XML.encode()), ("xml.gz", gzip.compress(XML.encode()))],
)
def test_a_report_cut_at_any_byte_is_right_or_skipped(read, suffix, whole):
    last = f"jacoco_2026-01-01T00.00.10.{suffix}"
    for size in range(len(whole)):
        samples, notes = read({f"{NAME}.{suffix}": whole, last: whole[:size]})
        assert {sample[3:] for sample in samples} == {TOTALS}
        assert len(samples) + len(notes) == 2
        assert all(note.code == "damaged-coverage" and last in note.message for note in notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace(",9,9,", ",9,9,x", 1).replace("40", "x"), "in line 2 'x1' for BRANCH_MISSED"),
        (CSV.replace("LINE_MISSED", "LINES"), "only one of LINE_COVERED and LINE_MISSED"),
        (report(LINES.replace('"2"', '"-2"')), "covered='-2'"),
    ],
)
def test_damage_is_named(read, content, message):
    samples, [note] = read({NAME: content})
    assert samples == []
    assert message in note.message


def test_neither_dtd_nor_entity_is_loaded(read, tmp_path):
    (tmp_path / "report.dtd").write_text("not a DTD")
    (tmp_path / "more.txt").write_text(COUNTERS)
    subset = f'"report.dtd" [<!ENTITY more SYSTEM "{(tmp_path / "more.txt").as_uri()}">]'
    [sample], _ = read({NAME: report("&more;").replace('"report.dtd"', subset)})
    assert sample[3:] == (None,) * 6


def test_without_a_time_in_the_name_the_latest_dump_counts(read):
    sessions = "".join(f'<sessioninfo id="a" start="1" dump="{n}"/>' for n in (2000, 9500, 3000))
    samples, notes = read({"jacoco.xml": report(sessions + COUNTERS), "jacoco.csv": CSV})
    assert ([sample.taken_at for sample in samples], notes) == ([9.5, 9.5], [])


def test_without_any_time_the_files_own_counts(tmp_path):
    file, notes = tmp_path / "jacoco.xml", []
    file.write_text(XML)
    os.utime(file, (77, 77))
    assert read_samples(file, notes) == [("jacoco.xml", "xml", 77, *TOTALS)]
    assert [note.code for note in notes] == ["undated-coverage"]


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        ("2026-01-01T00.00.05.250", TIME + 0.25),
        ("2026-01-01T00:00:05Z", TIME),
        ("20260101-000005", TIME),
        ("2026-01-01T01.30.05+01.30", TIME),
        ("2025-12-31T19.00.05-0500", TIME),
        ("2026-13-01T00.00.05", None),
    ],
)
def test_times_in_names(stamp, expected):
    assert time_in_name(f"jacoco_{stamp}.csv") == expected


def test_a_path_that_holds_no_report_is_an_error(tmp_path):
    with pytest.raises(RestmeterError, match="cannot read coverage from"):
        read_samples(tmp_path / "jacoco.exec", [])
    (tmp_path / "jacoco.exec").write_bytes(b"\x01\xc0\xc0")
    with pytest.raises(RestmeterError, match="not a JaCoCo XML or CSV report"):
        read_samples(tmp_path / "jacoco.exec", [])


def test_real_dumps_agree_across_kinds_and_with_a_full_parse(corpus):
    pairs = 0
    for folder in corpus.glob("results/*/*/*/code-coverage"):
        notes = []
        samples = read_samples(folder, notes)
        assert notes == []
        tables = {sample.taken_at: sample for sample in samples if sample.kind == "csv"}
        reports = [sample for sample in samples if sample.kind == "xml"]
        for sample in reports:
            twin = tables[sample.taken_at]
            assert (sample[3:5], sample[7:]) == (twin[3:5], twin[7:])
            pairs += 1
        for sample in reports[-1:]:
            assert sample[3:] == jacoco_xml.totals(folder / sample.file).counts
    assert pairs > 100


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("aggregate-groups.xml", (1268, 2066, 7593, 9823, 2194, 2877)),
        ("no-sourcefilename.xml", (109, 116, 294, 323, 97, 102)),
        ("nested-groups.xml", (None,) * 6),
    ],
)
def test_public_samples(shared, name, counts):
    assert read_samples(shared / "samples/jacoco" / name, [])[0][3:] == counts
