"""What a run was made with, from runner.json to the view, and the record of an experiment."""

import gzip
import json
import shutil

import pytest
from builders import restmeter, rows, write_run
from places import FIXTURES
from provenance_runs import RUNNER, write_made_run, write_runner_json

from restmeter import RestmeterError, Study
from restmeter.ingest.experiment_record import ExperimentRecord, read_record

FACTS = {
    "run/seed": "1234567",
    "run/experiment_seed": "0",
    "run/restmeter": "0.1.0",
    "api/command": "java -jar pets.jar '--server.port=${API_PORT}'",
    "api/ran": "java -jar pets.jar --server.port=20001",
    "api/env": "none",
    "api/file pets.jar": "sha256:4e5f",
    "api/file auth.yaml": "sha256:6a7b",
    "api/specification pets.yaml": "sha256:2c3d",
    "api/cpus": "1",
    "api/memory_gb": "1",
    "api/gpu": "false",
    "api/outbound_network": "true",
    "tool/command": "fuzz --seed '${SEED}'",
    "tool/ran": "fuzz --seed 1234567",
    "tool/version": "2.0.1",
    "tool/image": "sha256:0a1b",
    "tool/env": "sha256:8c9d",
    "tool/cpus": "2",
    "tool/memory_gb": "4",
    "tool/gpu": "false",
    "tool/outbound_network": "false",
    "machine/host": "bench-1",
    "machine/system": "Linux 6.1.0 x86_64",
    "machine/processor": "AMD EPYC 7B13",
    "machine/cpus": "16",
    "machine/memory_gb": "62.8",
    "machine/engine": "Docker 28.2.2",
    "machine/cpu_busy": "0.31",
    "machine/load_average": "4.2",
}


def facts(*sources):
    with Study(*sources) as study:
        found = study.sql("select subject || '/' || fact, value from provenance").rows()
    assert len(found) == len(dict(found))
    return dict(found)


def test_the_facts_of_a_run_survive_a_study_and_its_copy(tmp_path):
    folder = write_run(tmp_path)
    shutil.copy(RUNNER, folder / "runner.json")
    write_run(tmp_path, name="pets/old/1")
    first, second = tmp_path / "a.duckdb", tmp_path / "b.duckdb"
    Study.ingest(tmp_path / "results", db=first, jobs=2).close()
    Study.ingest(first, db=second).close()
    Study.ingest(db=second, similarity_threshold=0.5).close()
    assert facts(folder) == facts(first) == facts(second) == FACTS


def test_a_changed_runner_json_is_read_again(tmp_path):
    folder, db = write_made_run(tmp_path, "pets/fuzzer/1"), tmp_path / "study.duckdb"
    Study.ingest(folder, db=db).close()
    write_runner_json(folder, {"tool/version": "3", "changed_during_run": ["a.py", "b.py"]})
    Study.ingest(folder, db=db).close()
    found = facts(db)
    assert (found["tool/version"], found["run/changed_during_run"]) == ("3", "a.py, b.py")


def test_a_study_of_format_1_takes_provenance(tmp_path):
    db = tmp_path / "study.duckdb"
    db.write_bytes(gzip.decompress((FIXTURES / "study-v1.duckdb.gz").read_bytes()))
    assert facts(db) == {}
    Study.ingest(write_made_run(tmp_path, "pets/new/1"), db=db).close()
    assert facts(db)["tool/version"] == "2.0.1"


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"tool": []}, '"tool"'),
        ({"tool/files": {"fuzz.py": 7}}, '"file fuzz.py" of the tool'),
        ({"tool/command": ["fuzz", None]}, '"command" of the tool'),
        ({"seed": True}, '"seed" of the run'),
        ({"load/cpu_busy": 31}, '"cpu_busy" of the machine'),
        ({"machine/cpus": float("nan")}, '"cpus" of the machine'),
    ],
)
def test_a_damaged_fact_is_a_warning_and_costs_nothing_else(tmp_path, changes, named):
    folder = write_made_run(tmp_path, "pets/fuzzer/1", changes)
    (finding,) = rows("check", folder)
    assert finding["severity"] == "warning"
    assert finding["message"].endswith(f"with other runs: {named}.")
    assert (rows("metrics", folder)[0]["requests"], facts(folder)["api/cpus"]) == (5, "1")


def test_odd_but_sound_values(tmp_path):
    changes = {"tool/files": {"\udcff.py": "\0"}, "tool/limits/cpus": 2.0, "load": None}
    folder = write_made_run(tmp_path, "pets/fuzzer/1", changes | {"api/limits/cpus": None})
    found = facts(folder)
    assert [found[n] for n in ("tool/file ?.py", "tool/cpus", "api/cpus")] == [
        "\0",
        "2",
        "unlimited",
    ]
    assert restmeter("check", folder).stdout.startswith("All is well")


def test_credentials_in_a_command_are_masked(tmp_path):
    given = "--auth al:hunter2 --token=a1b2c3 --password=${PW} --max-tokens 100 -H"
    command = [*given.split(), "Authorization: Bearer a1b2c3"]
    found = facts(write_made_run(tmp_path, "pets/fuzzer/1", {"tool/command": command}))
    assert found["tool/command"] == (
        "--auth '***' '--token=***' '--password=${PW}' --max-tokens 100 "
        "-H 'Authorization: Bearer ***'"
    )


def test_the_record_of_an_experiment(tmp_path):
    assert read_record(tmp_path) is None
    (results := tmp_path / "results").mkdir()
    shutil.copy(FIXTURES / "experiment-v1.json", results / "experiment.json")
    names = ("experiment.toml", "restmeter.toml", "pets.yaml", "pets.jar", "tools/fuzz.py")
    files = tuple(tmp_path / name for name in names)
    assert read_record(results) == ExperimentRecord(
        files[0], (("pets", "reader"),), files[1], files, (tmp_path / "auth.yaml",)
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "Upgrade"),
        ({"skip": ["pets", "reader"]}, '"skip" must be a list of pairs'),
        ({"skip": [["pets", 7]]}, '"skip" must be a list of pairs'),
        ({"source": 7}, '"source" must be a path'),
        ({"files": ["a\0"]}, '"files" must be a list of paths'),
    ],
)
def test_a_damaged_record(tmp_path, changes, message):
    (tmp_path / "experiment.json").write_text(json.dumps({"format": 1, "skip": []} | changes))
    with pytest.raises(RestmeterError, match=message):
        read_record(tmp_path)
