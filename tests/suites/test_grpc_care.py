"""Suites for a gRPC API with opaque payloads, a tenant in each call, and shared things."""

import base64
import json
import struct

import pytest
from grpc_suites import cases_of, encoded, methods, suite_maker

from restmeter.openapi import load_specification
from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import request_fields
from restmeter.suites.generation.names import name_of_test
from restmeter.suites.generation.renamed_values import with_renames_followed
from restmeter.suites.generation.uniques import unique_like
from restmeter.suites.model import Binding, Step, Text, Unique
from restmeter.suites.replay.running_test import RunningTest
from restmeter.suites.targets import Targets

PROTO = """
syntax = "proto3";
import "google/protobuf/any.proto";
service Works {
  rpc RegisterTenant(Tenant) returns (Nothing);
  rpc DescribeTenant(Tenant) returns (Tenant);
  rpc DeleteTenant(Tenant) returns (Nothing);
  rpc Rebuild(Tenant) returns (Nothing);
  rpc StartJob(Job) returns (Nothing);
  rpc DescribeJob(JobRef) returns (Nothing);
  rpc RequestCancelJob(JobRef) returns (Nothing);
  rpc ListJobs(Tenant) returns (Nothing);
  rpc CountJobs(Tenant) returns (Nothing);
  rpc ListQueues(Tenant) returns (Nothing);
  rpc PollQueue(Tenant) returns (Nothing);
  rpc Infer(Job) returns (Model);
  rpc ModelUnload(Model) returns (Nothing);
  rpc ModelLoad(Model) returns (Nothing);
  rpc StopEngine(Nothing) returns (Nothing);
  rpc AddOrUpdateRemoteCluster(Mirror) returns (Nothing);
  rpc CreateMirror(Mirror) returns (Nothing);
  rpc WriteRules(Mirror) returns (Nothing);
}
message Nothing {}
message Tenant { string tenant = 1; }
message Model { string model_name = 1; }
message Mirror { string frontend_address = 1; string note = 2; repeated string peer_urls = 3; }
message JobId { string job_id = 1; }
message JobRef { string tenant = 1; JobId execution = 2; }
message Payload { bytes data = 1; map<string, bytes> metadata = 2; Payload inner = 3; int64 n = 4; }
message Job {
  string tenant = 1;
  string job_id = 2;
  repeated Payload input = 3;
  map<string, Payload> memo = 4;
  repeated bytes raw = 5;
  google.protobuf.Any extra = 6;
  string model_name = 7;
  bool urgent = 8;
  repeated Tensor tensors = 9;
  map<string, string> labels = 10;
}
message Tensor { string name = 1; Payload contents = 2; }
"""
SECRET = b'{"password": "pw-9913-xyz", "pin": 73914628, "to": "ann@corp.example", "count": 3}'
MAIN = {"tenant": "main"}


@pytest.fixture(scope="module")
def proto(tmp_path_factory):
    (path := tmp_path_factory.mktemp("works") / "works.proto").write_text(PROTO)
    return path


@pytest.fixture(scope="module")
def generate(proto, tmp_path_factory):
    return suite_maker(proto, tmp_path_factory)


