"""A nested message that the items of a list no longer have, to replay and to the gate."""

import json

import pytest

from restmeter.gate.message_fields import fields_of_method
from restmeter.openapi import load_specification
from restmeter.proxy_addons.journal import Row
from restmeter.suites.model import Step
from restmeter.suites.replay.expectations import judge_shape
from restmeter.suites.targets import Targets

PROTO = """
syntax = "proto3";
service Jobs { rpc ListJobs(Job) returns (Page); rpc WatchJobs(Job) returns (stream Job); }
message End { string reason = 1; }
message Job { string id = 1; End end = 2; }
message Page { repeated Job jobs = 1; Job newest = 2; }
"""


@pytest.fixture
def specification(tmp_path):
    (path := tmp_path / "jobs.proto").write_text(PROTO)
    return load_specification(path)


def test_replay_demands_it_only_outside_the_list(specification):
    job, name = {"id": "string", "end": {"reason": "string"}}, "POST /Jobs/ListJobs"
    body = json.dumps({"jobs": [{"id": "a"}], "newest": {"id": "a"}}).encode()
    answer = Row(0, status=200, response_headers=b"content-type: application/json\r\n")
    outlines = {name: {"jobs": [job], "newest": job}}
    step, answer = Step(name, expect="2XX"), answer._replace(response_body=body)
    said = judge_shape(step, answer, outlines, Targets(specification))
    assert said == f"in the answer of {name}, newest.end is missing"


@pytest.mark.parametrize(
    ("method", "path", "has_same_tests", "messages", "passes"),
    [
        ("ListJobs", "$.jobs[].end", False, 9, True),
        ("ListJobs", "$.jobs[].end", True, 2, True),
        ("ListJobs", "$.jobs[].end", True, 9, False),
        ("ListJobs", "$.newest.end", False, 1, False),
        ("WatchJobs", "$[].end", False, 1, False),
    ],
)
def test_the_gate_wants_more_proof(specification, method, path, has_same_tests, messages, passes):
    declared = fields_of_method(specification.document, f"POST /Jobs/{method}", has_same_tests)
    assert declared.may_be_zero(path, messages) == passes
