"""Messages as JSON, whatever bytes a call holds."""

import json
from functools import cache

import pytest
from grpc_harness import SHOP_PROTO
from grpc_runs import call
from hypothesis import given
from hypothesis import strategies as st

from restmeter.openapi import load_specification
from restmeter.openapi.grpc_part import messages_in
from restmeter.protos.bodies import is_transcoded, transcode
from restmeter.proxy_addons.grpc_calls import frame

LIST = "/shop.v1.Shop/ListItems"
# Bytes that often are fields, so that more than the first is read.
FIELDS = st.lists(st.sampled_from(b"\0\1\2\x08\x0a\x12\x18\x20\x32\x3a\x42\x4a\xff"), max_size=12)
MESSAGES = st.lists(FIELDS.map(bytes).map(frame), max_size=3).map(b"".join)


@cache
def shop():
    return messages_in(load_specification(SHOP_PROTO).document)


@given(MESSAGES, st.binary(max_size=8))
def test_any_bytes_give_json_that_encodes_again_or_else_a_problem(messages, rest):
    row, _, problem = transcode(call(LIST, response=messages + rest), shop())
    if row.response_body == messages + rest:
        assert problem
    else:
        value = json.loads(row.response_body)
        again = shop().encode(LIST, "response", value)
        assert shop().decode(LIST, "response", b"", again) == (value, True, None)


def test_text_in_the_place_of_frames_is_not_taken_for_their_json():
    row, _, problem = transcode(call(LIST, b"{not json"), shop())
    assert "breaks off" in problem
    assert not is_transcoded(row.request_body)


def test_a_message_of_proto2_may_lack_what_is_required(write):
    text = "service S { rpc Do(M) returns (M); } message M { required string a = 1; }"
    messages = messages_in(load_specification(write(text, "a.proto")).document)
    row, _, problem = transcode(call("/S/Do", frame(b"\x0a\x01b"), frame(b"")), messages)
    assert (row.request_body, row.response_body, problem) == (b'{"a": "b"}', b"{}", None)


@pytest.mark.parametrize(
    "value", [{"size": "HUGE"}, {"nope": 1}, "text", {"newest_first": 2}, None]
)
def test_what_does_not_fit_is_not_encoded(value):
    with pytest.raises(ValueError, match=r"does not fit shop\.v1\.ListItemsRequest"):
        shop().encode(LIST, "request", value)
