"""One run on a real engine."""

import io
import json
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import containers
import docker_engine
import pytest
from attempts import API, CLIENT, SERVER, attempt_of, facts, logged, run, tool
from containers import on_engine
from proxy_harness import timed_lines

from restmeter.errors import RestmeterError
from restmeter.experiment import engine, images, tunnel
from restmeter.experiment.attempt import carry_out, remove_leftovers
from restmeter.experiment.container_output import STREAMS
from restmeter.experiment.definition import Api, Tool
from restmeter.experiment.preparing import prepare
from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic import restgym

pytestmark = pytest.mark.slow

LOOK_AROUND = """
import glob, json, socket
get("/books")
print(json.dumps({
    "interfaces": [name for _, name in socket.if_nameindex()],
    "runs": glob.glob("/results/*/*/*"),
    "specifications": sorted(os.listdir("/specifications")),
    "variables": [os.environ[name] for name in ("TIME_BUDGET", "SPEC", "PORT")],
}))
"""


@pytest.fixture(scope="module", params=containers.ENGINES)
def host(request):
    with containers.in_use(request.param) as address:
        yield address


@pytest.fixture(autouse=True)
def client(host, tmp_path):
    with closing(engine.connect()) as client:
        yield client
        assert not ours(client, tmp_path)
        assert not client.api.networks(filters=label(tmp_path))


def label(folder):
    return {"label": f"{engine.RESULTS_LABEL}={folder / 'results'}"}


def ours(client, folder):
    found = client.api.containers(all=True, filters=label(folder))
    return {container["Labels"].get("restmeter.role"): container["Id"] for container in found}


def boxed(code, **settings):
    command = ("${PYTHON}", "-uc", CLIENT + code)
    return Tool("fuzz", image=on_engine(containers.python_image()), command=command, **settings)


def boxed_api(**settings):
    command = ["python3", "-c", SERVER, "8080"]
    dockerfile = f"FROM {containers.python_image()}\nEXPOSE 8080\nCMD {json.dumps(command)}\n"
    image = containers.attached("shop-attached", containers.build("shop", dockerfile))
    return Api("shop", image=on_engine(image), **settings)


def test_a_run_is_cut_off_limited_and_has_its_last_dump(tmp_path, client):
    (spec := tmp_path / "openapi.yaml").write_text("openapi: 3.0.0\npaths: {}\n")
    (tmp_path / "results/books/fuzz/another-run").mkdir(parents=True)
    api = Api(
        "books", image=on_engine(containers.attached_spring_image()), spec=spec, cpus=2, memory_gb=2
    )
    attempt, settings = attempt_of(tmp_path, api, boxed(LOOK_AROUND, memory_gb=0.5), 90), {}

    def look(phase):
        if phase == "running":
            for role, name in ours(client, tmp_path).items():
                settings[role] = client.api.inspect_container(name)["HostConfig"]

    assert prepare(attempt.experiment) == {}
    assert carry_out(attempt, threading.Event(), look) is None
    assert json.loads((attempt.folder / "logs/fuzz-stdout.log").read_text()) == {
        "interfaces": ["lo"],
        "runs": ["/results/books/fuzz/run-1"],
        "specifications": [
            "books-openapi.json",
            "books-openapi.yaml",
            "books.yaml",
            "openapi.yaml",
        ],
        "variables": ["2", "/specifications/books.yaml", "9090"],
    }
    limits = {r: (s["Memory"], s["NanoCpus"], s["Privileged"]) for r, s in settings.items()}
    assert limits == {"api": (2**31, 2e9, False), "tool": (2**29, 1e9, False)}
    [row] = logged(attempt)
    assert max(p.stat().st_mtime for p in attempt.folder.rglob("*.exec")) > row["started_at"]
    assert facts(attempt)["images"]["api"]["id"].startswith("sha256:")


