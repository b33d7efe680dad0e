"""`record --code` on Python APIs, against coverage.py's own figures."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from builders import rows
from foreign_apis import installed
from measured_runs import (
    assert_exact_to_the_request,
    covered_lines,
    final_counts,
    line_of,
    recorded,
    run_in,
)
from python_shop import write_shop
from tiny_jvm import free_port

TILL = "shop/till.py"
SETTINGS = (
    "[run]\nbranch = true\nsigterm = true\nsource = {}\n[report]\ninclude_namespace_packages = true"
)
WORKERS = """\
import asyncio, os, time

def answer(path):
    if path == "/a":
        time.sleep(0.05)
        return b"a%d" % os.getpid()
    return b"other"

def wsgi(environ, start):
    start("200 OK", [])
    return [answer(environ["PATH_INFO"])]

async def asgi(scope, receive, send):
    await asyncio.sleep(0)
    body = await asyncio.to_thread(answer, scope["path"])
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": body})
"""
MANY_THREADS = """\
import sys, threading, time, greenlet

def work():
    time.sleep(0.001)
    frames.append(sys._getframe())  # as an exception does, which keeps the thread's tracer

frames = []
sys.setswitchinterval(1e-5)
for round in range(101):
    threads = [threading.Thread(target=work) for _ in range(8)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        pass
    del frames[:-8]
    if round == 0:
        before = sys.getallocatedblocks()
print((sys.getallocatedblocks() - before) // 800, "blocks a thread", flush=True)
"""
# Kinto runs one more line whenever two stamps fall in one millisecond, so no two may.
KINTO_WITH_A_RISING_CLOCK = """\
import itertools
from kinto.__main__ import main
from kinto.core import utils

utils.msec_time = itertools.count(utils.msec_time()).__next__
main()
"""


def coverage_py_counts(folder, port, command, source, traffic):
    """What `coverage run` gives for the same command and traffic: lines and branches."""
    (folder / "settings").write_text(SETTINGS.format(source))
    (folder / "tool").mkdir()
    (folder / "tool/coverage").symlink_to(Path(__import__("coverage").__file__).parent)
    python, *arguments = [word for word in command if word != "-B"]
    under_coverage = [
        "env",
        "PYTHONPATH=tool",
        python,
        "-m",
        "coverage",
        "run",
        "--rcfile=settings",
    ]
    with recorded(folder, port, [], [*under_coverage, *arguments], "theirs") as api:
        traffic(api)
    report = [sys.executable, "-m", "coverage", "json", "--rcfile=settings", "-q", "-o", "-"]
    totals = json.loads(subprocess.check_output(report, cwd=folder))["totals"]
    names = ("covered_lines", "num_statements", "covered_branches", "num_branches")
    return [totals[name] for name in names]


def shop_traffic(api):
    for line in ("GET /buy/1", "GET /look", "GET /share/3"):
        api.call(line)


def test_the_figures_are_those_of_coverage_py(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    with recorded(tmp_path, port, ["--code", "shop"], command) as api:
        shop_traffic(api)
    assert "counts 3 Python files: 2 in shop, 1 in shop/scripts" in api.said
    assert "Warning" not in api.said
    counts = final_counts(api.out)
    assert counts[:4] == coverage_py_counts(tmp_path, port, command, "shop", shop_traffic)
    assert counts[:2] + counts[4:] == [15, 22, 3, 6]
    (run,) = rows("metrics", api.out)
    assert (run["line_coverage_at_start"], run["line_coverage"]) == (7 / 22, 15 / 22)
    assert [row["check"] for row in rows("check", api.out)] == ["empty-server-log"]


def test_a_killed_worker_and_a_killed_recorder_lose_nothing_that_was_sampled(tmp_path):
    command = " ".join(map(str, write_shop(tmp_path, port := free_port())))
    restarting = ["sh", "-c", f"{command}; exec {command}"]
    with recorded(tmp_path, port, ["--code", "shop", "--interval", "0.1s"], restarting) as api:
        api.call("GET /buy/11")
        first = int(api.call("GET /pid")[1])
        api.await_sample(2)
        os.kill(first, signal.SIGKILL)
        sent = 3
        while api.call("GET /look")[0] != 200:
            sent += 1
        api.await_sample(sent)
        api.process.kill()
    till = tmp_path / TILL
    assert {(TILL, line_of(till, "refused")), (TILL, line_of(till, "full"))} <= covered_lines(
        api.out
    )


def test_threads_that_end_neither_hang_the_api_nor_make_it_grow(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    (tmp_path / "shop/__init__.py").write_text(MANY_THREADS)
    with recorded(tmp_path, port, ["--code", "shop"], command) as api:
        assert api.call("GET /look") == (200, '"full"')
    assert (api.out / "logs/api.log").read_text() == "0 blocks a thread\n"


def test_a_file_that_is_edited_during_the_recording_is_audited(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    with recorded(tmp_path, port, ["--code", "shop"], command) as api:
        api.call("GET /look")
        (tmp_path / TILL).write_text("# More.\n" + (tmp_path / TILL).read_text())
    (finding,) = rows("check", api.out)
    assert "changed during the recording, such as shop/till.py" in finding["message"]


def test_the_apis_own_start_up_file_and_path_still_apply(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    (tmp_path / "own").mkdir()
    (tmp_path / "own/sitecustomize.py").write_text("import sys\nprint('mine', sys.argv)")
    environment = os.environ | {"PYTHONPATH": "own"}
    with recorded(tmp_path, port, ["--code", "shop"], command, environment=environment) as api:
        api.call("GET /look")
    assert "mine ['server.py'" in (api.out / "logs/api.log").read_text()


def test_a_filter_leaves_files_out_while_recording(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    (tmp_path / "shop/old.py").write_text("print 'python 2'\n")
    options = ["--code", ".", "--code-exclude", "scripts", "--code-exclude", "nothing"]
    with recorded(tmp_path, port, [*options, "--code-include", "shop"], command) as api:
        api.call("GET /look")
    assert "It leaves out 2 Python files" in api.said
    assert "nothing matches no file" in api.said
    assert "shop/old.py does not count" in api.said
    assert final_counts(api.out)[:2] == [9, 18]


@pytest.mark.parametrize(
    ("options", "python_flags", "message"),
    [
        (["--code", "openapi.json"], [], "holds no Python, JavaScript, TypeScript or Go files"),
        (["--code", "shop", "--code-exclude", "*"], [], "leave none of the 3 Python files"),
        (["--code", "shop"], ["-I"], "No Python process has started restmeter's agent"),
        (["--code", "shop", "--classes", "shop"], [], "Keep one kind"),
        (["--per-request"], [], "--per-request needs code to measure"),
    ],
)
def test_what_cannot_be_measured_is_said_at_the_start(tmp_path, options, python_flags, message):
    python, _, script, port = write_shop(tmp_path, free_port())
    start = f"import sys; sys.path.append('.'); exec(open({script!r}).read())"
    command = [python, *python_flags, "-c", start, port]
    target = ["--target", f"http://127.0.0.1:{port}", "--listen", "127.0.0.1:0", "--out", "run"]
    result = run_in(tmp_path, "record", *target, *options, "--", *command)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "run/run.json").exists()


@pytest.mark.slow
def test_code_that_the_api_does_not_load_is_said_at_the_start_and_audited(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    shutil.copytree(tmp_path / "shop", tmp_path / "checkout")
    with recorded(tmp_path, port, ["--code", "checkout"], command) as api:
        assert "None of the Python code in" in api.said
        api.call("GET /look")
    findings = run_in(tmp_path, "check", "run", "--format", "json").stdout
    assert "class-mismatch" in findings


@pytest.mark.slow
@pytest.mark.parametrize(
    "server",
    [
        "gunicorn workers:wsgi --workers 2 --threads 2 --bind 127.0.0.1:{}",
        "gunicorn workers:wsgi --workers 2 --preload --max-requests 3 --bind 127.0.0.1:{}",
        "uvicorn workers:asgi --workers 2 --lifespan off --port {}",
    ],
)
@pytest.mark.parametrize("mode", [[], ["--per-request"]])
def test_workers_threads_and_coroutines_are_all_measured(tmp_path, server, mode):
    (source := tmp_path / "workers.py").write_text(WORKERS)
    program, *arguments = server.format(port := free_port()).split()
    command = [Path(sys.executable).with_name(program), *arguments]
    with recorded(tmp_path, port, ["--code", "workers.py", *mode], command) as api:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(api.call, ["GET /a"] * 12))
        assert api.call("GET /b") == (200, "other")
    assert final_counts(api.out)[:4] == [10 if program == "gunicorn" else 12, 14, 2, 2]
    if mode:
        assert_exact_to_the_request(api.out)
        (found,) = rows(
            "code-coverage", api.out, "--line", f"workers.py:{line_of(source, 'sleep(0.')}"
        )
        assert (found["seq"], found["requests"]) == (1, 12)


@pytest.mark.slow
def test_another_python_gets_a_coverage_py_of_its_own(tmp_path):
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    pythons = [*versions.glob("3.9.*/bin/python"), *Path("/usr/bin").glob("python3.9")]
    if not pythons:
        pytest.skip("needs Python 3.9, which not every system has a package of")
    command = write_shop(tmp_path, port := free_port(), pythons[0])
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    with recorded(tmp_path, port, ["--code", "shop"], command, environment=environment) as api:
        shop_traffic(api)
    assert "Warning" not in api.said
    assert list(tmp_path.glob("cache/restmeter/coverage-*/coverage/tracer.cpython-39*"))
    assert final_counts(api.out)[:2] == [14, 21]  # it compiles `while True` to nothing


def kinto_traffic(api):
    statuses = [
        api.call(*request)[0]
        for request in (
            ["GET /v1/"],
            ["PUT /v1/buckets/a", {"permissions": {"write": ["system.Everyone"]}}],
            ["PUT /v1/buckets/a/collections/c", {}],
            ["POST /v1/buckets/a/collections/c/records", {"data": {"n": 1}}],
            ["GET /v1/buckets/a/collections/c/records?_sort=n&min_n=0"],
            ["GET /v1/nothing"],
        )
    ]
    assert statuses == [200, 201, 201, 201, 200, 404]


@pytest.mark.slow
def test_kinto_sampled_and_by_request(tmp_path):
    command, source = installed.kinto(tmp_path, port := free_port())
    (tmp_path / "start.py").write_text(KINTO_WITH_A_RISING_CLOCK)
    theirs = coverage_py_counts(tmp_path, port, command, "kinto", kinto_traffic)
    for name, mode in (("sampled", []), ("exact", ["--per-request"])):
        with recorded(tmp_path, port, ["--code", source, *mode], command, name) as api:
            kinto_traffic(api)
        assert final_counts(api.out)[:4] == theirs
    assert_exact_to_the_request(api.out)
    assert covered_lines(api.out) == covered_lines(tmp_path / "sampled")
