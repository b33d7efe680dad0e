"""HARs as real writers save them: bodies elsewhere or encoded, and fields in other shapes."""

import gzip
import json
import zipfile
import zlib
from base64 import b64encode
from pathlib import Path

import pytest
from builders import restmeter
from pytest import param  # noqa: PT013
from traffic_logs import archive, entry

from restmeter import RestmeterError, Study

PACKED = gzip.compress(b"hello")
CHUNKS = PACKED[:9], PACKED[9:]
DISK, CARD = b'{"message": "Disk quota exceeded"}', b'{"message": "The gateway refused the card"}'
PARTS = '--{0}\r\nContent-Disposition: form-data; name="f"\r\n\r\n0\r\n--{0}--\r\n'


def failure(content, headers=(), **more):
    return entry(status=500, response={"content": content, "headers": headers}, **more)


def base64(data):
    return b64encode(data).decode()


@pytest.mark.parametrize(
    "headers",
    [
        [["A", "1"], ["A", "2"], ["B", ""]],
        [["A", [1, 2]], ["B"], None],
        {"A": ["1", 2], "B": None},
        [{"name": "A", "value": ["1", "2"], "comment": "x"}, {"name": "B"}],
        [{"key": "A", "value": 1}, {"Name": "A", "Value": "2"}, {"B": ""}],
        ["A: 1", "A:2", "B:"],
        ["A", "1", "A", "2", "B", ""],
        "HTTP/1.1 200 OK\r\nA: 1\r\nA: 2\r\nB: \r\n\r\n",
    ],
    ids=range(8),
)
def test_shapes_of_headers(read, headers):
    [row], _ = read(archive(entry(request={"headers": headers}, response={"headers": headers})))
    assert row["request_headers"] == row["response_headers"] == b"A: 1\r\nA: 2\r\nB: \r\n"


@pytest.mark.parametrize(
    ("content", "coding"),
    [
        param({"text": "68656c6c6f", "encoding": "hex"}, None),
        param({"text": "aGVs\r\nbG8", "_encoding": "BASE64"}, None),
        param({"text": "hel=6Co", "encoding": "quoted-printable"}, None),
        param({"text": "hello", "encoding": "UTF-8"}, None),
        param({"text": "hello", "_sha1": "a checksum"}, None),
        param({"text": base64(PACKED), "encoding": "gzip"}, None),
        param({"text": base64(zlib.compress(b"hello")), "encoding": "base64"}, "deflate"),
        param(
            {"text": json.dumps([*map(base64, CHUNKS)]), "encoding": "base64"}, "gzip", id="Polly 6"
        ),
        param(
            {"text": json.dumps([c.hex() for c in CHUNKS]), "_isBinary": True}, "gzip", id="Polly 5"
        ),
        param({"text": json.dumps([PACKED.hex()])}, "gzip", id="Polly 2"),
        param("hello", None, id="only the text"),
    ],
)
def test_encoded_bodies(read, content, coding):
    [row], notes = read(archive(failure(content, {"Content-Encoding": coding})))
    assert (row["response_body"], row["error"], notes) == (b"hello", None, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"_file": "gone.json"}, "no file 'gone.json'"),
        ({"_file": "inner"}, "no file 'inner'"),
        ({"_file": "a\0b"}, "no file"),
        ({"_file": "../secret"}, "leads out"),
        ({"_sha1": "inner\\..\\..\\secret"}, "leads out"),
        ({"_file": "{outside}"}, "leads out"),
        ({"_file": "link"}, "links out"),
        ({"text": "x", "encoding": "base85"}, "'base85' is unknown"),
        ({"text": "A" * 65, "encoding": "base64"}, "cut short"),
        ({"text": "", "size": 9}, "left the response's body out"),
        ({"size": -1}, "left the response's body out"),
    ],
)
def test_a_body_that_cannot_be_had(read, tmp_path, tmp_path_factory, content, cause):
    outside = tmp_path_factory.getbasetemp() / "secret"
    outside.write_text("not for the study")
    (tmp_path / "inner").mkdir()
    (tmp_path / "link").symlink_to(outside)
    content = {k: str(outside) if v == "{outside}" else v for k, v in content.items()}
    found, [note] = read(archive(entry(response={"content": content}), failure(content)))
    assert [row["response_body"] for row in found] == [None, None]
    assert (note.code, "for 1 of its 5XX" in note.message) == ("missing-bodies", True)
    assert cause in note.message


def test_a_5xx_without_a_body_lacks_none(read):
    entries = failure({"size": 0}), failure({}, {"Content-Length": 0})
    assert read(archive(*entries, failure({"size": 9}, request={"method": "HEAD"})))[1] == []