def test_an_api_that_is_killed_fails_the_run(tmp_path, client):
    attempt = attempt_of(tmp_path, boxed_api(), boxed("time.sleep(600)"))

    def kill(phase):
        if phase == "running":
            client.api.kill(ours(client, tmp_path)["api"])

    assert "API ended with status 137 during the run" in carry_out(attempt, threading.Event(), kill)
    assert "Recording" in (attempt.folder / "logs/shop-stderr.log").read_text()
    assert "GET / " in (attempt.folder / "logs/api.log").read_text()
    assert "GET / " not in (attempt.folder / "logs/shop-stderr.log").read_text()


def test_an_api_that_never_starts(tmp_path):
    command = ("python3", "-uc", "import time; print('stuck'); time.sleep(600)")
    api = Api(
        "shop", image=on_engine(containers.python_image()), command=command, start_timeout_s=1
    )
    assert "did not answer GET / within 1 s" in run(attempt_of(tmp_path, api, boxed("")))


def test_a_container_is_restarted_until_it_crashes(tmp_path):
    code = "get('/'); print('once'); again = os.path.exists('/tmp/x'); "
    code += "open('/tmp/x', 'w'); sys.exit(139 * again)"
    attempt = attempt_of(tmp_path, boxed_api(), boxed(code, restart=True))
    assert "the tool ended with status 139" in run(attempt)
    assert (attempt.folder / "logs/fuzz-stdout.log").read_text() == "once\nonce\n"


def test_a_container_that_names_its_seed_gets_the_next_at_each_start(tmp_path):
    code = "get('/'); print(sys.argv[1]); sys.exit(139 * (sys.argv[1] == '9'))"
    attempt = attempt_of(tmp_path, boxed_api(), boxed(code, restart=True, args=("${SEED}",)))
    assert "the tool ended with status 139" in run(replace(attempt, seed=7))
    assert (attempt.folder / "logs/fuzz-stdout.log").read_text() == "7\n8\n9\n"


@pytest.mark.parametrize("outbound", [False, True], ids=["cut off", "with a network"])
def test_a_plain_api_and_a_container(tmp_path, outbound):
    code = "import socket; get('/mixed'); print(len(socket.if_nameindex()) > 1)"
    attempt = attempt_of(tmp_path, API, boxed(code, outbound_network=outbound))
    assert run(attempt) is None
    assert [row["path"] for row in logged(attempt)] == [b"/mixed"]
    assert (attempt.folder / "logs/fuzz-stdout.log").read_text() == f"{outbound}\n"


def test_a_tool_without_python_borrows_one_or_is_named_before_the_run(tmp_path, monkeypatch):
    java = Tool("fuzz", image=on_engine(containers.java_image()), command=("java", "-version"))
    attempt = attempt_of(tmp_path, API, java)
    monkeypatch.setattr(tunnel, "PYTHON_IMAGE", "localhost/NO-SUCH-NAME")
    assert "needs python3 to reach shop" in prepare(attempt.experiment)["pairs/shop/fuzz"]
    monkeypatch.setattr(tunnel, "PYTHON_IMAGE", on_engine(containers.python_image()))
    assert prepare(attempt.experiment) == {}
    assert "the tool sent no request" in run(attempt)


def test_a_gpu_that_a_manifest_requires_is_missed_before_the_run(tmp_path):
    attempt = attempt_of(tmp_path, API, boxed("", gpu=True, min_gpus=1, min_vram_gb=4000))
    assert "requires 1 GPU of 4000 GB" in prepare(attempt.experiment)["tools/fuzz"]


@pytest.mark.parametrize("outbound", [False, True], ids=["cut off", "with a network"])
def test_a_container_and_a_plain_tool(tmp_path, outbound):
    api = boxed_api(outbound_network=outbound, start_timeout_s=30)
    attempt = attempt_of(tmp_path, api, tool("get('/mixed')"))
    assert run(attempt) is None
    assert [row["path"] for row in logged(attempt)] == [b"/mixed"]


