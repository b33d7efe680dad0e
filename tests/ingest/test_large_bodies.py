"""Memory follows a bounded batch, not the bodies. benchmarks/large_bodies.py has the figures."""

import gzip
import json
from contextlib import closing

import brotli
import duckdb
import pyarrow as pa
import pytest
import zstandard
from builders import Request, write_run

from restmeter import Study
from restmeter.config.fault_rules import FaultRules
from restmeter.faults.buckets import Bucketer
from restmeter.ingest import decoded_bodies, masks
from restmeter.ingest.facts import ANNOTATED_EXCHANGES, to_batch
from restmeter.ingest.traffic.exchange import Exchange, Message
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import Log
from restmeter.store import bulk, spacing
from restmeter.store.database import Database
from restmeter.suites import large_bodies

SIZE, COUNT = 100_000, 12
HEADERS = b"Content-Type: application/json\r\nContent-Encoding: gzip\r\n"


def text(number):
    return json.dumps({"id": number, "owner": {"name": "x" * SIZE}})


@pytest.mark.parametrize("side", ["request", "response"])
@pytest.mark.parametrize(
    ("headers", "pack"),
    [
        (b"Content-Encoding: gzip", lambda text: gzip.compress(text.encode())),
        (b"Content-Encoding: br", lambda text: brotli.compress(text.encode(), quality=1)),
        (b"Content-Encoding: zstd", lambda text: zstandard.compress(text.encode())),
        (b"Content-Type: text/plain; charset=utf-16", lambda text: text.encode("utf-16")),
    ],
)
def test_bodies_are_decoded_a_few_at_a_time(monkeypatch, side, headers, pack):
    monkeypatch.setattr(masks, "BATCH_BYTES", 4 * SIZE)
    exchanges = [Exchange(b"GET", b"/%d" % n, "", Message(), status=500) for n in range(COUNT)]
    for number in range(0, COUNT, 2):
        setattr(exchanges[number], side, Message(headers, pack(text(number))))
    table = pa.table(to_batch([exchange.row(2) for exchange in exchanges], ANNOTATED_EXCHANGES))
    pieces = list(decoded_bodies.with_decoded_bodies(table, decompressed=False))
    assert [len(piece) for piece in pieces] == [4, 4, 4]
    decoded = pa.concat_tables(pieces)[f"{side}_decoded"].to_pylist()
    assert decoded == [None if n % 2 else text(n) for n in range(COUNT)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A study in which, at this scale, two bodies are as much as DuckDB may read at a time."""
    run = tmp_path_factory.mktemp("run")
    with closing(Log(run)) as log:
        for n in range(COUNT):
            answer = (200 if n else 500, HEADERS, gzip.compress(text(n).encode()))
            log.append(Row(n, n, b"GET", b"/pets", b"", b"", 0, *answer, None, "answered"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spacing, "SPACER_BYTES", SIZE // 1024)
        patch.setattr(bulk, "SPACER_BYTES", SIZE // 1024)
        patch.setattr(spacing, "_BULKY_BYTES", SIZE)
        Study.ingest(run, db=(db := tmp_path_factory.mktemp("study") / "s.duckdb")).close()
        yield db


def test_few_large_bodies_are_read_together(study):
    with duckdb.connect(study, read_only=True) as stock:
        together = "select count(response_decoded) from _store.requests group by rowid // 2048"
        assert max(stock.sql(together).fetchall()) == (2,)
        assert stock.sql("select count(*) from interactions").fetchall() == [(COUNT,)]
    with closing(Database()) as database:
        database.open(study)
        pages = list(bulk.pages_of_run(database, "from _store.requests", 1))
    assert max(map(len, pages)) <= 2
    assert pa.concat_tables(pages)["seq"].to_pylist() == list(range(1, COUNT + 1))


def test_spacers_are_no_requests_when_labelled_again_copied_or_exported(study, tmp_path):
    with Study(study, similarity_threshold=0.2) as copy:
        assert copy.metrics().select("requests", "unique_faults").rows() == [(COUNT, 1)]
        copy.export(to="parquet", out=tmp_path / "out")
    files = tmp_path / "out/interactions/*/*/*.parquet"
    exported = duckdb.sql(f"select response_text from '{files}' order by seq").fetchall()
    assert exported == [(text(n),) for n in range(COUNT)]


@pytest.mark.parametrize("other", [None, "a string where the other has an object"])
def test_a_long_body_shows_all_its_properties(tmp_path, other):
    owner = {"properties": {"name": {}, "age": {}}}
    schema = {"type": "array", "items": {"properties": {"owner": owner}}}
    answer = {"200": {"content": {"application/json": {"schema": schema}}}}
    spec = {"openapi": "3.0.3", "paths": {"/pets": {"get": {"responses": answer}}}}
    body = json.dumps([{"owner": other}, {"owner": {"name": "x" * SIZE}}])
    run = write_run(tmp_path, [Request(0, "GET /pets", 200, body)], spec=spec)
    items = Study(run).spec_coverage(items=True).filter(criterion="response properties")
    assert sorted(items.select("item", "tested").rows()) == [
        ("200 [].owner", True),
        ("200 [].owner.age", False),
        ("200 [].owner.name", True),
    ]


def test_calls_keep_large_responses_on_disk_and_abridge_too_many_large_requests(monkeypatch):
    monkeypatch.setattr(large_bodies, "_HELD_BYTES", SIZE)
    large, body = large_bodies.LargeBodies(), {"id": 7, "text": "x" * SIZE, "list": [1] * 50}
    readers = [large.response(letter * SIZE) for letter in (b"a", b"b")]
    assert [read() for read in readers] == [b"a" * SIZE, b"b" * SIZE]
    assert large.request(body, SIZE) == body
    assert large.request(body, SIZE) == {"id": 7, "text": "x" * 1000, "list": [1] * 10}


def test_the_message_of_a_missed_operation_is_found_at_the_end_of_a_long_body(tmp_path):
    bodies = [json.dumps({"page": str(n) * SIZE, "message": "no  way"}) for n in range(2)]
    requests = [Request(0, "GET /pets", 400, body) for body in ("other", *bodies)]
    missed = Study(write_run(tmp_path, requests)).operations().filter(operation="GET /pets")
    assert missed["message"].to_list() == ["no way"]


def test_a_query_that_needs_more_than_our_own_limit_gets_it():
    with closing(Database()) as database:
        database.limit_memory(0, extra_bytes=-250 << 20)
        assert database.value("select len(list(range)) from range(2000000)") == 2_000_000
        assert database.is_limited


def test_long_words_are_told_apart_by_all_their_letters():
    bucketer, word = Bucketer(FaultRules(1.0, ())), "x" * SIZE
    assert [bucketer.add(word + end) for end in ("a b", "b b", "a  b")] == [0, 1, 0]