def test_bytes_lose_their_secrets_at_any_depth_and_keep_their_form(generate):
    plain = {"encoding": encoded(b"json/plain")}
    deep = {"data": encoded(SECRET), "metadata": plain}
    for _ in range(5):
        deep = {"inner": deep}
    job = {
        "input": [deep, {"data": encoded(b"for anon_0123456789abcdef, with pw-9913-xyz")}],
        "memo": {"api_token": {"data": encoded(b"tok-3310-abc"), "metadata": plain, "n": "77123"}},
        "raw": [encoded(struct.pack("<I", len(SECRET)) + SECRET)],
        "extra": {"@type": "type.googleapis.com/Payload", "data": encoded(SECRET)},
    }
    trace = {"headers": b"trace-bin: %s\r\n" % base64.b64encode(b"\0\xff" + SECRET)}
    suite, _ = generate([("Infer", job, {}, trace)], "Infer")
    ((step,),) = (case.steps for case in suite.cases)
    targets = Targets.of_document(suite.specification)
    sent = RunningTest(None, targets).request_for(step).body
    sent += base64.b64decode(step.header["trace-bin"])
    for secret in (b"pw-9913", b"73914628", b"corp.example", b"anon_", b"tok-3310", b"***"):
        assert secret not in sent
    assert sent.count(b"json/plain") == 2
    assert step.bind == {"/body/memo/api_token/n": Unique("number")}
    raw = base64.b64decode(step.body["raw"][0])
    assert raw[:4] == struct.pack("<I", len(raw) - 4)
    for text in (raw[4:], base64.b64decode(step.body["extra"]["data"])):
        assert json.loads(text)["count"] == 3


def test_a_stand_in_within_binary_metadata_leaves_a_step_strict(generate):
    context = {"headers": b"context-bin: %s\r\n" % base64.b64encode(b"\0\xffann@corp.example\0")}
    suite, _ = generate([("ListJobs", MAIN, {}, context)], "ListJobs")
    ((step,),) = (case.steps for case in suite.cases)
    assert b"corp.example" not in base64.b64decode(step.header["context-bin"])
    assert not step.may_be_refused


@pytest.mark.parametrize(("others", "sent"), [([], {b"11111111"}), ([b"\1\2"], {b"\1\2"})])
def test_bytes_that_were_hidden_whole_are_the_last_resort(generate, others, sent):
    contents = [b"anon_0123456789abcdef", *others]
    suite, _ = generate([("Infer", {"raw": [encoded(data)]}) for data in contents], "Infer")
    steps = [step for case in suite.cases for step in case.steps]
    assert {base64.b64decode(step.body["raw"][0]) for step in steps} == sent
    assert steps[0].may_be_refused == (not others)


@pytest.fixture(scope="module")
def tenants(generate):
    ref = MAIN | {"execution": {"job_id": "etl"}}
    return generate(
        [
            ("RegisterTenant", {"tenant": "shop"}),
            ("DescribeTenant", {"tenant": "shop"}),
            ("StartJob", MAIN | {"job_id": "etl"}),
            ("StartJob", MAIN | {"job_id": "etl"}, None, {"code": 6, "says": "job id is taken"}),
            *(("DescribeJob", ref), ("RequestCancelJob", ref)),
            *(("ListJobs", MAIN), ("CountJobs", MAIN), ("PollQueue", MAIN)),
            ("PollQueue", MAIN, None, {"code": None, "status": None, "outcome": "timeout"}),
        ]
    )


@pytest.mark.parametrize(
    ("method", "field", "maker", "source"),
    [
        ("DescribeTenant", "/body/tenant", "RegisterTenant", "/body/tenant"),
        ("DescribeJob", "/body/execution/job_id", "StartJob", "/body/job_id"),
        ("RequestCancelJob", "/body/execution/job_id", "StartJob", "/body/job_id"),
        ("DeleteTenant", "/body/tenant", "RegisterTenant", "/body/tenant"),
        ("Rebuild", "/body/tenant", "RegisterTenant", "/body/tenant"),
    ],
)
def test_a_call_gets_a_thing_of_its_own_under_a_new_name(tenants, method, field, maker, source):
    case = cases_of(tenants[0], method)[0]
    assert methods(case)[0] == maker
    assert Unique() in case.steps[0].bind[source].parts
    assert case.steps[-1].bind == {field: Binding(1, f"/sent{source}")}


def test_a_read_without_traffic_gets_the_value_that_all_calls_share(tenants):
    (case,) = cases_of(tenants[0], "ListQueues")
    assert [step.body for step in case.steps] == [MAIN]


