"""Scenarios and suites from gRPC calls, without a server."""

import json

import pytest
from builders import restmeter, rows
from grpc_harness import SHOP_PROTO, TOKEN
from grpc_runs import call, m, rest, write_calls

from restmeter.openapi import load_specification
from restmeter.openapi.grpc_part import messages_in
from restmeter.proxy_addons.journal import Row
from restmeter.suites import suite_file
from restmeter.suites.model import AccountFact, Binding, Step
from restmeter.suites.replay.running_test import RunningTest
from restmeter.suites.targets import Targets
from restmeter.suites.wire import Blocked, from_step

SHOP = "POST /shop.v1.Shop"
STORE = """
syntax = "proto3";
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
service Store {
  rpc CreateBlob(Blob) returns (Blob);
  rpc GetBlob(BlobKey) returns (Blob);
  rpc DeleteBlob(BlobKey) returns (Nothing);
  rpc CreateTicket(Ticket) returns (Nothing);
  rpc GetTicket(Ticket) returns (Ticket);
  rpc WatchBlobs(Nothing) returns (stream Blob);
  rpc DeleteShelf(Ticket) returns (Nothing);
  rpc AuthEnable(Nothing) returns (Nothing);
  rpc Reset(Nothing) returns (Nothing);
}
service Cluster { rpc MemberAdd(BlobKey) returns (Nothing); }
message Nothing {}
message Ticket { uint64 id = 1; }
message BlobKey { bytes key = 1; }
message Blob {
  bytes key = 1;
  oneof content { string text = 2; bytes data = 3; Blob inner = 4; }
  sint64 weight = 5;
  uint32 copies = 6;
  map<int32, string> parts = 7;
  repeated string tags = 8;
  google.protobuf.Timestamp due = 9;
  google.protobuf.Duration ttl = 10;
  google.protobuf.FieldMask shown = 11;
  google.protobuf.Any extra = 12;
  google.protobuf.Struct notes = 13;
  google.protobuf.Value free = 14;
  google.protobuf.BytesValue digest = 15;
  bytes password = 16;
  bool pinned = 17;
}
"""


def generate(tmp_path, calls, *options, spec=SHOP_PROTO):
    run, out = write_calls(tmp_path / "run", calls), tmp_path / "suite.yaml"
    result = restmeter("generate", run, "--spec", spec, "-o", out, *options)
    assert result.exit_code == 0, result.stderr
    return suite_file.read(out), result.stderr


def steps_of(suite, operation):
    return [case.steps[-1] for case in suite.cases if case.steps[-1].operation == operation]


def made(item_id, **fields):
    request = m.CreateItemRequest(item=m.Item(name="lamp"))
    return call("Shop/CreateItem", request, m.Item(item_id=item_id, name="lamp"), **fields)


@pytest.fixture
def store(tmp_path):
    """The path of its .proto, and what makes a call of it from JSON."""
    (proto := tmp_path / "store.proto").write_text(STORE)
    messages = messages_in(load_specification(proto).document)

    def call_of(method, request, response):
        path = f"/Store/{method}"
        sides = ("request", request), ("response", response)
        return call(path, *(messages.encode(path, *side) for side in sides))

    return proto, call_of


def test_values_flow_from_a_stream_and_between_rest_and_grpc(tmp_path):
    ok = {"responses": {"200": {"description": "OK"}}}
    openapi = {"openapi": "3.0.0", "paths": {"/items/{id}/photo": {"get": ok}}}
    (tmp_path / "rest.json").write_text(json.dumps(openapi))
    calls = [
        call("Shop/ListItems", response=[m.Item(item_id="4"), m.Item(item_id="5")]),
        call("Shop/GetItem", m.ItemId(item_id="5"), m.Item(item_id="5")),
        made("9"),
        rest("GET", "/items/9/photo"),
    ]
    specs = "--spec", SHOP_PROTO, "--spec", tmp_path / "rest.json"
    edges = rows("scenarios", write_calls(tmp_path / "run", calls), *specs, "--graph", "text")
    assert [tuple(edge.values())[:4] for edge in edges] == [
        (f"{SHOP}/CreateItem", "/body/item_id", "GET /items/{id}/photo", "/path/id"),
        (f"{SHOP}/ListItems", "/body/*/item_id", f"{SHOP}/GetItem", "/body/item_id"),
    ]


def test_metadata_is_routine_a_credential_or_an_input_and_a_login_is_a_login(tmp_path):
    headers = b"grpc-timeout: 5S\r\nx-shelf: top\r\nauthorization: Bearer %s\r\n" % TOKEN.encode()
    login = m.LoginRequest(username="ada", password="ada-s3cret-word")
    calls = [call("Shop/Login", login, m.Session(access_token=TOKEN)), made("1", headers=headers)]
    suite, _ = generate(tmp_path, calls)
    step = steps_of(suite, f"{SHOP}/CreateItem")[0]
    assert (step.role, step.header) == (1, {"x-shelf": "top"})
    assert steps_of(suite, f"{SHOP}/Login")[0].bind == {
        "/body/username": AccountFact(1, "login"),
        "/body/password": AccountFact(1, "password"),
    }
    text = (tmp_path / "suite.yaml").read_text()
    assert TOKEN not in text
    assert login.password not in text


