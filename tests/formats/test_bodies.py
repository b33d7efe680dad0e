import gzip
import random
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from restmeter.formats.bodies import decode_body, decompress_body
from restmeter.proxy_addons import codings
from restmeter.proxy_addons.headers import header

TEXT = "Größe " + random.Random(1).randbytes(20_000).hex() + "z" * 300_000
PACKERS = [
    ("gzip", gzip.compress),
    ("X-GZIP", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + b"\0\0"),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=4)),
    ("zstd", zstandard.compress),
    ("zstd", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
    ("gzip, identity, zstd", lambda data: zstandard.compress(gzip.compress(data))),
    ("deflate\r\ncontent-encoding: gzip", lambda data: gzip.compress(zlib.compress(data))),
]
every_coding = pytest.mark.parametrize(("coding", "pack"), PACKERS)


def encoded(coding):
    return f"Server: x\r\nContent-Encoding: {coding}\r\n".encode()


def test_header():
    headers = b"X-Host: no\r\nhOST:  a:1 \r\nHost: b\r\nEmpty:\r\nLast: \xff"
    found = [header(headers, name) for name in ("Host", "x-host", "empty", "last", "ost")]
    assert found == ["a:1", "no", "", "\ufffd", None]
    assert header(None, "Host") is None


@every_coding
def test_codings_are_undone(coding, pack):
    assert decode_body(encoded(coding), pack(TEXT.encode())) == (TEXT, None)
    assert decompress_body(encoded(coding), pack(b"\xff" * 20)) == b"\xff" * 20


@every_coding
def test_a_false_coding_keeps_the_raw_bytes(coding, pack):
    text, problem = decode_body(encoded(coding), b'{"error": "plain"}')
    assert text == '{"error": "plain"}'
    assert problem
    assert decode_body(encoded(coding), b"plain", decompressed=True) == ("plain", None)


@every_coding
def test_a_cut_body_is_flagged(coding, pack):
    cut = pack(TEXT.encode())[:-5]
    assert "cut short" in decode_body(encoded(coding), cut).problem
    assert decompress_body(encoded(coding), cut) is None


@every_coding
def test_decompression_is_bounded(coding, pack, monkeypatch):
    monkeypatch.setattr(codings, "MAX_DECOMPRESSED", 1 << 20)
    assert "past 1 MiB" in decode_body(encoded(coding), pack(b"a" * (2 << 20))).problem


def test_absent_bodies_and_unknown_codings():
    assert decode_body(encoded("gzip"), b"") == decode_body(None, None) == ("", None)
    assert decode_body(encoded("lzw"), b"a") == ("a", "Content-Encoding 'lzw' is not known")
    assert decompress_body(None, b"a") == b"a"


@pytest.mark.parametrize(
    ("charset", "body", "decompressed", "text"),
    [
        ("ISO-8859-1", b"caf\xe9", False, "café"),
        ("ISO-8859-1", b"caf\xe9", True, "café"),
        pytest.param("ISO-8859-1", "voilà".encode(), True, "voilà", id="the log recoded it"),
        ('"Shift_JIS"', "エラー".encode("shift_jis"), False, "エラー"),
        ("utf-16le", "ab".encode("utf-16-le"), True, "ab"),
        pytest.param("UTF-16", b"\0a\0b", False, "ab", id="big-endian UTF-16 without a mark"),
        pytest.param("UTF-16", b"a\0b\0", False, "ab", id="little-endian UTF-16 without a mark"),
        ("utf-8", "ab".encode("utf-16"), False, "ab"),
        ("utf-8", b"\xef\xbb\xbf{}", False, "{}"),
        ("utf-8", b"a\xed\xa0\x80", False, "a\ufffd\ufffd\ufffd"),
        ("utf-7", b"+2AA-\0", False, "\ufffd\0"),
        *[(name, "é".encode(), False, "é") for name in ("hex", "idna", "nonsense", "us-ascii")],
    ],
)
def test_charsets(charset, body, decompressed, text):
    headers = f"Content-Type: text/html; Charset={charset}\r\n".encode()
    assert decode_body(headers, body, decompressed) == (text, None)


@given(
    st.sampled_from(["gzip", "deflate", "br", "zstd", "br,gzip", ""]),
    st.sampled_from(["utf-16", "utf-32", "utf-7", "unicode_escape", "rot13", "iso-2022-jp"]),
    st.binary(max_size=40),
)
def test_any_bytes_give_valid_text(coding, charset, body):
    headers = encoded(coding) + f"Content-Type: a/b;charset={charset}\r\n".encode()
    text = decode_body(headers, body).text
    assert text.encode().decode() == text