def test_only_a_poll_that_clients_left_may_stay_open(tenants):
    steps = [step for case in tenants[0].cases for step in case.steps]
    assert {step.operation for step in steps if step.stays_open} == {"POST /Works/PollQueue"}


def test_no_made_up_write_names_a_cluster_or_an_address(tenants):
    suite, _ = tenants
    assert not cases_of(suite, "AddOrUpdateRemoteCluster")
    (case,) = cases_of(suite, "CreateMirror")
    assert list(request_fields(case.steps[-1])) == ["/body/note"]


def test_a_renamed_value_is_followed_but_not_its_chance_twins(proto):
    name = Targets(load_specification(proto)).step_name
    first = {"job_id": "etl-1", "tenant": "etl-1", "slot": 7}
    bind = {"/body/job_id": Text(("etl-1-", Unique())), "/body/slot": Unique("number")}
    later = {"a": [{"b": "etl-1"}], "path": "jobs/etl-1", "tenant": "etl-1", "size": 7, "slot": 7}
    steps = (
        Step(name("POST /Works/StartJob"), body=first, bind=bind),
        Step(name("POST /Works/DescribeJob"), body=later),
    )
    renamed = Binding(1, "/sent/body/job_id")
    assert with_renames_followed(steps, lambda *_: {})[1].bind == {
        "/body/a/0/b": renamed,
        "/body/path": Text(("jobs/", renamed)),
        "/body/slot": Binding(1, "/sent/body/slot"),
    }


@pytest.mark.parametrize("is_undone", [True, False])
def test_what_a_test_takes_away_is_brought_back_or_left_alone(generate, is_undone):
    model = {"model_name": "sum"}
    calls = [("ListJobs", MAIN), ("Infer", model, model), ("ModelUnload", model)]
    calls += [("StopEngine", {}), *[("ModelLoad", model)] * is_undone]
    suite, said = generate(calls, "ListJobs", "Infer", "ModelUnload", "StopEngine")
    unloading = [case for case in suite.cases if "ModelUnload" in methods(case)]
    (untested,) = (line for line in said.splitlines() if line.startswith("No test, since"))
    assert (bool(unloading), "ModelUnload" not in untested) == (is_undone, is_undone)
    assert unloading == list(suite.cases[len(suite.cases) - len(unloading) :])
    for case in unloading:
        assert (methods(case)[-1], case.steps[-1].body) == ("ModelLoad", model)
    assert not any("StopEngine" in methods(case) for case in suite.cases)
    assert cases_of(suite, "Infer")


def test_a_large_request_is_not_combined_and_is_warned_of(generate):
    jobs = [{"tenant": f"t{n}", "urgent": bool(n % 2), "raw": ["YQ=="]} for n in range(4)]
    large = {"input": [{"data": encoded(b"x " * 400_000)}]}
    suite, said = generate([("Infer", job) for job in (*jobs, large)], "Infer")
    assert len(suite.cases) > 5
    assert sum("input" in step.body for case in suite.cases for step in case.steps) == 1
    assert "1.1 MB of the suite are large bodies of POST /Works/Infer" in said


def test_the_contents_of_an_input_named_password_stay_out_of_the_suite(generate):
    sent = {"password": encoded(b"otters-77x"), "features": encoded(b"plenty-12y")}
    tensors = [{"name": name, "contents": {"data": data}} for name, data in sent.items()]
    suite, _ = generate([("Infer", {"tensors": tensors})], "Infer")
    assert [data in repr(suite.cases) for data in sent.values()] == [False, True]


