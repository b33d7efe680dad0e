from trace_samples import DOTNET, GO, JAVA, NODE, PYTHON

from restmeter.faults.traces import find_traces


def test_each_trace_of_a_server_log_is_found():
    noise = "10:00:01 WARN TimeoutException: retrying\n10:00:02 ERROR request failed\n"
    log = noise + noise.join([JAVA, PYTHON, NODE, GO, DOTNET]) + noise
    traces = list(find_traces(log.splitlines(keepends=True)))
    assert [(t.thrown.kind, len(t.frames), t.own_frame.line) for t in traces] == [
        ("java.lang.IllegalStateException", 4, 41),
        ("KeyError", 3, 41),
        ("TypeError", 4, 41),
        ("panic", 3, 41),
        ("System.InvalidOperationException", 3, 41),
    ]


def test_the_root_cause_gives_the_frame():
    log = f"shop.ApiException: no\n\tat shop.Api.get(Api.java:5)\nCaused by: {JAVA}\t... 3 more\n"
    (trace,) = find_traces(log.splitlines())
    assert (trace.thrown, trace.own_frame.file) == (("shop.ApiException", "no"), "Orders.java")
