"""What the formats have in common, and the ways of flow files, cassettes and Restats folders."""

import gzip
import json
import lzma
import tarfile
import zlib
from pathlib import Path

import brotli
import pytest
import zstandard
from builders import PETS, WORKED, Request, rows, write_log
from traffic_logs import cassette, flow, flow_file, flows, har

from restmeter import Study
from restmeter.errors import RestmeterError

WRITERS = {"har": lambda r: har(r).encode(), "vcr": lambda r: cassette(r).encode(), "mitm": flows}


def test_every_format_gives_the_same_metrics_in_any_order_and_packing():
    Path("logs").mkdir()
    Path("logs/spec.json").write_text(json.dumps(PETS))
    write_log("logs/restgym", WORKED)
    for name, write in WRITERS.items():
        for n, pack in enumerate([bytes, gzip.compress, lzma.compress, zstandard.compress]):
            Path(f"logs/{name}{n}").write_bytes(pack(write(WORKED[n:] + WORKED[:n])))
    found = [row | {"run": ""} for row in rows("metrics", "logs", "--spec", "logs/spec.json")]
    assert found == [found[0]] * 13
    assert (found[0]["operations_covered"], found[0]["unanswered"]) == (3, 1)


@pytest.mark.parametrize(("name", "closed"), [("har", True), ("vcr", False), ("mitm", False)])
def test_a_cut_log_gives_only_whole_entries(read, name, closed):
    requests = WORKED[1:4]
    whole = WRITERS[name](requests)
    expected, _ = read(whole)
    first = len(WRITERS[name](requests[:1]))
    if name == "mitm":  # a flow holds the clock's digits, so its length varies; it states it
        digits = whole.partition(b":")[0]
        first = len(digits) + int(digits) + 2
    silent = 0
    for size in range(first, len(whole), 37 if name == "mitm" else 3):
        found, notes = read(whole[:size])
        assert found == expected[: len(found)]
        assert found
        assert {note.code for note in notes} <= {"damaged-log"}
        silent += not notes
    assert silent <= (0 if closed else 3)  # a cut between two entries leaves no trace


def test_a_cut_compressed_log_is_an_error(read):
    with pytest.raises(RestmeterError, match="incomplete gzip"):
        read(gzip.compress(har().encode())[:-9])


def test_bodies_are_decoded_before_faults_are_grouped():
    text = "no such café".encode("latin-1")
    codings = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}
    codings |= {"zstd": zstandard.compress, "identity": bytes, "x-gzip": bytes}
    made = [flow(Request(n, "GET /pets", 500)) for n in range(len(codings))]
    for one, (coding, pack) in zip(made, codings.items(), strict=True):
        one.response.raw_content = pack(text)
        one.response.headers["Content-Encoding"] = coding
        one.response.headers["Content-Type"] = "text/plain; charset=ISO-8859-1"
    Path("flows").write_bytes(flow_file(made))
    found = rows("sql", "flows", "select fault_bucket, error from interactions order by seq")
    assert [row["fault_bucket"] for row in found] == [0] * 6
    assert [bool(row["error"]) for row in found] == [False] * 5 + [True]


def test_flows_that_failed_or_are_not_http(read):
    from mitmproxy.flow import Error
    from mitmproxy.test import tflow

    cut, refused = flow(WORKED[0]), flow(WORKED[2])
    cut.error, refused.error = Error("peer closed"), Error("Connect call failed")
    found, notes = read(flow_file([tflow.ttcpflow(), cut, tflow.tdnsflow(), refused]))
    assert ([row["outcome"] for row in found], notes) == (["cut", "refused"], [])


def test_a_flow_of_an_early_mitmproxy(read):
    from mitmproxy.io import tnetstring

    request = {b"method": b"GET", b"path": b"/a", b"host": b"api", b"port": 80, b"headers": []}
    response = {b"code": 500, b"body": b"boom", b"headers": [[b"A", b"b"]]}
    state = {b"version": [0, 14], b"type": b"http", b"request": request, b"response": response}
    [row], _ = read(tnetstring.dumps(state))
    assert (row["path"], row["status"], row["response_body"]) == (b"/a", 500, b"boom")


def test_cassette_bodies(read):
    text = cassette([Request(0, "GET /", 200, "Ã©"), Request(1, "GET /", 200, "x")])
    found, _ = read(text.replace('string: "x"', "base64_string: '/wA='"))
    assert [row["response_body"] for row in found] == ["é".encode(), b"\xff\0"]


def test_a_cassette_saved_another_way(read):
    head, _, items = cassette().partition("http_interactions:")
    indented = "http_interactions:" + items.replace("\n", "\r\n  ") + "\r\n" + head
    assert read(indented.encode("utf-16")) == read(cassette())
    assert read(head + "http_interactions:") == ([], [])


def test_one_bad_interaction_does_not_cost_the_others(read):
    found, [note] = read(cassette().replace("/pets/8'", "/pets/8'x"))
    assert len(found) == 4
    assert "4 interactions were read, 1 not" in note.message
    assert "line 41" in note.message


def test_restats_pairs_by_number(read):
    chunked = b"HTTP/1.1 500 \r\nTransfer-Encoding: chunked\r\n\r\n2\r\nbo\r\n2\r\nom\r\n0\r\n\r\n"
    found, [note] = read(
        {
            "10-request.txt": b"POST http://api/pets HTTP/1.1\nA: b\n\n{\n\n}",
            "10-response.txt": b"HTTP/1.1 100 Continue\r\n\r\n" + chunked,
            "2-request.txt": b"GET /a b HTTP/1.1\r\nHost: api\r\n",
            "3-response.txt": b"HTTP/1.1 200 OK\r\n\r\n",
        }
    )
    columns = ("path", "started_at", "request_body", "status", "response_body")
    assert [tuple(row[column] for column in columns) for row in found] == [
        (b"/a b", None, b"", None, None),
        (b"/pets", None, b"{\n\n}", 500, b"boom"),
    ]
    assert "3-response.txt has no request" in note.message


@pytest.mark.slow
def test_one_real_run_saved_five_ways(shared, corpus):
    with tarfile.open(shared / "corpus/formats.tar.xz") as archive:
        archive.extractall("logs", filter="data")
    (log,) = Path("logs").rglob("results.db")
    log.rename(log.with_name("restgym.db"))
    with Study("logs", spec=corpus / "apis/wiremock/specifications/wiremock-openapi.json") as study:
        counts = study.metrics().select("run", "requests", "responses_2xx", "responses_5xx")
        labels = study.sql(
            "select run, list((operation, status, fault_bucket, response_text) order by seq) "
            "from interactions where status >= 500 or status < 300 group by run"
        )
    assert sorted(counts.rows()) == [
        ("flows.mitm", 3775, 1146, 60),
        ("mitmproxy.har", 3775, 1146, 60),
        ("restgym.db", 3700, 1146, 51),
        ("schemathesis-vcr.yaml", 3773, 1146, 60),
        ("schemathesis.har", 3773, 1146, 60),
    ]
    same = [found for run, found in labels.rows() if run != "restgym.db"]
    assert same == [same[0]] * 4
