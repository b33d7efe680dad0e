import gzip
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from restmeter.proxy_addons.codings import salvage, salvageable_codings
from restmeter.proxy_addons.headers import header_fields, header_values, split_lines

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
