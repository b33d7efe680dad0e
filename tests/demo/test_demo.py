import json
import re
import shlex
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import html

from restmeter.cli import cli
from restmeter.demo import service
from restmeter.demo.proxy import recording
from restmeter.demo.tour import record_demo
from restmeter.errors import RestmeterError


def restmeter(*arguments, env=None):
    result = CliRunner().invoke(cli, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder and the last output of two demos, run with a proxy variable that leads nowhere."""
    out = tmp_path_factory.mktemp("my demo")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = {"HTTP_PROXY": nowhere, "http_proxy": nowhere, "NO_PROXY": "", "no_proxy": ""}
        restmeter("demo", "--out", out, env=env)
        (out / "results/notes.txt").write_text("mine")
        return out, restmeter("demo", "--out", out, env=env)


def test_every_request_and_exception_is_counted(demo):
    out, _ = demo
    rows = json.loads(restmeter("metrics", out / "study.duckdb", "--format", "json"))
    assert sorted((row["tool"], row["run"]) for row in rows) == [
        (tool, run) for tool in ("fuzzer", "walker") for run in ("run-1", "run-2")
    ]
    for row in rows:
        log = (out / "results/calls" / row["tool"] / row["run"] / "logs/api.log").read_text()
        assert (row["requests"], row["operations_total"]) == (300, 11)
        assert row["responses_5xx"] == log.count("Traceback") > 0
        assert (row["operations_covered"] == 11) == (row["tool"] == "walker")


def test_bug_hunter_is_the_client_that_found_more_bugs(demo):
    out, printed = demo
    source = Path(service.__file__).read_text().splitlines()
    bugs = {number for number, line in enumerate(source, 1) if "# Bug" in line}
    found = {"fuzzer": 0, "walker": 0}
    for row in json.loads(restmeter("metrics", out / "study.duckdb", "--format", "json")):
        logs = out / "results/calls" / row["tool"] / row["run"] / "logs"
        lines = re.findall(r'service\.py", line (\d+)', (logs / "api.log").read_text())
        hit = bugs & set(map(int, lines))
        assert (row["fault_causes"], row["estimated_causes"]) == (len(hit), 0)
        assert (logs / "api.log.times").stat().st_size
        found[row["tool"]] += len(hit)
    assert found["fuzzer"] > found["walker"]
    assert re.findall(r"^(\w+) .*Bug Hunter", printed, re.MULTILINE) == ["fuzzer"]
    page = html.fromstring((out / "report.html").read_bytes())
    table = "//details[summary/h3 = 'REST League by causes']"
    (winner,) = page.xpath(f"{table}//tr[td = 'Bug Hunter']/td[1]")
    assert winner.text_content() == "fuzzer"


def test_the_first_suggestion_shows_causes(demo):
    command = shlex.split(demo[1].partition("run:\n\n")[2].partition("\n")[0])
    assert "ZeroDivisionError at room_statistics" in restmeter(*command[1:])


def test_the_suggested_query_runs(demo):
    _, printed = demo
    assert "Definitions: default." in printed
    command = shlex.split(
        printed.partition("try:")[2].partition("\nThe report")[0].replace("\\\n", "")
    )
    assert "POST /calls/{call_id}/accept" in restmeter(*command[1:])


def test_it_ends_with_a_report_and_the_command_that_serves_it(demo):
    out, printed = demo
    assert str(out / "report.html") in printed
    assert shlex.split(printed.splitlines()[-1])[1:] == ["serve", str(out / "study.duckdb")]
    assert "walker" in (out / "report.html").read_text()


def test_a_second_demo_deletes_nothing(demo):
    assert (demo[0] / "results/notes.txt").read_text() == "mine"


def test_real_results_are_left_alone(tmp_path):
    (tmp_path / "results").mkdir()
    with pytest.raises(RestmeterError, match="results was not made by the demo"):
        record_demo(tmp_path)
    assert list(tmp_path.rglob("*")) == [tmp_path / "results"]


def test_a_proxy_that_does_not_start_is_quoted(tmp_path):
    proxy = recording("", tmp_path / "run", "a/b/c", tmp_path / "proxy.log")
    with pytest.raises(RestmeterError, match=r"did not start.*proxy\.log is: \w+"), proxy:
        pytest.fail("the proxy started without a target")
