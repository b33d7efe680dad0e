"""Suites for a gRPC API whose things go by two fields, by a nested name, or by a lock."""

import pytest
from grpc_suites import cases_of, encoded, generator_for, methods

from restmeter.suites.fields import request_fields
from restmeter.suites.model import Binding, Unique

PROTO = """
syntax = "proto3";
import "google/protobuf/struct.proto";
service Works {
  rpc CreateSheet(Sheet) returns (Nothing);
  rpc GetSheet(Sheet) returns (Nothing);
  rpc UpdateSheet(Sheet) returns (Nothing);
  rpc DeleteSheet(Sheet) returns (Nothing);
  rpc AtomicRenameSheet(Renaming) returns (Nothing);
  rpc TryLock(Named) returns (Nothing);
  rpc Unlock(Named) returns (Nothing);
  rpc LockDoor(Named) returns (Nothing);
  rpc WatchNews(Listener) returns (stream Nothing);
  rpc CreateMember(Joining) returns (Nothing);
  rpc CreateBadge(Issuing) returns (Nothing);
  rpc DeleteBadge(Badge) returns (Nothing);
  rpc Put(Pair) returns (Nothing);
  rpc CreateTable(Copying) returns (Nothing);
  rpc DeleteTable(Table) returns (Nothing);
  rpc CreateSource(Named) returns (Numbered);
  rpc DeleteEvents(BySource) returns (Nothing);
  rpc CreateNote(google.protobuf.Struct) returns (Nothing);
  rpc GetNote(google.protobuf.Struct) returns (Nothing);
  rpc CreateChart(Chart) returns (Nothing);
  rpc GetChart(Chart) returns (Nothing);
  rpc ReceivePayment(Listener) returns (Nothing);
  rpc Lock(Numbered) returns (Nothing);
  rpc Register(Issuing) returns (Nothing);
  rpc SetOption(Option) returns (Nothing);
}
message Nothing {}
message Named { string name = 1; }
message Sheet { string folder = 1; string name = 2; string colour = 3; string request_id = 4; }
message Renaming { string old_folder = 1; string old_name = 2; string new_name = 3; }
message Listener { int32 client_id = 1; }
message Joining { Named identity = 1; }
message Badge { string badge = 1; }
message Issuing { string username = 1; Badge details = 2; }
message Pair { bytes key = 1; bytes value = 2; bytes cipher_key = 3; repeated Field fields = 4; }
message Table { string table = 1; }
message Copying { string table = 1; Table copy_from = 2; }
message Numbered { string id = 1; }
message BySource { string source_id = 1; }
message Chart { enum Form { ANY = 0; CSV = 1; PDF = 2; } string name = 1; Form form = 2; }
message Option { string key = 1; google.protobuf.Value value = 2; }
message Field { string name = 1; string value = 2; }
"""


@pytest.fixture(scope="module")
def generate(tmp_path_factory):
    return generator_for(PROTO, tmp_path_factory)


def unique_fields(step):
    return {field for field, to in step.references() if isinstance(to, Unique)}


@pytest.fixture(scope="module")
def sheets(generate):
    calls = []
    for folder, colour in (("north", "red"), ("south", "blue"), ("west", "red")):
        key = {"folder": folder, "name": f"plan of {folder}"}
        calls += [("CreateSheet", key | {"colour": colour}), ("GetSheet", key)]
        calls += [("UpdateSheet", key | {"colour": "red"})]
        renaming = {f"old_{name}": value for name, value in key.items()}
        calls += [("AtomicRenameSheet", renaming | {"new_name": f"past {folder}"})]
    calls += [("CreateSheet", {"name": "loose", "colour": "red"})]
    return generate(calls, "GetSheet", "UpdateSheet", "AtomicRenameSheet")


def test_a_thing_is_always_looked_for_where_it_was_made(sheets):
    uses = [(case, step) for case in sheets.cases for step in case.steps[1:]]
    assert len({case.steps[0].body.get("folder") for case, _ in uses}) == 3
    for case, step in uses:
        start = "/body/old_" if "Rename" in step.operation else "/body/"
        for name in ("folder", "name"):
            assert step.bind[start + name] == Binding(1, f"/sent/body/{name}")
            assert f"/body/{name}" in request_fields(case.steps[0]) | case.steps[0].bind


def test_a_field_that_once_differed_from_the_makers_stays_free(sheets):
    updates = [step for case in sheets.cases for step in case.steps if "Update" in step.operation]
    assert {(step.body["colour"], "/body/colour" in step.bind) for step in updates} == {
        ("red", False)
    }


def test_a_rename_gives_a_new_name(sheets):
    assert unique_fields(cases_of(sheets, "AtomicRenameSheet")[0].steps[-1]) == {"/body/new_name"}


def test_a_thing_that_the_traffic_only_used_is_looked_for_where_the_test_makes_it(generate):
    made = "CreateSheet", {"folder": "north", "name": "new", "request_id": "a"}
    used = "DeleteSheet", {"folder": "attic", "name": "old", "request_id": "b"}
    case = cases_of(generate([made, used], "DeleteSheet"), "DeleteSheet")[0]
    assert case.steps[-1].bind == {
        f"/body/{name}": Binding(1, f"/sent/body/{name}") for name in ("folder", "name")
    }


def test_each_test_takes_a_lock_of_its_own(generate):
    lock = {"name": "backup"}
    calls = [("TryLock", lock), ("Unlock", lock)] * 2
    suite = generate([*calls, ("LockDoor", {"name": "front"})], "Unlock", "LockDoor")
    case = cases_of(suite, "Unlock")[0]
    assert (methods(case)[0], unique_fields(case.steps[0])) == ("TryLock", {"/body/name"})
    assert case.steps[-1].bind == {"/body/name": Binding(1, "/sent/body/name")}
    assert not cases_of(suite, "LockDoor")[0].steps[-1].bind


