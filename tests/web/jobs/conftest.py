import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from experiments import until
from python_shop import write_suite

from restmeter import RestmeterError
from restmeter.config.settings import Settings
from restmeter.web.jobs import Jobs


class Shop(BaseHTTPRequestHandler):
    """Fails at /bug, and holds its answer to /wait until the test opens the server's `door`."""

    def do_GET(self):
        self.server.got.append(self.path)
        if self.path == "/wait":
            self.server.door.wait()
        with suppress(OSError):
            self.send_response(500 if self.path == "/bug" else 200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        server.got, server.door = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.door.set()
        server.shutdown()


@pytest.fixture
def open_jobs(tmp_path, api):
    """Makes `Jobs` as a server does at its start. By default, one job `shop` replays 3 tests."""
    write_suite(tmp_path / "suite.json", ["GET /look", "GET /bug", "GET /wait"])
    shop = f'[jobs.shop]\nreplay = "suite.json"\ntarget = "http://127.0.0.1:{api.server_port}"\n'
    opened = []

    def open_jobs(more="", *, whole=None, **options):
        (tmp_path / "ours.toml").write_text(whole or f'{shop}timeout = "2m"\n{more}')
        opened.append(Jobs(Settings({"config": tmp_path / "ours.toml"}), **options))
        return opened[-1]

    yield open_jobs
    for jobs in opened:
        for execution in jobs.running() * 2:
            with suppress(RestmeterError):
                jobs.stop(execution.job, kill=True)


@pytest.fixture
def ended():
    """Waits for the end of an execution, and returns it as it then stands."""

    def ended(jobs, execution):
        until(lambda: jobs.execution(execution.job, execution.id).ended_at)
        return jobs.execution(execution.job, execution.id)

    return ended
