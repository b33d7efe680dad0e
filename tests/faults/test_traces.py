"""One reader finds the root exception and the application's frame, however a trace is written."""

import html
import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from trace_samples import DOTNET, GO, JAVA, NODE, PYTHON

from restmeter.faults.application import Application
from restmeter.faults.traces import find_records, render, trace_in_body

OUTER = "shop.ApiException: no\n\tat shop.Api.get(Api.java:5)\n"
PYTHON_OUTER = (
    'Traceback (most recent call last):\n  File "/app/api.py", line 5, in get\n'
    "    raise ApiError from error\nshop.ApiError: no\n"
)
DURING = "\nDuring handling of the above exception, another exception occurred:\n\n"
JAVA_FRAME = {"className": "shop.Orders", "methodName": "total", "fileName": "Orders.java"}
JAVA_FRAME |= {"lineNumber": 41}
RECOVERY = "runtime/debug.Stack()\n\t/go/src/runtime/debug/stack.go:24 +0x5e\nmain.rec.func1()\n"
RECOVERY += "\t/app/main.go:9 +0x3a\n"


def roots(log):
    return [root_of(record.trace) for record in find_records("\n" + log.replace("\r\n", "\n"))]


def root_of(trace):
    frame = Application().innermost_frame(trace)
    return trace.root.kind.rpartition(".")[2], frame and frame.line


def test_each_trace_of_a_server_log_is_found():
    noise = "10:00:01 WARN TimeoutException: retrying\n10:00:02 ERROR request failed\n"
    assert roots(noise + noise.join([JAVA, PYTHON, NODE, GO, DOTNET]) + noise) == [
        ("IllegalStateException", 41),
        ("KeyError", 41),
        ("TypeError", 41),
        ("panic", 41),
        ("InvalidOperationException", 41),
    ]


@pytest.mark.parametrize("sample", [JAVA, PYTHON, NODE, GO, DOTNET])
def test_traces_with_nothing_between_them_stay_apart(sample):
    assert roots(sample * 3) == roots(sample) * 3