@pytest.mark.parametrize("is_left", [True, False])
def test_a_stream_that_stays_open_has_a_listener_of_its_own(generate, is_left):
    left = {"code": None, "status": 200} if is_left else {}
    suite = generate([("WatchNews", {"client_id": 7}, [{}], left)], "WatchNews")
    ((step,),) = (case.steps for case in suite.cases)
    assert step.bind == ({"/body/client_id": Unique("number")} if is_left else {})


def test_a_username_refers_to_the_account_and_does_not_name_the_new_thing(generate):
    badge = {"badge": "gold"}
    calls = [("CreateMember", {"identity": {"name": "ann"}})]
    calls += [("CreateBadge", {"username": "ann", "details": badge}), ("DeleteBadge", badge)]
    member, made, gone = cases_of(generate(calls, "DeleteBadge"), "DeleteBadge")[0].steps
    assert unique_fields(member) == {"/body/identity/name"}
    assert made.bind["/body/username"] == Binding(1, "/sent/body/identity/name")
    assert gone.bind == {"/body/badge": Binding(2, "/sent/body/details/badge")}


def test_a_made_up_thing_gets_the_nested_name_by_which_it_is_deleted(generate):
    made, gone = generate([("Put", {})], "DeleteBadge").cases[0].steps
    assert gone.bind == {"/body/badge": Binding(1, "/sent/body/details/badge")}
    assert "/body/details/badge" in unique_fields(made)


def test_a_value_is_secret_if_the_label_beside_it_says_so(generate):
    pairs = {b"api_token": b"otters-77x", b"colour": b"plenty-12y"}
    calls = [("Put", {"key": encoded(k), "value": encoded(v)}) for k, v in pairs.items()]
    fields = [{"name": "password", "value": "herons-31z"}, {"name": "size", "value": "ample-55w"}]
    calls += [("Put", {"fields": fields, "cipher_key": encoded(b"badgers-40v")})]
    written = repr(generate(calls, "Put").cases)
    for secret in (encoded(b"otters-77x"), "herons-31z", encoded(b"badgers-40v")):
        assert secret not in written
    assert encoded(b"plenty-12y") in written
    assert "ample-55w" in written


@pytest.mark.parametrize("value", ["otters-77x", ["otters-77x"], {"text": "otters-77x"}])
@pytest.mark.parametrize("label", ["api_token", "API token", "Cookie", "Card number", "Card game"])
def test_a_label_speaks_for_all_of_its_value(generate, label, value):
    suite = generate([("SetOption", {"key": label, "value": value})], "SetOption")
    assert ("otters-77x" in repr(suite.cases)) == (label == "Card game")


def test_the_thing_that_a_new_one_is_copied_from_is_neither_renamed_nor_deleted(generate):
    calls = [("CreateTable", {"table": t, "copy_from": {"table": "customers"}}) for t in "abc"]
    made, gone = cases_of(generate(calls, "DeleteTable"), "DeleteTable")[0].steps
    assert unique_fields(made) == {"/body/table"}
    assert gone.bind == {"/body/table": Binding(1, "/sent/body/table")}


def test_a_delete_by_source_gets_a_source_of_its_own(generate):
    calls = [("CreateSource", {"name": "s"}, {"id": "9"}), ("DeleteEvents", {"source_id": "2"})]
    case = cases_of(generate(calls, "DeleteEvents"), "DeleteEvents")[0]
    assert methods(case) == ["CreateSource", "DeleteEvents"]
    assert case.steps[1].bind == {"/body/source_id": Binding(1, "/body/id")}


def test_a_field_that_says_where_a_thing_is_may_have_any_name(generate):
    calls = [
        ("CreateNote", {"name": "new", "a/b~": "x"}),
        ("GetNote", {"name": "old", "a/b~": "y"}),
    ]
    step = cases_of(generate(calls, "GetNote"), "GetNote")[0].steps[-1]
    assert step.bind["/body/a~1b~0"] == Binding(1, "/sent/body/a~1b~0")


def test_an_enum_does_not_say_where_a_thing_is(generate):
    made, read = {"name": "new", "form": "CSV"}, {"name": "old", "form": "PDF"}
    suite = generate([("CreateChart", made), ("GetChart", read)], "GetChart")
    step = cases_of(suite, "GetChart")[0].steps[-1]
    assert (step.body["form"], list(step.bind)) == ("PDF", ["/body/name"])


@pytest.mark.parametrize("call", [("ReceivePayment", {"client_id": 7}), ("Lock", {"id": "front"})])
def test_an_id_of_what_is_there_is_sent_as_recorded(generate, call):
    cases = generate([call, call], call[0]).cases
    assert {(str(s.body), len(s.bind)) for case in cases for s in case.steps} == {(str(call[1]), 0)}


def test_no_test_takes_one_lock_twice(generate):
    suite = generate([("TryLock", {"name": "backup"})] * 2, "TryLock")
    steps = [step for case in suite.cases for step in case.steps]
    assert {frozenset(unique_fields(step)) for step in steps} == {frozenset({"/body/name"})}


def test_a_sign_up_does_not_take_the_name_of_an_earlier_account(generate):
    calls = [("CreateMember", {"identity": {"name": "ann"}}), ("Register", {"username": "ann"})]
    assert methods(cases_of(generate(calls, "Register"), "Register")[0]) == ["Register"]
