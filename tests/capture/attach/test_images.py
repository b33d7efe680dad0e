"""Attached images, built and run by a real engine."""

import json
import time

import containers
import proxy_harness as harness
import pytest
import spring_example
from builders import rows
from containers import ask, container
from measured_runs import assert_exact_to_the_request, final_counts, lines_by_request
from python_shop import write_shop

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


@pytest.fixture(scope="module", autouse=True)
def engine(request):
    with containers.in_use(getattr(request, "param", "podman")):
        yield


def await_proxy(name):
    deadline = time.monotonic() + containers.PATIENCE
    while "Recording http" not in (logs := ask("logs", name)).stderr:
        running = ask("inspect", "--format={{.State.Running}}", name).stdout == "true\n"
        assert running, logs
        assert time.monotonic() < deadline
        time.sleep(0.5)


def get(name, *paths):
    return ask("exec", name, *containers.PYTHON, "-c", CLIENT, *paths).stdout.splitlines()


def mounted(results):
    results.chmod(0o777)
    return f"--volume={results}:/results"


@containers.on(*containers.ENGINES)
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
        ask("kill", "--signal", signal, name)
        assert int(ask("wait", name).stdout) == status

    (run,) = rows("metrics", tmp_path, "--spec", spring_example.SPEC)
    assert (run["api"], run["tool"], run["run"], run["budget_s"]) == ("library", "curl", "1", 120)
    assert (run["requests"], run["responses_2xx"], run["operations_covered"]) == (30, 20, 2)
    assert 0 < coverage()[0] < run["line_coverage"]
    assert harness.manifest(out)["ending"] == ending
    assert (out / "run.json").stat().st_uid != 0
    assert bool(list(out.glob("interactions/*.parquet"))) == (signal == "TERM")
    assert " -Xmx256m" in (out / "logs/api.log").read_text()


@containers.on(*containers.ENGINES)
def test_results_that_the_user_cannot_write_are_named(tmp_path):
    tmp_path.chmod(0o755)
    with container(containers.attached_spring_image(), f"--volume={tmp_path}:/results") as name:
        assert int(ask("wait", name).stdout) == 2
        assert "user 1234 cannot write to /results" in ask("logs", name).stderr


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
        ask("kill", "--signal", "TERM", name)
        assert int(ask("wait", name).stdout) == 7
    (run,) = rows("metrics", results)
    assert (run["api"], run["tool"]) == ("restmeter-test-plain", "unknown")
    assert (run["requests"], run["line_coverage"]) == (1, None)


def record_in(image, results, *paths):
    """The run of a container that got these requests, and what the container said."""
    results.mkdir()
    with container(image, mounted(results), "-eAPI=shop", "-eTOOL=t", "-eRUN=1") as name:
        await_proxy(name)
        assert [answer[:3] for answer in get(name, *paths)] == ["200"] * len(paths)
        ask("stop", "--time=120", name)
        return results / "shop/t/1", ask("logs", name).stderr


def test_a_python_image_has_its_code_measured(tmp_path):
    write_shop(tmp_path, 8000)
    files = {name.replace("/", "-"): tmp_path / name for name in ("server.py", "shop/till.py")}
    dockerfile = (
        f"FROM {containers.python_image()}\nWORKDIR /app\nCOPY server.py .\n"
        f"COPY shop-till.py shop/till.py\nUSER {containers.NON_ROOT}\n"
        "EXPOSE 8000\nCMD python3 server.py 8000\n"
    )
    base = containers.build("shop", dockerfile, files)
    image = containers.attached("shop-attached", base, "--code", "shop", "--per-request")
    run, said = record_in(image, tmp_path / "results", "/buy/1", "/look")
    assert "counts 1 Python file" in said
    assert "C tracer" not in said
    assert final_counts(run)[:2] == [11, 18]
    assert [len(lines_by_request(run)[seq]) for seq in (0, 1, 2)] == [7, 2, 2]
    assert_exact_to_the_request(run)


def test_a_node_image_has_its_code_measured(tmp_path):
    (app := tmp_path / "app").mkdir()
    (app / "never.js").write_text("exports.a = 1;\n")
    (app / "server.js").write_text(
        'require("http").createServer((request, response) => {\n'
        '  if (request.url === "/a") {\n'
        '    return response.end("a");\n'
        "  }\n"
        '  response.end("other");\n'
        '}).listen(8000, "127.0.0.1");\n'
    )
    image = containers.attached("node-attached", containers.node_image(app), "--code", "/app")
    run, _ = record_in(image, tmp_path / "results", "/a")
    assert final_counts(run)[:2] == [5, 7]
    assert rows("metrics", run)[0]["line_coverage_at_start"] == 2 / 7


def test_an_image_records_grpc_with_and_without_tls(tmp_path):
    (results := tmp_path / "results").mkdir()
    image = containers.attached_etcd_image()
    with container(image, mounted(results), "-eAPI=etcd", "-eTOOL=t", "-eRUN=1") as name:
        await_proxy(name)
        secure = ["--endpoints=https://localhost:9090", "--cacert=/results/etcd/t/1/proxy.pem"]
        ask("exec", name, "etcdctl", "--endpoints=127.0.0.1:9090", "put", "a", "1")
        assert ask("exec", name, "etcdctl", *secure, "get", "a").stdout == "a\n1\n"
        ask("kill", name)
    assert [(row["path"], row["status"]) for row in harness.rows(results / "etcd/t/1")] == [
        (b"/etcdserverpb.KV/Put", 200),
        (b"/etcdserverpb.KV/Range", 200),
    ]