TEXTS = {
    "caused by": (f"{OUTER}Caused by: {JAVA}\t... 3 more\n", "IllegalStateException", 41),
    "wrapped by": (f"{JAVA}Wrapped by: {OUTER}", "IllegalStateException", 41),
    "a root without own frames": (
        f"{OUTER}Caused by: org.h2.DbError: a\nb [1-2]\n\tat org.h2.Db.run(Db.java:1)\n",
        "DbError",
        5,
    ),
    "a root without frames": (
        f"{OUTER}Caused by: a.BException: c\n\t... 1 more\n",
        "BException",
        5,
    ),
    "nested in the message": (
        OUTER.replace("no", "no; nested exception is a.BException: c"),
        "BException",
        5,
    ),
    "suppressed is no cause": (
        f"{OUTER}\tSuppressed: a.BException\n\t\tat a.B.c(B.java:7)\n\tCaused by: a.CException\n"
        f"\t\tat a.C.d(C.java:8)\nCaused by: {JAVA}",
        "IllegalStateException",
        41,
    ),
    "a message of many lines": (
        JAVA.replace("lines\n", "lines\n at [Source: x]\nList of violations:[\n]\n"),
        "IllegalStateException",
        41,
    ),
    "a message that looks like a trace": (
        JAVA.replace("lines\n", "lines\nError: no row\ncom.x.BException: c\n  at word(x)\n"),
        "IllegalStateException",
        41,
    ),
    "a line of another thread": (
        JAVA.replace("\tat shop", "10:00:01 INFO tick\n\tat shop"),
        "IllegalStateException",
        41,
    ),
    "a generated proxy": (
        "a.BException\n\tat shop.Api$$SpringCGLIB$$0.get(<generated>)\n",
        "BException",
        None,
    ),
    "thrown without frames": (
        "10:00:01 ERROR failed\njava.lang.NullPointerException: null\n10:00:02 INFO up\n",
        "NullPointerException",
        None,
    ),
    "python chain": (PYTHON + DURING + PYTHON_OUTER, "KeyError", 41),
    "python message before a chain": (
        f"{PYTHON}DETAIL: x\n\n{DURING}{PYTHON_OUTER}",
        "KeyError",
        41,
    ),
    "python group": (
        "  + Exception Group Traceback (most recent call last):\n"
        '  |   File "/app/api.py", line 5, in get\n  | ExceptionGroup: two (2 sub-exceptions)\n'
        f"  +-+---------------- 1 ----------------\n{textwrap.indent(PYTHON, '    | ')}"
        f"    +---------------- 2 ----------------\n{textwrap.indent(PYTHON_OUTER, '    | ')}"
        "    +------------------------------------\n",
        "KeyError",
        41,
    ),
    "python control flow": (
        PYTHON_OUTER.replace("shop.ApiError: no", "anyio.WouldBlock") + DURING + PYTHON,
        "KeyError",
        41,
    ),
    "source that looks like java": (
        PYTHON.replace("return total(order)", "a.b(c.id)"),
        "KeyError",
        41,
    ),
    "a frame in a python message": (
        f'{PYTHON}  more\n\n  File "/app/api.py", line 5, in get\n    GET /\n',
        "KeyError",
        41,
    ),
    "an access line in a traceback": (
        PYTHON.replace("KeyError: '", "INFO:     127.0.0.1 - GET /\nKeyError: '"),
        "KeyError",
        41,
    ),
    "mozlog": (
        PYTHON.replace("Traceback (most recent call last)", "Uncaught exception").replace(
            "KeyError: 'total'", "<class 'KeyError'>\nKeyError('total')"
        ),
        "KeyError",
        41,
    ),
    "rich": (
        "  ╭── Traceback (most recent call last) ──╮\n  │ /app/ord │\n  │ ers.py:41 in │\n"
        "  │ total │\n  │   │\n  │ ❱ 41 │ row[key] │\n  ╰────╯\n  KeyError: 'total'\n",
        "KeyError",
        41,
    ),
    "node cause": (
        "Error: no\n    at get (/app/api.js:5:1) {\n  code: 1,\n  [cause]: "
        + textwrap.indent(NODE, "  ").lstrip()
        + "}\n",
        "TypeError",
        41,
    ),
    "go recovery": (GO.replace("[running]:\n", f"[running]:\n{RECOVERY}"), "panic", 41),
    "other goroutines": (
        f"{GO}\ngoroutine 1 [IO wait]:\nmain.main()\n\t/app/main.go:3 +0x1\n",
        "panic",
        41,
    ),
    "gin": (
        "2026/01/02 03:04:05 [Recovery] panic recovered:\nboom\n"
        "/usr/local/go/src/runtime/panic.go:236 (0x44ef76)\n\tpanicmem: panic(e)\n"
        "/app/orders.go:41 (0xb0bb65)\n\ttotal: return a[n]\n",
        "panic",
        41,
    ),
    ".net inner": (
        "Shop.ApiException: no\n ---> "
        + DOTNET
        + "   --- End of inner exception stack trace ---\n"
        + "   at Shop.Api.Get() in /app/Api.cs:line 5\n",
        "InvalidOperationException",
        41,
    ),
}


@pytest.mark.parametrize("case", TEXTS)
def test_a_chain_is_followed_to_its_root(case):
    text, *expected = TEXTS[case]
    assert roots(text) == [tuple(expected)]


@pytest.mark.parametrize(
    "case", [case for case in TEXTS if case not in ("rich", "thrown without frames")]
)
def test_a_trace_reads_the_same_in_a_log_and_in_any_body(case):
    text, *expected = TEXTS[case]
    as_json = json.dumps({"level": "error", "err": {"stack": text}})
    bodies = [text, as_json, f"<html><body><pre>{html.escape(text)}</pre></body></html>"]
    assert {root_of(trace_in_body(body)) for body in bodies} == {tuple(expected)}
    assert roots(as_json) == roots(f"level=ERROR stack={json.dumps(text)}") == [tuple(expected)]


@pytest.mark.parametrize(
    ("document", "kind"),
    [
        ({"stackTrace": [JAVA_FRAME], "message": None}, ""),
        (
            {"stackTrace": [JAVA_FRAME | {"lineNumber": 5}], "cause": {"stackTrace": [JAVA_FRAME]}},
            "",
        ),
        ({"throwable": {"className": "a.BException", "stepArray": [JAVA_FRAME]}}, "BException"),
        (
            {
                "exception": [
                    {
                        "exc_type": "KeyError",
                        "frames": [
                            {"filename": "/app/api.py", "lineno": 5, "name": "get"},
                            {"filename": "/app/orders.py", "lineno": 41, "name": "total"},
                        ],
                    }
                ]
            },
            "KeyError",
        ),
        (
            {"ClassName": "Shop.NoStock", "StackTraceString": DOTNET.partition("\n")[2]},
            "NoStock",
        ),
        ({"traceback": PYTHON.splitlines(keepends=True)}, "KeyError"),
    ],
)
def test_a_serialised_exception_is_read(document, kind):
    assert root_of(trace_in_body(json.dumps(document))) == (kind, 41)
    assert roots(json.dumps(document)) == roots(json.dumps(document, indent=2)) == [(kind, 41)]


