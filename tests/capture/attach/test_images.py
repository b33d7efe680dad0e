"""Attached images, built and run by a real engine."""

import json
import time

import containers
import proxy_harness as harness
import pytest
import spring_example
from builders import rows
from containers import container, podman

pytestmark = pytest.mark.slow

CLIENT = """
import http.client, sys
for path in sys.argv[1:]:
    client = http.client.HTTPConnection("127.0.0.1", 9090)
    client.request("GET", path, headers={"X-Restmeter-Probe": "1"} if "probe" in path else {})
    response = client.getresponse()
    print(response.status, response.read().decode())
"""
API = """
import http.server, json, os, signal, sys
signal.signal(signal.SIGTERM, lambda *_: os._exit(7))
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers()
        processes = [name for name in os.listdir("/proc") if name.isdigit()]
        seen = [self.headers["X-Key"], self.headers["X-Mine"], sys.argv[1:], len(processes)]
        self.wfile.write(json.dumps(seen).encode())
http.server.HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
"""


def await_proxy(name):
    deadline = time.monotonic() + containers.PATIENCE
    while "Recording http" not in (logs := podman("logs", name)).stderr:
        running = podman("inspect", "--format={{.State.Running}}", name).stdout == "true\n"
        assert running, logs
        assert time.monotonic() < deadline
        time.sleep(0.5)


def get(name, *paths):
    return podman("exec", name, *containers.PYTHON, "-c", CLIENT, *paths).stdout.splitlines()


def mounted(results):
    results.chmod(0o777)
    return f"--volume={results}:/results"


@pytest.mark.parametrize(
    ("signal", "status", "ending"), [("TERM", 143, "stopped"), ("KILL", 137, None)]
)
def test_a_stopped_container_leaves_a_whole_run(tmp_path, signal, status, ending):
    out = tmp_path / "library/curl/1"
    names = ["-eAPI=library", "-eTOOL=curl", "-eRUN=1", "-eTIME_BUDGET=2"]
    options = [mounted(tmp_path), *names, "-eJAVA_TOOL_OPTIONS=-Xmx256m"]

    def coverage():
        query = "select line_coverage from coverage_samples order by elapsed_s"
        return [row["line_coverage"] for row in rows("sql", out, query)]

    def has_a_report_after_the_traffic():
        *lines, _ = (out / "code-coverage/dumps.jsonl").read_text().split("\n")
        stems = [dump["stem"] for dump in map(json.loads, lines) if dump.get("requests") == 30]
        return any((out / f"code-coverage/{stem}.xml.gz").exists() for stem in stems)

    with container(containers.attached_spring_image(), *options) as name:
        await_proxy(name)
        harness.wait_for(lambda: list(out.glob("code-coverage/*.exec")))
        answers = get(name, "/probe", *["/books", "/branches", "/nothing"] * 10)
        assert [answer[:3] for answer in answers] == ["404", *["200", "200", "404"] * 10]
        if signal == "KILL":
            harness.wait_for(has_a_report_after_the_traffic)
        podman("kill", "--signal", signal, name)
        assert int(podman("wait", name).stdout) == status

    (run,) = rows("metrics", tmp_path, "--spec", spring_example.SPEC)
    assert (run["api"], run["tool"], run["run"], run["budget_s"]) == ("library", "curl", "1", 120)
    assert (run["requests"], run["responses_2xx"], run["operations_covered"]) == (30, 20, 2)
    assert 0 < coverage()[0] < run["line_coverage"]
    assert harness.manifest(out)["ending"] == ending
    assert (out / "run.json").stat().st_uid != 0
    assert bool(list(out.glob("interactions/*.parquet"))) == (signal == "TERM")
    assert " -Xmx256m" in (out / "logs/api.log").read_text()


def test_results_that_the_user_cannot_write_are_named(tmp_path):
    tmp_path.chmod(0o755)
    with container(containers.attached_spring_image(), f"--volume={tmp_path}:/results") as name:
        assert int(podman("wait", name).stdout) == 2
        assert "user 1234 cannot write to /results" in podman("logs", name).stderr


def test_another_language_with_a_shell_a_login_and_an_addon(tmp_path):
    (tmp_path / "api.py").write_text(API)
    (tmp_path / "mine.py").write_text('def request(flow):\n flow.request.headers["X-Mine"] = "m"')
    user = {"name": "ann", "fixedHeaders": [{"name": "X-Key", "value": "secret"}]}
    (tmp_path / "auth.json").write_text(json.dumps({"auth": [user]}))
    command = '(: &); exec python3 /api.py "$WORD"'  # the first part leaves an orphan
    dockerfile = f"FROM {containers.python_image()}\nCOPY api.py /\nEXPOSE 8000\nCMD {command}\n"
    base = containers.build("plain", dockerfile, {"api.py": tmp_path / "api.py"})
    options = ["-s", tmp_path / "mine.py", "--auth", tmp_path / "auth.json"]
    (results := tmp_path / "results").mkdir()

    image = containers.attached("plain-attached", base, *options)
    with container(image, mounted(results), "-eWORD=a b") as name:
        await_proxy(name)
        # The orphan was reaped, which leaves process 1, the recorder, the API and this client.
        assert get(name, "/") == ['200 ["secret", "m", ["a b"], 4]']
        podman("kill", "--signal", "TERM", name)
        assert int(podman("wait", name).stdout) == 7
    (run,) = rows("metrics", results)
    assert (run["api"], run["tool"]) == ("restmeter-test-plain", "unknown")
    assert (run["requests"], run["line_coverage"]) == (1, None)
