"""The LaTeX files of `report --figures`: what they say, and that they fit a page."""

import re
import subprocess

import needs
import pyarrow as pa
import pytest
from builders import Request, restmeter, write_run
from rival_tools import write_rivals

from restmeter import Study
from restmeter.output.latex_table import PaperColumn, table_text
from restmeter.report import paper, report_sections
from restmeter.report.fault_table import fault_columns
from restmeter.report.method import method_paragraphs
from restmeter.report.paper_columns import paper_columns
from restmeter.report.parts import Charts, Section, Table
from restmeter.report.report_data import ReportData

TEX = r"[*\input{none} $^^M%#&_~ \write18{x} -- '' !` <|>" + '"'
FOREIGN = "模糊测试 Тест 🙂 café ï ß \x00\x1b\u202e"
ASCII = "".join(map(chr, range(32, 127)))


def compiled(folder, name):
    """The PDF's log, once pdflatex has found nothing that is too wide, too high or missing."""
    command = [needs.program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", name]
    for _ in range(2):  # a longtable settles its widths in the second
        done = subprocess.run(command, cwd=folder, capture_output=True)
        log = (folder / name).with_suffix(".log").read_text("latin-1")
        assert done.returncode == 0, log[-2000:]
    assert re.findall(r"(?:Overfull|Missing character|Float too large).*\n.*", log) == []
    return log


def compile_each_in_a_paper(folder, options="10pt", only_short=False):
    """Input each file with no package but what its first line names, a `tabular` in a float."""
    body, kind = [], "table*" if only_short else "table"
    for file in sorted(set(folder.glob("*.tex")) - {folder / "all.tex", folder / "own.tex"}):
        shown, is_long = rf"\input{{./{file.name}}}", "longtable" in file.read_text()[:50]
        if not (is_long or file.stem == "method"):
            body.append(rf"\begin{{{kind}}}\centering\caption{{A}}{shown}\end{{{kind}}}\clearpage")
        elif not (only_short and is_long):
            body.append(shown)
    start = rf"\documentclass[{options}]{{article}}" + r"\usepackage{longtable}" * (not only_short)
    document = [start, r"\begin{document}", *body, r"\end{document}"]
    (folder / "own.tex").write_text("\n\n".join(document))
    compiled(folder, "own.tex")


def shown(**columns):
    return {c.heading: c.cells for c in paper_columns(Table("", pa.table(columns)))}


def test_each_column_has_plain_words_and_one_precision():
    assert shown(
        metric=["operations_covered", "branch_coverage", "operations_covered"],
        median_a=[11.0, 0.57291, 0.0],
        median_b=[1234.5, 0.57312, None],
        a12=[0.5, 1.0, 1 / 3],
        p_adjusted=[1.0, 0.00001, 0.04321],
        significant=[False, True, True],
    ) == {
        "Metric": ["Operations covered", "Operations covered", "Branch coverage (%)"],
        "Median A": ["11.00", "0.00", "57.29"],
        "Median B": ["1,234.50", "\N{EN DASH}", "57.31"],
        "A12": ["0.50", "0.33", "1.00"],
        "p (Holm)": ["1.000", "0.043", "<0.001"],
        "Significant": ["no", "yes", "yes"],
    }


def test_a_share_reads_as_none_or_all_only_if_it_is():
    cells = shown(line_coverage=[0.0, 0.0001, 0.5, 0.9999, 1.0])
    assert cells == {"Line coverage (%)": ["0.0", "<0.1", "50.0", ">99.9", "100.0"]}


def test_the_table_of_faults_counts_the_sound_runs_that_found_each_cause(tmp_path):
    results = write_rivals(tmp_path)
    write_run(tmp_path, [Request(n, "GET /pets", 200) for n in range(9)], name="pets/noisy/2")
    dead = [Request(0, "GET /pets", 502, "gone"), *(Request(n, "GET /", None) for n in range(1, 9))]
    write_run(tmp_path, dead, name="pets/deep/dead")
    with Study(results) as study:
        _, causes, deep, noisy = fault_columns(ReportData(study._session))
    assert (deep.heading, noisy.heading) == ("deep", "noisy")
    found = zip(causes.cells, deep.cells, noisy.cells, strict=True)
    assert {text.split()[0]: (text.endswith("(estimate)"), *n) for text, *n in found} == {
        "KeyError": (False, "1/1", "1/2"),
        "IndexError": (False, "1/1", "0/2"),
        "ValueError": (False, "1/1", "0/2"),
        "closed": (True, "0/1", "1/2"),
        "Distinct": (False, "3", "2"),
    }


def test_a_wide_table_is_split_and_each_part_names_its_rows():
    numbers = [PaperColumn(f"N{n}", [f"{n}0,000,000"], "number") for n in range(1, 10)]
    text = table_text("Wide", [PaperColumn("Tool", ["mine"], "name"), *numbers])
    rows = [line.split(" \\")[0].split(" & ") for line in text.splitlines() if "mine" in line]
    assert [len(row) for row in rows] == [7, 4]
    assert [cell for row in rows for cell in row[1:]] == [n.cells[0] for n in numbers]


@pytest.mark.slow
def test_the_whole_document_compiles(tmp_path):
    folder = tmp_path / "paper"
    restmeter("report", write_rivals(tmp_path), "-o", tmp_path / "r.html", "--figures", folder)
    log = compiled(folder, "all.tex").replace("\n", "")
    files = [*folder.glob("*.tex"), *folder.glob("pets-*.pdf")]
    assert {"faults-by-tool.tex", "method.tex"} < {file.name for file in files}
    assert [file.name for file in files if file.name not in log] == []


@pytest.mark.slow
def test_many_tools_with_long_and_foreign_names_fit(tmp_path):
    tools = [*(f"fuzzer-number-{n}" for n in range(6)), "W" * 120, "模糊测试" * 9, "Тест 🙂 é", TEX]
    path = "/" + "aVeryLongSegment" * 12
    spec = {"openapi": "3.0.3", "paths": {"/pets": {"get": {}}, path: {"get": {}}}}
    for api in ("pets", "宠物 $_" + "m" * 70):
        for n, tool in enumerate(tools):
            requests = [Request(at, "GET /pets", 200) for at in range(n + 3)]
            requests += [Request(20, "GET /pets", 500, text) for text in (TEX, FOREIGN * (n + 1))]
            requests += [Request(21, f"GET {path}", 400, ASCII * 9)]
            write_run(tmp_path, requests, {-1: 1, 9: n}, name=f"{api}/{tool}/1", spec=spec)
    (folder := tmp_path / "paper").mkdir()
    with Study(tmp_path / "results") as study:
        data = ReportData(study._session)
        sections = [  # drawing the figures would take most of the time
            Section(s.title, [part for part in s.parts if not isinstance(part, Charts)], s.is_api)
            for s in report_sections(data, (), None)
        ]
        paper.write_paper_files(folder, data, sections, method_paragraphs(data, None))
    compiled(folder, "all.tex")
    compile_each_in_a_paper(folder, "twocolumn", only_short=True)


@pytest.mark.slow
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_any_text_fits_in_any_place(tmp_path, size):
    texts = [c * 90 for c in ASCII + "éßŒ—…→中🙂\n"] + [TEX, FOREIGN, "ab " * 2000, "AVAo" * 99]
    for n, count in enumerate((1, 4, 9, len(texts))):
        cells = texts[-count:]
        roles = ("group", "name", "text", "name", "name", "remark")
        columns = [PaperColumn(FOREIGN, cells, role) for role in roles]
        columns += [PaperColumn(text[:90], ["1,234.5"] * count, "number") for text in cells[-2:]]
        (tmp_path / f"table-{n}.tex").write_text(table_text(TEX + "\n" + FOREIGN, columns))
    headings = [PaperColumn(text[:30], ["1"], "number") for text in texts]
    (tmp_path / "headings.tex").write_text(
        table_text("", [PaperColumn("", ["a"], "name"), *headings])
    )
    compile_each_in_a_paper(tmp_path, size)


@pytest.mark.slow
def test_the_latex_format_of_other_commands_compiles(tmp_path):
    texts = [f"'{text}'" for text in (TEX.replace("'", "''"), FOREIGN[:-4])]
    query = f'select unnest([{", ".join(texts)}, chr(0), chr(10)]) as "名_$"'
    result = restmeter("sql", write_run(tmp_path), query, "-o", tmp_path / "rows.tex")
    assert result.exit_code == 0, result.stderr
    document = r"\documentclass{article}\begin{document}\noindent\input{./rows}\end{document}"
    (tmp_path / "own.tex").write_text(document)
    compiled(tmp_path, "own.tex")