@pytest.mark.parametrize(
    ("request_", "body"),
    [
        param({"postData": {"text": "", "params": [], "_file": "body.bin"}}, b"\x1f\0"),
        param({"postData": {"text": "", "_sha1": "traced.bin"}}, b"\xff"),
        param({"postData": {"text": "", "_file": "gone.bin"}}, None),
        param({"_content": {"text": "//4=", "encoding": "base64"}}, b"\xff\xfe", id="HTTP Toolkit"),
        param({"postData": {"text": {"a": None}}}, b'{"a":null}', id="JSON in the text's place"),
        param({"postData": {"text": ""}, "headers": {"Content-Length": 3}}, None),
        param({"postData": {"params": {"a": [0, False], "b": "@"}}}, b"a=0&a=false&b=%40"),
        param({"postData": {"params": [["b", "%40"]]}, "bodySize": 5}, b"b=%40", id="encoded"),
        param({"postData": {"params": [["b", "%40"]]}, "bodySize": 7}, b"b=%2540", id="decoded"),
    ],
)
def test_request_bodies(read, tmp_path, request_, body):
    (tmp_path / "body.bin").write_bytes(b"\x1f\0")
    (tmp_path / "resources").mkdir()
    (tmp_path / "resources/traced.bin").write_bytes(b"\xff")
    assert read(archive(entry(request=request_)))[0][0]["request_body"] == body


@pytest.mark.parametrize(
    ("header", "mime_type", "boundary"),
    [
        ("multipart/form-data; boundary=XyZ", "multipart/form-data", "XyZ"),
        ('Multipart/Form-Data; Boundary="X y;Z"', "multipart/form-data; boundary=old", "X y;Z"),
        ("multipart/form-data; boundary=XyZ; charset=utf-8", None, "XyZ"),
        ("multipart/form-data", "multipart/form-data; boundary=XyZ", "XyZ"),
        ("multipart/form-data", "", "boundary"),
    ],
)
def test_a_rebuilt_form_has_the_boundary_of_its_header(read, header, mime_type, boundary):
    posted = {"mimeType": mime_type, "params": [{"name": "f", "value": 0}]}
    [row], _ = read(
        archive(entry(request={"headers": {"Content-Type": header}, "postData": posted}))
    )
    assert row["request_body"].decode() == PARTS.format(boundary)
    assert boundary in row["request_headers"].decode()


@pytest.mark.parametrize(
    "extra",
    [{"entries": [1]}, {"meta": {"log": {"entries": [1]}}}, {"log": "text"}, {"a": ["x" * 70_000]}],
    ids=range(4),
)
def test_extra_keys_anywhere(read, extra):
    more = json.dumps(extra)[1:-1]
    inner = json.dumps({"options": extra})[1:-1]
    entries = json.dumps([entry(**extra)])
    text = f'{{{more}, "log": {{{inner}, "entries": {entries}, {inner}}}, {more}}}'
    assert read(text) == read(archive(entry()))


def playwright_files():
    posted = {"postData": {"mimeType": "application/json", "text": "", "_file": "sent.json"}}
    entries = (failure({"_file": name}, request=posted) for name in ("disk.json", "card.json"))
    sent = b'{"password": "swordfish99"}'
    return {
        "har.har": archive(*entries).encode(),
        "sent.json": sent,
        "disk.json": DISK,
        "card.json": CARD,
    }


def bodies(study):
    return study.sql("select response_body from interactions order by seq").to_series().to_list()


def test_playwrights_zip():
    with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, data in playwright_files().items():
            zipped.writestr(name, data)
    with Study(".") as study:
        assert bodies(study) == [DISK, CARD]
    Path("t.zip").write_bytes(Path("t.zip").read_bytes()[:-30])
    with pytest.raises(RestmeterError, match="damaged or incomplete zip"), Study("t.zip") as study:
        study.metrics()


def test_a_body_file_that_appears_or_changes_is_read_and_anonymised():
    for name, data in playwright_files().items():
        Path(name).write_bytes(data)
    Path("card.json").unlink()
    for card in (None, DISK, CARD):
        if card:
            Path("card.json").write_bytes(card)
        with Study.ingest("har.har", db="s.duckdb") as study:
            assert bodies(study) == [DISK, card]
    assert restmeter("anonymize", "har.har", "-o", "copy").exit_code == 0
    with Study("copy") as study:
        assert study.metrics()["unique_faults"].item() == 2
        [sent] = set(study.sql("select request_body from interactions").to_series())
    assert b"password" in sent
    assert b"swordfish99" not in sent


def test_readable_text_is_kept_whatever_its_encoding_is_called(read):
    [row], notes = read(archive(failure({"text": DISK.decode(), "encoding": "chunked"})))
    assert (row["response_body"], notes) == (DISK, [])


def test_encoded_bytes_are_in_the_character_set_of_their_mime_type():
    content = {"text": base64(b"caf\xe9"), "encoding": "base64"}
    log = archive(failure(content | {"mimeType": "text/plain; charset=iso-8859-1"}))
    Path("a.har").write_text(log)
    with Study("a.har") as study:
        assert study.sql("select response_text from interactions").item() == "café"
