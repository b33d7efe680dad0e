import re

import pyarrow as pa
import pytest
from rich.cells import cell_len

from restmeter.output import Layout, write_rows
from restmeter.output.layouts import METRICS
from restmeter.output.text import wrap


@pytest.fixture
def table(capsys):
    def table(columns, layout=None):
        write_rows(pa.table(columns), None, None, layout)
        lines = capsys.readouterr().out.splitlines()
        assert max(map(cell_len, lines)) <= 100
        return lines

    return table


def metrics(**changes):
    numbers = [name for block in METRICS.blocks for name in block.columns]
    names = {"api": ["pets"] * 2, "tool": ["a", "b"], "run": ["run-20261225-033828"] * 2}
    usual = {"definitions": ["default"] * 2, "budget_s": [3600.0] * 2}
    unknown = {name: pa.nulls(2, pa.float64()) for name in (*METRICS.percent, "budget_requests")}
    return names | {n: [1234567, 7654321] for n in numbers} | usual | unknown | changes


def test_alignment_and_unknown_values(table):
    assert table({"name": ["日本", "[bold]a"], "n": [1000, None], "x": [0.5, 1.25]}) == [
        "name        n     x",
        "-------  ----  ----",
        "日本     1000  0.50",
        "[bold]a     -  1.25",
    ]


@pytest.mark.parametrize(
    ("values", "percent", "cells"),
    [
        pytest.param([1 / 3, 2e-7], (), ["0.3333", "2e-07"], id="small is not zero"),
        pytest.param([86400.123, 0.04], (), ["86400.1", "0.04"], id="small beside large"),
        pytest.param([0.0, 0.3412, 1.0], ["x"], ["0.0%", "34.1%", "100.0%"], id="percent"),
        pytest.param([0.0001, 0.9999], ["x"], ["<0.1%", ">99.9%"], id="nearly none or all"),
    ],
)
def test_rounding(table, values, percent, cells):
    assert [line.strip() for line in table({"x": values}, Layout(percent=percent))[2:]] == cells


def test_text_wraps_and_names_do_not(table):
    run = "a run with spaces and a long name " * 2 + "!"
    lines = table({"run": [run], "message": ["word " * 40 + "語" * 60]})
    assert lines[2].startswith(run)
    assert ("".join(lines).count("word"), "".join(lines).count("語")) == (40, 60)


def test_huge_text_says_how_much_is_missing(table):
    assert "(4000 more; see --format json)" in " ".join(table({"body": ["x" * 5000]}))


def test_wide_rows_become_records(table):
    lines = table({f"column{n}": [10**12 + n, n] for n in range(20)})
    assert lines[20:23] == ["column19  1000000000019", "-- row 2 ".ljust(40, "-"), "column0   0"]


def test_hidden_columns_stay_in_other_formats(table, capsys):
    columns, layout = {"a": [1], "b": [2]}, Layout(headings={"a": "A"}, hidden=["b"])
    assert table(columns, layout) == ["A", "-", "1"]
    write_rows(pa.table(columns), "csv", None, layout)
    assert capsys.readouterr().out == "a,b\n1,2\n"


@pytest.mark.parametrize("tool", ["fuzzer", "schemathesis-stateful", "t" * 50, "t" * 75])
def test_metrics_keep_every_name_and_number(table, tool):
    text = "\n".join(table(metrics(api=["project-tracking-system"] * 2, tool=[tool] * 2), METRICS))
    assert text.count("1234567") == text.count("7654321") == 19
    assert {tool, "project-tracking-system", "run-20261225-033828"} <= set(text.split())
    assert "Code coverage: no data" in text
    assert text.endswith("Definitions: default. Time budget: 3600 s.")


def test_metrics_show_budgets_that_differ_and_columns_that_are_new(table):
    text = "\n".join(table(metrics(run=["1", "2"], budget_s=[60.0, 90.0], novel=[41, 42]), METRICS))
    assert re.search(r"seconds\n.*\n.* 60\n.* 90\n\nOther\n.*novel\n.*\n.* 41\n.* 42\n", text)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("POST /a.Shop/GetItem", ["POST", "/a.Shop", "/GetItem"]),
        ("/abcdefghijkl", ["/abcdefghi", "jkl"]),
    ],
)
def test_a_long_path_is_broken_before_a_slash(text, lines):
    assert wrap(text, 10) == lines
