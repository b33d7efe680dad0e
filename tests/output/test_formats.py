import csv
import io
import json
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from restmeter.output import printable, write_rows


@pytest.fixture
def render(capsys):
    def render(rows, fmt):
        write_rows(rows, fmt, None)
        return capsys.readouterr().out

    return render


@pytest.fixture(scope="module")
def select():
    with duckdb.connect() as connection:
        yield lambda columns: connection.sql(f"select {columns}").to_arrow_table()


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("'nan'::double", None),
        ("['-inf'::double, 1]", [None, 1]),
        ("0.1::double + 0.2::double", Decimal("0.30000000000000004")),
        ("0.1::float", Decimal("0.1")),
        ("12345678901234567890.123456789", Decimal("12345678901234567890.123456789")),
        ("sum(9007199254740993)", 9007199254740993),
        ("timestamptz '2026-01-02 03:04:05.25+02'", "2026-01-02T01:04:05.250000Z"),
        ("timestamp_ns '1969-12-31 23:59:59.000000001'", "1969-12-31T23:59:59.000000001Z"),
        ("'infinity'::timestamp", "infinity"),
        ("interval 1 day + interval 90 second", "P1DT90S"),
        ("'caf\\xC3\\xA9\\xFF'::blob", "café\\xff"),
        ("{'on': [date '2026-01-02', null], 'ok': true}", {"on": ["2026-01-02", None], "ok": True}),
        ("map {date '2026-01-02': 'a'::blob}", {"2026-01-02": "a"}),
        ("[timestamp '2026-01-02']::timestamp[1]", ["2026-01-02T00:00:00Z"]),
        ("'b'::enum('a', 'b')", "b"),
        ("union_value(number := 2)", 2),
        ("null::int[]", None),
    ],
)
def test_json_values(render, select, expression, value):
    printed = render(select(f"{expression} as x"), "json")
    assert json.loads(printed, parse_float=Decimal) == [{"x": value}]


def test_json_keeps_columns_that_share_a_name(render):
    rows = pa.table([[1], [2], [3]], names=["a", "a", "a_1"])
    assert json.loads(render(rows, "json")) == [{"a": 1, "a_2": 2, "a_1": 3}]


def test_no_rows(render):
    rows = pa.table({"a": pa.array([], pa.int64())})
    assert json.loads(render(rows, "json")) == []
    assert render(rows, "csv") == "a\n"
    assert render(rows, "table") == "No rows. Columns: a\n"


def test_csv_keeps_precision_and_tells_null_from_empty(render):
    rows = pa.table({"x": [-1 / 3, None], "text": ["", None]})
    assert render(rows, "csv") == 'x,text\n-0.3333333333333333,""\n,\n'


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, "'" + text) for text in ("=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t1")),
        *((text, text) for text in ("-1", 'a,"b"\r\nc', "a=b")),
        ("\x1b[2J\r", r"\x1b[2J\r"),
    ],
)
def test_csv_text_is_no_formula(render, text, cell):
    printed = render(pa.table({text: [text]}), "csv")
    assert list(csv.reader(io.StringIO(printed, newline=""))) == [[cell], [cell]]


@pytest.mark.parametrize(
    "text",
    ["<b>a</b>", "![a](b)", "a | b", "a \\| b", "`a` *b* _c_ __d__ ~~e~~", "&amp;", "a_b", "\\"],
)
def test_markdown_renders_as_the_same_text(render, text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(render(pa.table({"x": [text]}), "markdown"))
    cell = [token for token in tokens if token.type == "inline"][1]
    assert [(child.type, child.content) for child in cell.children] == [("text", text)]


def test_latex(render):
    printed = render(pa.table({"a_b": ["[\\input{x}] 5% --&"], "n": [2]}), "latex")
    assert printed.splitlines() == [
        r"\begin{tabular}{lr}",
        r"\hline",
        r"a\_b & n \\",
        r"\hline",
        r"{[}\textbackslash{}input\{x\}{]} 5\% -{}-\& & 2 \\",
        r"\hline",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize("fmt", ["table", "csv", "json", "markdown", "latex"])
def test_nothing_steers_the_terminal(render, fmt):
    hostile = "\x1b]0;title\x07\x9b2J\u202e\u2066\x00\r"
    rows = pa.table({hostile: [hostile], "blob": [hostile.encode()], "list": [[hostile]]})
    assert render(rows, fmt).replace("\n", "").isprintable()


def test_printable_keeps_ordinary_text():
    assert printable("caffè\t日本\n\x1b\udcff") == "caffè\t日本\n\\x1b\\udcff"


@given(st.text())
def test_printable_is_idempotent(text):
    assert printable(printable(text)) == printable(text)