def test_a_failed_build_does_not_hold_up_the_others(tmp_path, client):
    (tmp_path / "data.txt").write_text("data")
    tools = []
    for name in ("data", "absent"):
        dockerfile = tmp_path / f"{name}.Dockerfile"
        dockerfile.write_text(f"FROM scratch\nLABEL restmeter.test=1\nCOPY {name}.txt /\n")
        tools.append(Tool(name, dockerfile=dockerfile, context=tmp_path))
    experiment = attempt_of(tmp_path, boxed_api(), tools[0]).experiment
    causes = prepare(replace(experiment, tools=tuple(tools)))
    client.api.remove_image(images.image_name(tools[0]))
    assert list(causes) == ["tools/absent"]
    assert "cannot build" in causes["tools/absent"]
    assert "absent.txt" in causes["tools/absent"]


def built(tmp_path, client, text):
    """What the image from this Dockerfile has in /in. Its context has a file and results."""
    (tmp_path / "data.txt").write_text("data")
    (tmp_path / "results").mkdir(exist_ok=True)
    (tmp_path / "results/large").touch()
    (tmp_path / ".dockerignore").write_text(".dockerignore\nDockerfile\n")
    (tmp_path / "Dockerfile").write_text(text)
    program = Tool("fuzz", dockerfile=tmp_path / "Dockerfile", context=tmp_path)
    assert prepare(attempt_of(tmp_path, API, program).experiment) == {}
    look = "import os; print({n: oct(os.stat(f'/in/{n}').st_mode)[-3:] for n in os.listdir('/in')})"
    image = images.image_name(program)
    try:
        return engine.output_in_image(client, tmp_path / "results", image, ["python3", "-c", look])
    finally:
        client.api.remove_image(image)


def test_a_dockerfile_may_use_what_buildkit_has(tmp_path, client):
    text = f"""FROM --platform=$BUILDPLATFORM {on_engine(containers.python_image())}
        COPY --chmod=751 . /in/
        RUN --mount=type=tmpfs,target=/scratch : > /scratch/file
    """
    if not containers.is_docker_in_use():  # it would ask a registry for that platform's image
        text = text.replace("--platform=$BUILDPLATFORM ", "")
    assert built(tmp_path, client, text) == b"{'data.txt': '751'}\n"


@pytest.mark.parametrize("command", [True, False], ids=["with its command", "without"])
def test_a_base_image_may_be_the_one_that_copies(tmp_path, client, monkeypatch, command):
    text = f"FROM {on_engine(containers.python_image())}\nONBUILD COPY data.txt /in/\n"
    base = "localhost/restmeter-test-onbuild:1"
    list(client.api.build(fileobj=io.BytesIO(text.encode()), tag=base, rm=True))
    if not command:
        monkeypatch.setenv("PATH", "")
    assert built(tmp_path, client, f"FROM {base}\n").startswith(b"{'data.txt'")


def test_the_docker_context_is_followed(tmp_path, host, monkeypatch):
    on_engine(containers.python_image())
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "config"))
    monkeypatch.delenv("DOCKER_HOST")
    docker_engine.docker(host, "context", "create", "vm", f"--docker=host={host}", check=True)
    monkeypatch.setenv("DOCKER_CONTEXT", "elsewhere")
    with pytest.raises(RestmeterError, match="DOCKER_CONTEXT is 'elsewhere'"):
        engine.connect()
    monkeypatch.delenv("DOCKER_CONTEXT")
    docker_engine.docker(host, "context", "use", "vm", check=True)
    with closing(engine.connect()) as client:
        assert client.command_variables == {"DOCKER_CONTEXT": "vm"}
        text = f"FROM {containers.python_image()}\nCOPY --chmod=600 data.txt /in/\n"
        assert built(tmp_path, client, text) == b"{'data.txt': '600'}\n"


