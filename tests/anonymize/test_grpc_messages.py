"""An anonymised copy of gRPC calls."""

import base64
import gzip
import json

import pytest
from grpc_harness import SHOP_PROTO, TOKEN
from grpc_runs import call, framed, m, write_calls
from proxy_harness import rows

from restmeter import Study
from restmeter.openapi import load_specification
from restmeter.openapi.grpc_part import messages_in

PASSWORD, EMAIL, PHONE = "hunter2-horse", "ada@lovelace.example", 4915112345670
OWNER = m.Owner(email=EMAIL, phone_number=PHONE)
ITEM = m.Item(name="lamp", size=m.LARGE, cents=12, owner=OWNER, labels={"api_key": "k-81c2f0a7"})
BEARER = f"authorization: Bearer {TOKEN}\r\n".encode()
DETAILS = b"grpc-status-details-bin: %s\r\n" % base64.b64encode(b"\x12\x0d" + PASSWORD.encode())
CALLS = [
    call(
        "Shop/Login",
        m.LoginRequest(username="ada", password=PASSWORD),
        m.Session(access_token=TOKEN),
    ),
    call("Shop/ListItems", response=[ITEM, ITEM], headers=BEARER),
    call("Shop/GetItem", response=m.Item(photo=b'{"password": "inner-9f8e7d"}')),
    call("Shop/GetItem", response=m.Item(photo=b"\x89PNG\0" + EMAIL.encode())),
    call("Shop/GetItem", response=framed(m.Item(name="a"))[:4] + b"\x0a\xfa\x01\x07unknown"),
    call("Shop/GetItem", response=framed(ITEM)[:-3], response_size=999),
    call("Shop/ListItems", response=[ITEM], code=13, says=f"{EMAIL} is bad", trailers=DETAILS),
    call("/other.S/Do", m.LoginRequest(password=PASSWORD), code=3, says=f"not {PASSWORD}"),
]
SECRETS = [PASSWORD, EMAIL, TOKEN, "k-81c2f0a7", "inner-9f8e7d", "unknown", "aHVudGVy", "1bnRlcj"]
SAME = "select operation, status, grpc_status, outcome from interactions order by seq"


def anonymized(tmp_path, spec, calls=CALLS, **options):
    with Study(write_calls(tmp_path / "1", calls), spec=spec) as study:
        study.anonymize(tmp_path / "copy", **options)
        return study.sql(SAME).rows(), study.warnings


def texts(study, side):
    found = study.sql(f"select {side}_text from interactions order by seq").rows()
    return [text and json.loads(text) for (text,) in found]


@pytest.mark.parametrize("spec", [SHOP_PROTO, None])
@pytest.mark.parametrize("mask", [False, True])
def test_no_secret_is_left_and_the_calls_count_the_same(tmp_path, spec, mask):
    before, warnings = anonymized(tmp_path, spec, mask=mask)
    copied = repr(rows(tmp_path / "copy/results/shop/client/1"))
    assert [secret for secret in SECRETS if secret in copied] == []
    assert any("gRPC messages are dropped where they are not decoded" in said for said in warnings)
    with Study(tmp_path / "copy") as study:
        assert study.sql(SAME).rows() == before
        assert "is bad" in texts(study, "response")[6]["message"]


def test_the_copy_has_messages_that_decode_with_each_value_in_its_type(tmp_path):
    anonymized(tmp_path, SHOP_PROTO)
    with Study(tmp_path / "copy") as study:
        sent, got = texts(study, "request"), texts(study, "response")
        headers = study.sql("select request_headers from interactions where seq = 2").item()
    assert (sent[0]["username"], sent[0]["password"][:5]) == ("ada", "anon_")
    assert f"Bearer {got[0]['access_token']}" in headers
    first, second = got[1]
    assert first == second
    assert (first["name"], first["size"], first["cents"]) == ("lamp", "LARGE", "12")
    assert first["owner"]["email"].endswith("@example.com")
    assert int(first["owner"]["phone_number"]) not in (0, PHONE)
    assert json.loads(base64.b64decode(got[2]["photo"]))["password"].startswith("anon_")
    assert base64.b64decode(got[3]["photo"]).startswith(b"anon_")
    assert (got[4], got[5], sent[7]) == ({}, None, None)