@pytest.mark.parametrize(
    ("more", "headers", "is_needless"),
    [
        pytest.param({}, b"", True, id="nothing else"),
        pytest.param({"urgent": True}, b"", False, id="another field"),
        pytest.param({"job_id": "7f3a9c1e5d2b"}, b"", False, id="a bound field"),
        pytest.param({}, b"authorization: Bearer abc123def\r\n", False, id="an account"),
    ],
)
def test_a_token_is_not_made_up_where_a_call_passed_without_it(
    generate, more, headers, is_needless
):
    """The other call shows that only if it has nothing which may stand in for the token."""
    keyed = {"model_name": "a", "labels": {"kind": "x", "api_key": "k-77120-abc"}}
    other = "Infer", {"model_name": "b", "labels": {"kind": "y"}} | more, {}, {"headers": headers}
    started = "StartJob", {"job_id": "7f3a9c1e5d2b"}
    suite, _ = generate([started, ("Infer", keyed), other], "Infer")
    steps = [step for case in suite.cases for step in case.steps]
    sure = [step.body for step in steps if not (step.may_be_refused or step.role)]
    assert ({"model_name": "a", "labels": {"kind": "x"}} in sure) == is_needless
    assert "k-77120" not in repr(steps)


def test_googles_routing_header_is_no_input(generate):
    """Its client copies it from the message, which a test changes."""
    routed = b"x-goog-request-params: tenant=%s\r\nx-region: eu\r\n"
    calls = [("ListJobs", MAIN, {}, {"headers": routed % name}) for name in (b"a", b"b")]
    suite, _ = generate(calls, "ListJobs")
    assert [step.header for case in suite.cases for step in case.steps] == [{"x-region": "eu"}]


def test_a_list_that_is_sent_unbound_is_not_named_as_absent():
    plain = Step("POST /a", body={"ids": ["x"], "n": 1}, bind={"/body/ids/0": Binding(1, "/body")})
    name = name_of_test("POST /a", (plain,), (Step("POST /a", body={"ids": ["y"]}),))
    assert name == 'POST /a with ids=["y"], no n'


RULES = "gate(password) { password == given }\ntenant north {}\ntenant south {}"
USES = [
    (name, {"tenant": t})
    for name in ("ListJobs", "CountJobs", "ListQueues")
    for t in ("north", "south")
]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        pytest.param([("WriteRules", {"note": RULES}), *USES], ["WriteRules"], id="defines"),
        pytest.param([*USES, ("WriteRules", {"note": RULES}), *USES], [], id="known before"),
        pytest.param([("WriteRules", {"note": RULES}), *USES[:4]], [], id="used by two methods"),
        pytest.param([("WriteRules", {"note": "north or south"}), *USES], [], id="prose"),
        pytest.param([("CreateMirror", {"note": RULES}), *USES], [], id="cannot be repeated"),
    ],
)
def test_a_text_that_defines_what_others_name_is_written_first(generate, calls, expected):
    suite, _ = generate(calls, "CountJobs")
    assert {tuple(methods(case)) for case in suite.cases} == {(*expected, "CountJobs")}


def test_the_fullest_definition_is_used_and_no_method_that_passed_before_it_needs_it(generate):
    fuller = RULES + "\ntenant west {}"
    calls = [("Infer", {"urgent": True}), ("WriteRules", {"note": RULES}), *USES]
    calls += [("WriteRules", {"note": fuller}), *USES, ("ListJobs", {"tenant": "west"})]
    suite, _ = generate(calls, "CountJobs", "Infer", "WriteRules")
    assert cases_of(suite, "CountJobs")[0].steps[0].body == {"note": fuller}
    assert methods(cases_of(suite, "Infer")[0]) == ["Infer"]
    assert methods(cases_of(suite, "WriteRules")[0]) == ["WriteRules"]


@pytest.mark.parametrize(("name", "start"), [("a_b", "a_b_"), ("a-b_c", "a-b_c-"), ("ab", "ab")])
def test_a_unique_name_has_no_other_joint_than_the_recorded_one(name, start):
    assert unique_like(name, bool) == Text((start, Unique()))


def test_a_word_for_a_methods_maturity_is_no_part_of_its_name():
    name = MethodName("POST /a.Works/ExperimentalRegisterCounter")
    assert (name.creates, name.noun) == (True, "counter")
