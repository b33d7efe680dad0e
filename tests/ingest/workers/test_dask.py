"""A real scheduler and two worker processes, all on loopback."""

import json
import logging
import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from builders import Request, write_run

from restmeter import RestmeterError, Study
from restmeter.ingest.workers import cluster

pytestmark = pytest.mark.slow
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address, and the workers' processes. No two share a temporary folder."""
    with ExitStack() as stack:

        def start(role, *args):
            home = tmp_path_factory.mktemp(role)
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *args, *LOOPBACK]
            process = subprocess.Popen(command, cwd=home, env=os.environ | {"TMPDIR": str(home)})
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = tmp_path_factory.mktemp("dask") / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        options = ("--scheduler-file", file, "--no-nanny", "--nthreads", "1")
        workers = [start("worker", *options) for _ in range(2)]
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        with cluster.connect(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_worker_is_killed_midway(dask, tree, tmp_path, views_of, local_views, caplog):
    address, workers = dask

    def kill_after_the_first_run(record):
        if record.getMessage().startswith("pets/tool0/0: "):
            workers[0].kill()
        return True

    caplog.set_level(logging.INFO, "restmeter")
    caplog.handler.addFilter(kill_after_the_first_run)
    try:
        study = Study.ingest(tree / "results", db=tmp_path / "s.duckdb", scheduler=address)
    finally:
        caplog.handler.removeFilter(kill_after_the_first_run)
    assert workers[0].wait(60) == -9
    assert views_of(study, tree) == local_views


def test_a_large_run_comes_in_pieces(dask, tmp_path):
    bodies = [random.Random(n).randbytes(1 << 20).hex() for n in range(17)]
    run = write_run(tmp_path, [Request(n, "GET /pets", 200, b) for n, b in enumerate(bodies)])
    with Study(run, scheduler=dask[0]) as study:
        found = study.sql(
            "select response_body from _store.requests join _store.runs using (run_id) order by seq"
        )
    assert [body.decode() for (body,) in found.rows()] == bodies


def test_workers_of_another_version_are_refused(dask, tree, monkeypatch):
    monkeypatch.setattr(cluster, "code_digest", lambda: "another")
    with pytest.raises(RestmeterError, match="another restmeter"):
        Study(tree, scheduler=dask[0]).metrics()