def test_the_contents_of_a_thing_named_password_are_a_secret(tmp_path, write):
    text = "service S { rpc Do(M) returns (M); }\n"
    text += "message M { optional string name = 1; repeated bytes contents = 2; }"
    sent = [
        b"\0\0\0\0\x12\x0a\x08%s\x12\x06%s" % pair
        for pair in ((b"password", b"otters"), (b"features", b"plenty"))
    ]
    anonymized(tmp_path, write(text, "t.proto"), [call("/S/Do", body) for body in sent])
    hidden, kept = (row["request_body"] for row in rows(tmp_path / "copy/results/shop/client/1"))
    assert (b"otters" in hidden, b"anon_" in hidden, kept) == (False, True, sent[1])


TYPES = """syntax = "proto3"; package t;
import "google/protobuf/any.proto"; import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
service S { rpc Do(M) returns (google.protobuf.StringValue); }
enum Kind { NONE = 0; OTP = 1; }
message Secret { Kind kind = 1; bool on = 2; google.protobuf.Timestamp at = 3; double n = 4; }
message M {
  Secret password = 1; google.protobuf.Any extra = 2; google.protobuf.Struct free = 3;
  google.protobuf.BytesValue note = 4; map<int32, bytes> parts = 5; bytes end = 6; int32 pin = 7;
  google.protobuf.Timestamp birth_date = 8; map<bool, string> sides = 9; repeated double some = 10;
}"""


def test_a_secret_is_found_and_replaced_in_a_field_of_any_type(tmp_path, write):
    proto, hidden = write(TYPES, "t.proto"), base64.b64encode(f"to {EMAIL}".encode()).decode()
    messages = messages_in(load_specification(proto).document)
    harmless = {"end": "AP8=", "sides": {"true": "x"}, "some": [1.5, "NaN"]}
    sent = harmless | {
        "password": {"kind": "OTP", "on": True, "at": "2020-02-02T00:00:00Z", "n": 1.25},
        "extra": {"@type": "type.googleapis.com/t.M", "note": hidden},
        "free": {"to": [EMAIL], "n": 1},
        "note": hidden,
        "parts": {"7": hidden},
        "pin": 4711,
        "birth_date": "1984-05-06T00:00:00Z",
    }
    bodies = (
        messages.encode("/t.S/Do", "request", sent),
        messages.encode("/t.S/Do", "response", EMAIL),
    )
    anonymized(tmp_path, proto, [call("/t.S/Do", *bodies)])
    assert EMAIL not in repr(rows(tmp_path / "copy/results/shop/client/1"))
    with Study(tmp_path / "copy") as study:
        (copy,), (answer,) = texts(study, "request"), texts(study, "response")
    assert copy.keys() == sent.keys()
    assert harmless.items() <= copy.items()
    assert copy["extra"]["note"] == copy["note"] == copy["parts"]["7"]
    assert (
        base64.b64decode(copy["note"]).decode() == f"to {answer}" == f"to {copy['free']['to'][0]}"
    )
    assert (copy["birth_date"][:3], "at" in copy["password"]) == ("190", False)
    assert copy["pin"] != 4711


def test_an_error_loses_what_it_quotes_of_a_dropped_request_and_stays_one_fault(tmp_path):
    names = ["theatre", "the disk", "is gone", "a full room"]
    calls = [
        call("Shop/Login", m.LoginRequest(username=name), code=13, says="no disk, the end")
        for name in names
    ]
    plain = m.LoginRequest(
        username="ada", password='{"pin": "squeezedOtter55"}'
    ).SerializeToString()
    packed = gzip.compress(plain)
    refusal = {"code": 3, "says": "ada may not use squeezedOtter55"}
    for coding in (b"gzip", b"snappy"):
        body, headers = b"\1\0\0\0%c%s" % (len(packed), packed), b"grpc-encoding: %s\r\n" % coding
        calls.append(call("Shop/Login", body, headers=headers, **refusal))
    anonymized(tmp_path, None, calls)
    with Study(tmp_path / "copy") as study:
        said = [answer["message"] for answer in texts(study, "response")]
    assert said == ["no disk, the end"] * 4 + ["*** may not use ***", "***"]
