import json
from dataclasses import replace

import pytest
from attempts import API, attempt_of, tool

from restmeter.experiment.definition import Tool
from restmeter.experiment.specifications import base_path
from restmeter.experiment.variables import command_and_environment, run_variables, written_command

PATHS = {"paths": {"/pets": {"get": {}}}}
OPENAPI = {"openapi": "3.0.0", **PATHS}


def started_with(attempt, program):
    known = run_variables(attempt, program, PORT=1)
    return command_and_environment(program, written_command(attempt, program), known)


@pytest.mark.parametrize(
    ("spec", "settings", "expected"),
    [
        (OPENAPI, "", ""),
        (OPENAPI | {"servers": [{"url": "https://example.com/"}]}, "", ""),
        (OPENAPI | {"servers": [{"url": "http://localhost:9966/clinic/api/"}]}, "", "/clinic/api"),
        (OPENAPI | {"servers": [{"url": "/{v}", "variables": {"v": {"default": "2"}}}]}, "", "/2"),
        ({"swagger": "2.0", "basePath": "/v1", **PATHS}, "", "/v1"),
        (OPENAPI | {"servers": [{"url": "/old"}]}, '[api.shop]\nbase_path = "/new/"', "/new"),
    ],
)
def test_base_path(write, tmp_path, spec, settings, expected):
    attempt = attempt_of(tmp_path, replace(API, spec=write(json.dumps(spec), "api.json")), tool(""))
    experiment = replace(attempt.experiment, settings=write(settings, "restmeter.toml"))
    assert base_path(replace(attempt, experiment=experiment)) == expected


@pytest.mark.parametrize(("api", "added"), [("shop", ["--only", "shop"]), ("blog", [])])
def test_a_tool_has_arguments_for_all_apis_and_for_one(tmp_path, api, added):
    fuzz = Tool("fuzz", command=("go",), args=("${SEED}",), api_args={"shop": ("--only", "${API}")})
    attempt = replace(attempt_of(tmp_path, replace(API, name=api), fuzz), seed=7)
    command, variables = started_with(attempt, fuzz)
    assert command == ["go", "7", *added]
    assert (variables["SEED"], variables["BASE_PATH"]) == ("7", "")


def test_programs_keep_their_own_use_of_seed_and_base_path(tmp_path, monkeypatch):
    monkeypatch.setenv("BASE_PATH", "/exported")
    words = ("${SEED}", "${BASE_PATH}")
    fuzz = Tool("fuzz", command=words, env={"SEED": "mine"}, pass_env=("BASE_PATH",))
    attempt = replace(attempt_of(tmp_path, replace(API, command=words), fuzz), seed=7)
    command, variables = started_with(attempt, fuzz)
    assert command == ["mine", "${BASE_PATH}"]
    assert (variables["SEED"], variables["BASE_PATH"]) == ("mine", "/exported")
    monkeypatch.delenv("BASE_PATH")
    command, variables = started_with(attempt, attempt.api)
    assert command == ["7", ""]
    assert not variables.keys() & {"SEED", "BASE_PATH"}


@pytest.mark.parametrize(
    ("script", "filled"),
    [
        ("for SEED in 1 2; do f ${SEED}; done", None),
        ("SEED=$RANDOM; f ${SEED}", None),
        ("SEED=${SEED} f -DSEED=${SEED}", "SEED=0 f -DSEED=0"),
    ],
)
def test_a_script_keeps_a_variable_that_it_sets(tmp_path, script, filled):
    fuzz = Tool("fuzz", command=("sh", "-c", script))
    assert started_with(attempt_of(tmp_path, API, fuzz), fuzz)[0][2] == (filled or script)


def test_an_exported_seed_stays_except_for_a_ready_made_tool(tmp_path, monkeypatch):
    monkeypatch.setenv("SEED", "42")
    for use, expected in [(None, "42"), ("schemathesis", "0")]:
        fuzz = Tool("fuzz", command=("${SEED}",), use=use)
        command, variables = started_with(attempt_of(tmp_path, API, fuzz), fuzz)
        assert command == [variables["SEED"]] == [expected]


def test_an_image_keeps_a_variable_that_it_sets():
    known = {"SEED": "7", "BASE_PATH": ""}
    started = command_and_environment(Tool("fuzz", image="a"), ["${SEED}"], known, ["SEED"])
    assert started == (["7"], {"BASE_PATH": ""})