def test_a_method_without_traffic_gets_its_thing_made_and_a_read_tries_every_choice(tmp_path):
    listed = call("Shop/ListItems", m.ListItemsRequest(size=m.SMALL), [m.Item(item_id="1")])
    suite, _ = generate(tmp_path, [made("1"), listed])
    for method in ("GetItem", "DeleteItem", "Quote"):
        (step,) = steps_of(suite, f"{SHOP}/{method}")
        assert step.bind == {"/body/item_id": Binding(1, "/body/item_id")}
    asked = [step.body for step in steps_of(suite, f"{SHOP}/ListItems")]
    assert sorted((body.get("size", ""), "newest_first" in body) for body in asked) == [
        (size, flag) for size in ("", "LARGE", "SMALL") for flag in (False, True)
    ]
    assert all(steps_of(suite, f"POST /shop.v1.Probe/{name}") for name in ("Once", "Many"))


@pytest.mark.parametrize("has_traffic", [False, True])
def test_every_body_encodes_and_names_are_new_each_time(tmp_path, store, has_traffic):
    proto, call_of = store
    blobs = [
        {"key": "YQ==", "text": "x", "parts": {"1": "a"}, "ttl": "5s", "password": "c2VjcmV0"},
        {"key": "YWI=", "data": "/w==", "weight": "-9223372036854775808", "pinned": True},
        {"key": "YWJj", "inner": {"text": "y"}, "notes": {"a": [1]}, "digest": "YSoqKg=="},
    ]
    calls = [call_of("WatchBlobs", {}, [])]
    if has_traffic:
        calls += [call_of("CreateBlob", blob, blob) for blob in blobs]
        calls.append(call_of("CreateTicket", {"id": str(2**64 - 1)}, {}))
    suite, said = generate(tmp_path, calls, "--max-tests", "300", spec=proto)
    assert "found no input" not in said
    targets, sent = Targets.of_document(suite.specification), {}
    for case in suite.cases:
        first = case.steps[0]
        bodies = [RunningTest(None, targets).request_for(first).body for _ in range(2)]
        assert (bodies[0] != bodies[1]) == ("Create" in first.operation), case.name
        assert b"***" not in bodies[0]
        sent.setdefault(first.operation, []).append(first.body)
    kinds = {name for body in sent["POST /Store/CreateBlob"] for name in body}
    assert kinds >= ({"text", "data", "inner", "weight", "notes"} if has_traffic else {"pinned"})
    assert steps_of(suite, "POST /Store/GetTicket")[0].bind == {
        "/body/id": Binding(1, "/sent/body/id")
    }
    assert "c2VjcmV0" not in (tmp_path / "suite.yaml").read_text().partition("specification")[0]


def test_no_test_harms_the_server_or_deletes_what_it_did_not_make(tmp_path, store):
    proto, call_of = store
    calls = [call_of(method, {}, {}) for method in ("AuthEnable", "Reset")]
    suite, said = generate(tmp_path, calls, spec=proto)
    called = {step.operation.rpartition("/")[2] for case in suite.cases for step in case.steps}
    for method in ("AuthEnable", "Reset", "DeleteShelf", "MemberAdd"):
        assert method not in called
        assert method in said
    assert steps_of(suite, "POST /Store/DeleteBlob")[0].bind
    assert steps_of(suite, "POST /Store/WatchBlobs")[0].stays_open


def test_calls_that_can_be_no_steps_are_named(tmp_path):
    calls = [
        made("1"),
        call("Shop/Import", response=m.Count()),
        call("Shop/GetItem", b"\0\0\0\0\1\xff"),
    ]
    suite, said = generate(tmp_path, calls)
    assert "left out 1 gRPC call of /shop.v1.Shop/Import: a step cannot send a stream" in said
    assert "left out 1 gRPC call of /shop.v1.Shop/GetItem: their requests cannot be" in said
    assert "no test of POST /shop.v1.Shop/Import, POST /shop.v1.Probe/Chat" in said
    assert not steps_of(suite, f"{SHOP}/Import")
    bare = restmeter("generate", tmp_path / "run", "-o", tmp_path / "bare.yaml")
    assert bare.exit_code == 2
    assert "left out 3 gRPC calls" in bare.stderr
    assert "Try: --spec FILE.proto" in bare.stderr


@pytest.mark.parametrize("was", ["", "bool express = 4;"], ids=["added", "renumbered"])
def test_changed_since_an_older_proto(tmp_path, was):
    (old := tmp_path / "old.proto").write_text(
        SHOP_PROTO.read_text().replace("bool express = 3;", was)
    )
    (openapi := tmp_path / "rest.json").write_text(
        '{"openapi": "3.0.0", "paths": {"/a": {"get": {}}}}'
    )
    suite, _ = generate(tmp_path, [made("1")], "--changed-since", old, "--spec", openapi)
    assert {case.steps[-1].operation for case in suite.cases} == {f"{SHOP}/Quote"}


def test_an_id_of_zero_is_bound_and_a_number_fills_a_string(tmp_path, store):
    targets = Targets(load_specification(store[0]))
    running = RunningTest(None, targets)
    running.request_for(Step("POST /Store/GetTicket"))
    running.answers.append(Row(0, status=200, response_body=b"{}"))
    step = Step("POST /Store/GetTicket", bind={"/body/id": Binding(1, "/body/id")})
    assert running.request_for(step).body == b"\0" * 5
    assert from_step(Step("POST /Store/CreateBlob", body={"text": 7}), targets).body[-1:] == b"7"
    with pytest.raises(Blocked, match="key holds bytes, which are written in base64"):
        from_step(Step("POST /Store/GetBlob", body={"key": "my key!"}), targets)
