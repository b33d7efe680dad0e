"""`restmeter.record` and `restmeter.replay`."""

import asyncio
import gc
import inspect
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.request import Request, urlopen

import click
import pytest
from proxy_harness import wait_for

import restmeter
from restmeter import RestmeterError, Study
from restmeter.cli import cli
from restmeter.demo.api import running_api
from restmeter.proxy_addons.headers import header
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.recording import RecordingRedactor

TEST = "tests/auth/token::logs in with a password"
LABEL = {"X-Restmeter-Test": TEST.replace(" ", "%20"), "Authorization": "Bearer s3cr3t-t0ken"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with running_api(tmp_path_factory.mktemp("api") / "api.log") as url:
        yield url


def get(url):
    with urlopen(Request(f"{url}/openapi.json", headers=LABEL)) as answer:
        return answer.status


@pytest.mark.parametrize("name", ["record", "replay"])
def test_the_arguments_are_the_commands_options(name):
    command = cli.get_command(click.Context(cli), name)
    shown = (each for each in command.params if not getattr(each, "hidden", False))
    options = {each.opts[-1].lstrip("-").replace("-", "_") for each in shown}
    arguments = inspect.signature(getattr(restmeter, name)).parameters
    options = {"operations" if name == "operation" else name for name in options}  # as in generate
    assert set(arguments) == options - {"format", "output"}


def test_a_temporary_run_from_an_event_loop_on_another_thread(api, tmp_path):
    async def record():
        with restmeter.record(api, budget=timedelta(minutes=1)) as recording:
            assert get(recording.url) == 200
            with pytest.raises(RestmeterError, match="still under way"):
                recording.study  # noqa: B018
        return recording.study, recording.out

    with ThreadPoolExecutor() as pool:
        study, out = pool.submit(asyncio.run, record()).result()
    gc.collect()
    assert study.metrics().select("requests", "budget_s").rows() == [(1, 60)]
    study.anonymize(tmp_path / "copy")
    for each in (study, Study(tmp_path / "copy")):
        assert each.sql("select test from interactions").rows() == [(TEST,)]
        each.close()
    del study
    gc.collect()
    assert not out.exists()


def test_a_block_that_raises_leaves_a_whole_run_that_can_be_replayed(api, tmp_path):
    def record():
        with restmeter.record(api, out=tmp_path, redact=True) as recording:
            raise KeyError(get(recording.url))

    with pytest.raises(KeyError, match="200"):
        record()
    assert json.loads((tmp_path / "run.json").read_text())["ending"] == "stopped"
    with Study(tmp_path) as study:
        ((test, headers),) = study.sql("select test, request_headers from interactions").rows()
    assert test == TEST
    assert "s3cr3t" not in str(headers)
    assert restmeter.replay(tmp_path, target=api)["result"].to_list() == ["passed"]


def test_a_command_that_ends_early_is_an_error_with_its_cause(tmp_path, unused_url):
    command = [sys.executable, "-c", "raise SystemExit(3)"]
    recording = restmeter.record(unused_url, out=tmp_path, command=command)
    with pytest.raises(RestmeterError, match="ended with status 3 before it listened"), recording:
        pass


def test_the_proxy_ends_with_a_program_that_is_killed(api, tmp_path):
    program = (
        "import os, sys, restmeter\nwith restmeter.record(sys.argv[1], out='run'): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, api], cwd=tmp_path).returncode == 9
    wait_for(lambda: json.loads((tmp_path / "run/run.json").read_text())["ending"] == "stopped")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "one"}, "must be API/TOOL/RUN"),
        ({"timeout": 30}, 'timeout is 30, but must be a duration, such as "30s"'),
        ({"command": "uvicorn shop:app"}, "must be a list of words"),
        ({"script": "none.py"}, "script names none.py, which is not a file"),
    ],
)
def test_bad_arguments(api, arguments, message):
    with pytest.raises(RestmeterError, match=message), restmeter.record(api, **arguments):
        pass


@pytest.fixture
def unused_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.mark.parametrize(
    ("label", "is_kept"),
    [
        ("tests/test_users.py::TestApi::token::test_expiry", True),
        ("test_a.py::test_login[ann%40example.org]", False),
        ("test_a.py::test_login[s3cr3t-t0ken]", False),
    ],
)
def test_redaction_keeps_a_tests_name_but_no_secret_in_it(label, is_kept):
    headers = f"X-Restmeter-Test: {label}\r\nAuthorization: Bearer s3cr3t-t0ken\r\n".encode()
    row = RecordingRedactor({})(Row(1.0, method=b"GET", path=b"/", request_headers=headers))
    logged = header(row.request_headers, "x-restmeter-test")
    assert logged.partition("[")[0] == label.partition("[")[0]
    assert (logged == label) == is_kept
