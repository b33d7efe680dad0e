import pytest
from mitmproxy.net import encoding

from restmeter.proxy_addons.auth.masking import Mask
from restmeter.proxy_addons.journal import Row

MASK = Mask([b"Bearer abc/def+123=", b"password", b"42"])


def masked(body, headers=b""):
    row = MASK(Row(0, response_headers=headers, response_body=body, response_size=len(body)))
    assert row.response_size == len(row.response_body)
    return row.response_body


@pytest.mark.parametrize(
    "secret", [b"abc/def+123=", b"abc%2Fdef%2B123%3D", rb"abc\/def+123=", rb"abc/def+123\u003d"]
)
def test_each_spelling_is_masked(secret):
    assert masked(b"<%s>" % secret) == b"<%s>" % (b"*" * len(secret))


def test_a_secret_that_the_cap_cut_is_masked():
    assert masked(b"<abc/def+12") == b"<**********"


def test_what_occurs_by_chance_is_left():
    row = Row(0, path=b"/users/42/password")
    assert MASK(row) == row


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd"])
def test_a_compressed_body_changes_only_if_it_holds_a_secret(coding):
    header = f"content-encoding: {coding}\r\n".encode()
    secret, harmless = (encoding.encode(text * 99, coding) for text in (b"abc/def+123=", b"a"))
    assert encoding.decode(masked(secret, header), coding) == b"*" * 12 * 99
    assert masked(harmless, header) == harmless
    assert b"def+123" not in masked(b"not packed: abc/def+123=", header)


def test_a_secret_is_masked_as_a_grpc_error_spells_it():
    row = Mask([b"100%Walrus!Tango"])(Row(0, response_headers=b"grpc-message: 100%25Walrus!Tango"))
    assert row.response_headers == b"grpc-message: " + b"*" * 18
