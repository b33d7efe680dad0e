import gzip
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from restmeter.proxy_addons.codings import salvage, salvageable_codings
from restmeter.proxy_addons.headers import (
    cookie_pairs,
    cookies_set,
    header_fields,
    header_values,
    split_lines,
)

RAW = b"Accept: a\r\nno colon\r\nX-Long: one\r\n\ttwo\nEmpty:\r\naccept :\tb:c "
TEXT = b"".join(b"%d bottles " % n for n in range(60_000))


def test_fields_are_unfolded_and_malformed_lines_left_out():
    assert list(header_fields(RAW)) == [
        (b"Accept", b"a"),
        (b"X-Long", b"one two"),
        (b"Empty", b""),
        (b"accept ", b"b:c"),
    ]
    assert header_values(RAW, "ACCEPT") == ["a", "b:c"]
    assert header_values(RAW, "long") == header_values(None, "accept") == []


def test_cookies_that_were_sent():
    voila = "voilà".encode().decode("latin-1")  # its last byte reads as a no-break space
    sent = cookie_pairs(f'a=1;b = "x=y" ; flag; c=; d={voila}')
    assert sent == [("a", "1"), ("b", '"x=y"'), ("c", ""), ("d", voila)]


@pytest.mark.parametrize(
    ("values", "jar"),
    [
        (["a=1; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/", "b=2"], {"a": "1", "b": "2"}),
        (["a=1; Expires=Wed, 21 Oct 2026 07:28:00 GMT, b=2; Path=/"], {"a": "1", "b": "2"}),
        (["a=1,2"], {"a": "1,2"}),
        (["a=; Max-Age=0", "a=2", "b=1", "b="], {"a": "2"}),
        (["Secure; Path=/", "=1", ""], {}),
    ],
)
def test_cookies_that_were_set(values, jar):
    assert cookies_set(values) == jar


@given(st.text("a: \t\r\n").map(str.encode))
def test_lines_add_up_to_the_headers(raw):
    assert b"".join(split_lines(raw)) == raw


@pytest.mark.parametrize(
    ("declared", "pack"),
    [
        ("X-GZIP", gzip.compress),
        ("gzip", zlib.compress),
        ("deflate", zlib.compress),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("utf-8, zstd", zstandard.compress),
    ],
)
def test_the_start_of_a_cut_body_is_salvaged(declared, pack):
    (coding,) = salvageable_codings(b"Content-Encoding: %s\r\n" % declared.encode())
    start = salvage(pack(TEXT)[:-20], coding, len(TEXT))
    assert len(start) > len(TEXT) / 2
    assert TEXT.startswith(start)
    assert salvage(pack(TEXT), coding, 100) == TEXT[:101]
