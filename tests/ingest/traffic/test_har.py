import gzip
import json
import random
import tracemalloc
from base64 import b64encode

import pytest
from builders import T0, rows
from pytest import param  # noqa: PT013
from traffic_logs import archive, entry, har

from restmeter.errors import RestmeterError
from restmeter.ingest.traffic import har_files, json_stream, ordering, registry
from restmeter.ingest.traffic.exchange import raw_headers
from restmeter.ingest.traffic.har_fields import read_headers
from restmeter.ingest.traffic.log import Log

GZIP = [{"name": "Content-Encoding", "value": "gzip"}]
PACKED = gzip.compress(b"hello")
PARAMS = [{"name": "a b", "value": "é&"}, {"name": "c"}]
PARTS = b'--x\r\nContent-Disposition: form-data; name="c"\r\n\r\n\r\n--x--\r\n'


def coded(data):
    return {"text": b64encode(data).decode(), "encoding": "base64"}


def answer(content, **more):
    return {"response": {"content": content, **more}}


def post(data, **more):
    return {"request": {"postData": data, **more}}


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        param(answer(coded(b"\xff\0")), {"response_body": b"\xff\0"}, id="base64"),
        param(
            post({"mimeType": "text/csv", "text": "a"}, headers=[]),
            {"request_headers": b"Content-Type: text/csv\r\n"},
            id="a type without its header",
        ),
        param({"status": 0}, {"status": None, "outcome": "dropped"}, id="status 0"),
        param({"status": -1}, {"status": None, "responded_at": None}, id="status -1"),
        param(
            {"status": 0, "response": {"_error": "net::ERR_CONNECTION_REFUSED"}},
            {"outcome": "refused", "error": "net::ERR_CONNECTION_REFUSED"},
        ),
        param({"response": {"_error": "net::ERR_ABORTED"}}, {"status": 200, "outcome": "cut"}),
        param(answer({"size": 9}), {"response_body": None, "response_size": 9}, id="no text"),
        param(post({"params": PARAMS}), {"request_body": b"a+b=%C3%A9%26&c="}, id="params"),
        param(
            post({"params": PARAMS[1:], "mimeType": "multipart/form-data; boundary=x"}),
            {"request_body": PARTS},
        ),
        param(post({"mimeType": "a/b"}), {"request_body": None}, id="only mimeType"),
        param(post({"text": "e30="}, bodySize=2), {"request_body": b"{}"}, id="unmarked base64"),
        param(post({"text": "e30="}, bodySize=4), {"request_body": b"e30="}, id="base64 as sent"),
        param(answer({"text": "\udcff\0"}), {"response_body": b"\xff\0"}, id="escaped bytes"),
        param(answer({"text": "Ã©", "size": 2}), {"response_body": "é".encode()}, id="Latin-1"),
        param(answer({"text": "Ã©", "size": 4}), {"response_body": "Ã©".encode()}, id="as sent"),
        param({"startedDateTime": "2027-01-15T10:00:00+02:00"}, {"started_at": T0}, id="zone"),
        param({"timings": {"dns": -1, "send": 100, "wait": 400}}, {"responded_at": T0 + 0.5}),
        param({"url": "https://u:p@api?a=/b#c"}, {"path": b"/?a=/b"}, id="URL without a path"),
        param({"url": "http://api//a/../[%zz"}, {"path": b"//a/../[%zz"}, id="URL as sent"),
        param(
            {"request": {"headers": [{"name": n, "value": "a"} for n in (":path", ":authority")]}},
            {"request_headers": b"host: a\r\n"},
        ),
        param(answer({"text": "hello"}, headers=GZIP), {"response_body": b"hello", "error": None}),
        param(answer(coded(PACKED), headers=GZIP), {"response_body": b"hello", "error": None}),
        param(
            answer(coded(PACKED[:-5]), headers=GZIP),
            {"response_body": PACKED[:-5], "error": "response body: the gzip body is cut short"},
        ),
        param(
            answer({"text": "hello", "compression": 0}, headers=GZIP, bodySize=5),
            {"error": "response body: Content-Encoding says gzip, but the body is not"},
        ),
    ],
)
def test_forms(read, form, expected):
    [row], notes = read(archive(entry(**form)))
    assert ({column: row[column] for column in expected}, notes) == (expected, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings(read, encoding):
    assert read(har().encode(encoding)) == read(har())


def test_any_layout_and_any_chunk_size(read, monkeypatch):
    expected = read(har())
    text = json.dumps({"_n": 12345.5, "log": {"_m": 1e100, **json.loads(har())["log"]}}, indent=1)
    for size in range(1, 40):
        monkeypatch.setattr(json_stream, "_CHUNK", size)
        assert read(text) == expected
    assert len(read(har() + "\n" + har())[0]) == 10


def test_what_was_no_request_to_an_api_is_left_out(read):
    tunnel = entry("https://api:443", request={"method": "CONNECT"})
    assert len(read(archive(entry("data:text/plain,a"), tunnel, entry()))[0]) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (har().replace('"time":', '\n"time"', 1), "line 2: not valid JSON"),
        (har() + "\nmore text", "line 2: found 'm'"),
        (archive(entry(), {}), "entry 2 is unreadable: it has no 'request'"),
        (archive(entry(startedDateTime="1/2/2027")), "the time '1/2/2027' is not like"),
        (archive(entry(status=1e12)), "is no HTTP status"),
        (archive(entry(None)), "entry 1 is unreadable"),
        ('{"log": {"version": "1.2"}}', "has no `entries`"),
        ('{"log": {"entries": ' + "[" * 200_000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_damage_is_named(read, text, message):
    with pytest.raises(RestmeterError, match=f"log.*{message}"):
        read(text)


def test_an_entry_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_ENTRY_BYTES", 1 << 20)
    with pytest.raises(RestmeterError, match="limit of 1 MiB"):
        read(archive(entry(**answer({"text": "a" * 2**21}))))


def test_memory_does_not_grow_with_the_bodies(tmp_path, monkeypatch):
    monkeypatch.setattr(ordering, "BATCH_BYTES", 1 << 20)
    path, body = tmp_path / "big.har", answer({"text": "a" * 100_000})
    path.write_text(archive(*(entry(at=-n, **body) for n in range(300))))
    tracemalloc.start()
    try:
        batches = registry.read_exchanges("har", Log(path, (path,)))
        starts = [start for batch in batches for start in batch["started_at"].to_pylist()]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert starts == list(range(T0 - 299, T0 + 1))
    assert peak < path.stat().st_size / 3


def test_public_samples(shared):
    query = """select run, count(*), count(status), count(response_body), count(error)
        from interactions group by run order by run"""
    names = ("chrome", "firefox", "insomnia", "mitmproxy-bad-gzip", "with-bom")
    logs = [shared / f"samples/har/{name}.har" for name in names]
    assert [tuple(row.values()) for row in rows("sql", *logs, query)] == [
        ("chrome.har", 3, 2, 2, 1),
        ("firefox.har", 14, 14, 9, 0),
        ("insomnia.har", 1, 1, 1, 0),
        ("mitmproxy-bad-gzip.har", 1, 1, 1, 1),
        ("with-bom.har", 1, 1, 1, 0),
    ]


def test_every_public_sample_gives_a_row_for_each_entry(shared):
    logs = list((shared / "samples/har").glob("*.har"))
    entries = {log.name: len(json.loads(log.read_bytes())["log"]["entries"]) for log in logs}
    assert {row["run"]: row["requests"] for row in rows("metrics", *logs)} == entries


def test_headers_joined_at_once_are_those_joined_one_by_one():
    rng = random.Random(0)
    texts = [
        "a",
        "Host",
        "b: c",
        "é",
        "",
        " ",
        ":authority",
        "a\nb",
        "a\r",
        "\r\n",
        "\udcff",
        "\ud800",
    ]
    weights = [8] * 6 + [1] * 6
    for _ in range(2000):
        pairs = [rng.choices(texts, weights, k=2) for _ in range(rng.randrange(4))]
        assert read_headers([{"name": n, "value": v} for n, v in pairs]) == raw_headers(pairs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_a_body_file_is_found_in_any_encoding_and_across_chunks(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(har_files, "_CHUNK", 3)
    (tmp_path / "body").touch()
    (tmp_path / "a.har").write_text('{"content": {"_file": "body"}}', encoding)
    assert har_files.body_files(tmp_path / "a.har") == [tmp_path.resolve() / "body"]