def test_only_our_own_leftovers_are_removed(tmp_path, client):
    first = attempt_of(tmp_path, API, boxed(""))
    attempts = [first, replace(first, run="run-2"), attempt_of(tmp_path / "other", API, first.tool)]
    image = on_engine(containers.python_image())
    made = [client.containers.create(image, "sh", labels=engine.run_labels(a)).id for a in attempts]

    def left():
        found = client.api.containers(all=True, filters={"label": engine.RESULTS_LABEL})
        return [name in {container["Id"] for container in found} for name in made]

    remove_leftovers(first.experiment, ["run-1"])
    assert left() == [False, True, True]
    remove_leftovers(first.experiment)
    assert left() == [False, False, True]
    remove_leftovers(attempts[2].experiment)


# Like RESTgym's images: it logs probes, answers 502 at first, and samples on its own schedule.
LIKE_RESTGYM = """
import http.server, itertools, os, sqlite3, threading, time
os.chdir("/results/{API}/{TOOL}/{RUN}".format(**os.environ))
os.mkdir("code-coverage")
def sample():
    for number in itertools.count():
        with open(f"code-coverage/jacoco_{number}.csv", "w") as file:
            file.write(str(time.time()))
        time.sleep(2)
threading.Thread(target=sample, daemon=True).start()
log = sqlite3.connect("results.db", isolation_level=None)
log.execute('''create table interactions (id integer primary key, request_method, request_path,
    request_headers, request_content, request_timestamp, response_status_code, response_headers,
    response_content, response_timestamp)''')
class Handler(http.server.BaseHTTPRequestHandler):
    warming = [502]
    def do_GET(self):
        row = self.path, str(self.headers), time.time()
        print('asked for', self.path)
        log.execute("insert into interactions values (null,'GET',?,?,'',?,200,'','',0)", row)
        self.send_error(self.warming.pop() if self.warming else 404)
http.server.HTTPServer(("127.0.0.1", 9090), Handler).serve_forever()
"""


def test_an_image_like_restgyms_gets_its_next_sample(tmp_path):
    dockerfile = f"FROM {containers.python_image()}\nCOPY bash libtinfo.so.6 /bin/\n"
    files = {"bash": Path("/bin/bash"), "libtinfo.so.6": next(Path("/lib").glob("*/libtinfo.so.6"))}
    image = containers.build("bash", f"{dockerfile}ENV LD_LIBRARY_PATH=/bin\n", files)
    api = Api(
        "shop", image=on_engine(image), command=("python3", "-c", LIKE_RESTGYM), start_timeout_s=120
    )
    attempt = attempt_of(tmp_path, api, boxed("get('/real')"))
    assert run(attempt) is None
    [batch] = restgym.read_exchanges(attempt.folder / "results.db", Keep.ALL, [])
    [row] = batch.to_pylist()
    assert row["path"] == b"/real"
    printed, asked = (timed_lines(attempt.folder / f"logs/shop-{s}.log") for s in STREAMS)
    assert printed[-1][0] == b"asked for /real"
    assert b"GET /real" in asked[-1][0]
    assert min(printed[-1][1], asked[-1][1]) > row["started_at"]
    assert (attempt.folder / "logs/shop-stdout.log").read_text().count("/real") == 1
    assert not (attempt.folder / "logs/api.log").exists()
    assert max(p.stat().st_mtime for p in attempt.folder.rglob("*.csv")) > row["started_at"]


def test_a_base_image_that_the_user_has_built_is_not_replaced(tmp_path, client, write):
    python, base = on_engine(containers.python_image()), "restgym/api-base:trial"
    stage = f"FROM {python} AS trial\nCOPY data.txt /in/\n"
    write(stage, "infrastructure/api/Dockerfile")
    try:
        assert built(tmp_path, client, f"FROM {base}\n").startswith(b"{'data.txt'")
        write(stage.replace("/in/", "/in/edited"), "infrastructure/api/Dockerfile")
        assert built(tmp_path, client, f"FROM {base}\n").startswith(b"{'edited'")
        client.api.tag(python, *base.split(":"))
        assert built(tmp_path, client, f"FROM {base}\n") is None
    finally:
        client.api.remove_image(base)