def test_json_that_is_cut_gives_the_frames_before_the_cut():
    text = json.dumps({"stackTrace": [JAVA_FRAME] * 3, "message": "no"})
    assert {root_of(trace_in_body(text[:end])) for end in range(120, len(text))} == {("", 41)}


def test_tomcats_page_leads_to_the_root_cause():
    outer, root = (text.replace("\tat ", "\t") for text in (OUTER, JAVA))
    page = f"<p><b>exception</b></p><pre>{outer}</pre><p><b>root cause</b></p><pre>{root}</pre>"
    assert root_of(trace_in_body(page)) == ("IllegalStateException", 41)


def test_a_spans_exception_event_is_read_with_its_request():
    def attributes(**values):
        return [{"key": key, "value": {"stringValue": text}} for key, text in values.items()]

    event = {"timeUnixNano": "1", "attributes": attributes(**{"exception.stacktrace": JAVA})}
    span = {"traceId": "ab", "attributes": attributes(url="/orders/1"), "events": [event] * 2}
    line = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    assert roots(line) == [("IllegalStateException", 41)] * 2
    assert "url=/orders/1" in next(find_records("\n" + line)).header


@pytest.mark.parametrize("case", ["caused by", "python chain"])
def test_a_rendered_trace_is_read_back_the_same(case):
    trace = trace_in_body(TEXTS[case][0])
    assert trace_in_body(render(trace)) == trace


LINES = [line for text, *_ in TEXTS.values() for line in text.splitlines()]


@given(st.lists(st.sampled_from([*LINES, "{", "}", '"stack": [', "", "\t", "<pre>"]), max_size=25))
def test_any_jumble_of_lines_is_read_without_an_error(lines):
    text = "\n".join(lines)
    records = list(find_records("\n" + text))
    assert all(r.trace.links and 0 < r.start <= r.end <= len(text) + 1 for r in records)
    assert (trace := trace_in_body(text)) is None or render(trace)


@pytest.mark.parametrize("piece", [" ", "\n", "a", '\\"', "a.", "(", ":1", "\t", "<h2>a"])
@pytest.mark.parametrize("case", ["caused by", "python chain", ".net inner", "gin", "node cause"])
def test_a_huge_repetitive_part_at_any_line_is_read(case, piece):
    lines = TEXTS[case][0].split("\n")
    for at in range(len(lines)):
        text = "\n".join([*lines[:at], piece * 50_000 + "x", *lines[at:]])
        assert len(roots(text)) + len(roots(json.dumps(text))) < 9


def test_frames_that_were_parted_from_their_exception_are_no_trace():
    between = "10:00:01 INFO Request received:\nAccept: [*/*]\n\nMatched\n"
    assert roots(JAVA.replace("\n", "\n" + between, 1)) in ([], [("IllegalStateException", 41)])


@pytest.mark.parametrize("margin", ["    ", "\t", " "])
def test_a_traceback_with_a_margin_is_read_as_one_without(margin):
    chain = textwrap.indent(PYTHON + DURING + PYTHON_OUTER, margin)
    alone = textwrap.indent(PYTHON_OUTER, margin)
    entry = "[E 2026-01-31 09:30:00.000 ServerApp] Uncaught exception\n"
    assert roots(entry + chain + entry + alone + alone) == [
        ("KeyError", 41),
        *[("ApiError", 5)] * 2,
    ]


def test_json_of_any_depth_is_read():
    assert (
        trace_in_body('{"line":1,"a":' + '[{"frames":1,"a":' * 400 + "1" + "}]" * 400 + "}") is None
    )


def test_the_shared_tracebacks(shared):
    folder = shared / "cases/faults/tracebacks"
    assert roots((folder / "dotted-argument.txt").read_text()) == [("ValueError", 7)]
    assert roots((folder / "frames-in-message.txt").read_text()) == [
        ("ResponseValidationError", None)
    ]
