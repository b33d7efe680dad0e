"""Baselines that the first release wrote, whose signatures are of version 1."""

import json

import pytest
from builders import Request, restmeter, write_run
from places import FIXTURES

# Of these requests. Version 2 gives one of them another signature.
BASELINE = FIXTURES / "baseline-v1-traces.json"
FRAME = "\n\tat com.shop.Pets.find(Pets.java:7)"
REQUESTS = [
    Request(0, "GET /pets", 500, f"a.OuterException: no{FRAME}\nCaused by: a.KeyError: a is null"),
    Request(1, "POST /pets", 500, "the owner is null in row b"),
    Request(2, "GET /pets/7", 500, "Internal Server Error"),
]
# The ids alone, from the baselines of the files in ../shared/cases/faults.
SIGNATURES = json.loads((FIXTURES / "signatures-v1.json").read_text())


@pytest.mark.parametrize("examples", ["whole", "cut", "none"])
def test_its_faults_are_known_and_no_others(tmp_path, examples):
    document = json.loads(BASELINE.read_text())
    for fault in document["apis"]["pets"]["faults"].values():
        if examples == "cut":
            fault["example"]["response"] = fault["example"]["response"][:9]
        elif examples == "none":
            fault["example"] = None
    (baseline := tmp_path / "b.json").write_text(json.dumps(document))
    result = restmeter("gate", write_run(tmp_path, REQUESTS), "--baseline", baseline)
    assert (result.exit_code, result.stderr.count("Save it again")) == (0, 1)
    worse = write_run(tmp_path, [Request(3, "POST /pets", 500, "the disk is full")])
    assert restmeter("gate", worse, "--baseline", baseline).stdout.count("FAIL") == 1


@pytest.mark.parametrize("case", SIGNATURES)
def test_signatures_that_changed_are_known_without_examples(shared, tmp_path, case):
    fault = {"algorithm": 1, "rules": "4f53cda18c2b", "description": "", "example": None}
    api = {"title": None, "covered": [], "missed": [], "code": {}}
    apis = {"unknown": api | {"faults": dict.fromkeys(SIGNATURES[case], fault)}}
    baseline = tmp_path / "b.json"
    baseline.write_text(
        json.dumps({"restmeter_baseline": 1, "definitions": "default", "apis": apis})
    )
    assert restmeter("gate", shared / "cases/faults" / case, "--baseline", baseline).exit_code == 0
