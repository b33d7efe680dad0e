"""Records a run of one of four production-mode servers, and says what caused each 5XX."""

import fcntl
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import needs
from buggy_servers.traffic import plan_calls
from proxy_harness import PATIENCE, rows, wait_for
from tiny_jvm import free_port

FOLDER = Path(__file__).resolve().parent
SPEC = FOLDER / "openapi.json"
SOURCES = {
    "fastapi": FOLDER / "python",
    "django": FOLDER / "python",
    "express": FOLDER / "express",
    "go": FOLDER / "go",
}
SERVERS = list(SOURCES)


class Truth(NamedTuple):
    causes: dict[int, str]  # by the seq of each 5XX
    handled: set[int]  # the seq of each request that logged a trace and got a 200


def record_run(server, out, *, clients=1, requests=600, seed=1, new_bug="", source=None):
    """Record a fresh server into the new run folder `out`, and return the Truth.

    `new_bug` adds a bug to POST /orders, and leaves the requests as they are. It is "new-type",
    or "same-type" to raise what that operation's other bugs do. `source` is a `shifted_copy`.
    """
    calls = plan_calls(requests, seed)
    with _recording(server, source or SOURCES[server], Path(out).resolve(), new_bug) as port:
        shares = [calls[first::clients] for first in range(clients)]
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda share: _send(server, port, share), shares))
    return _truth_of(Path(out), calls)


def shifted_copy(server, folder, lines=7):
    """Copy a server's source to `folder`, with every statement moved down by `lines`."""
    shutil.copytree(
        SOURCES[server],
        folder,
        ignore=shutil.ignore_patterns("node_modules", "__pycache__"),
        dirs_exist_ok=True,
    )
    for path in folder.iterdir():
        if path.suffix in (".py", ".js", ".go"):
            path.write_text("\n" * lines + path.read_text())
    return folder


def _send(server, port, calls):
    """Be one keep-alive client."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as client:
        for call in calls:
            headers = {"Content-Type": "application/json"} if call.body else {}
            client.request(call.method, call.path, call.body or None, headers)
            response = client.getresponse()
            response.read()
            # uvicorn hangs up unannounced after an exception, which would drop the next request.
            if server == "fastapi" and response.status == 500:
                client.close()


def _truth_of(run, calls):
    """Find each recorded request by its content, since equal requests fail for the same cause."""
    planned = {(call.path.encode(), call.body): call for call in calls}
    recorded, truth = rows(run), Truth({}, set())
    assert len(recorded) == len(calls)
    for seq, row in enumerate(recorded, 1):
        call = planned[row["path"], row["request_body"] or b""]
        assert row["status"], f"{call} got no answer: {row['error']}"
        if row["status"] >= 500:
            assert call.cause, f"{call} ran into a bug that nobody planned"
            truth.causes[seq] = call.cause
        else:
            assert call.cause in (None, "clerk", "wrapping"), f"{call} missed its bug"
            if call.logs_handled_error:
                truth.handled.add(seq)
    return truth


@contextmanager
def _recording(server, source, out, new_bug):
    """Yields the port of `restmeter record`, which runs the server."""
    environment = os.environ | {
        "NODE_ENV": "production",
        "NODE_PATH": str(SOURCES["express"] / "node_modules"),  # for copies
        "PYTHONDONTWRITEBYTECODE": "1",
        "SHOP_NEW_BUG": new_bug,
    }
    with tempfile.TemporaryDirectory() as scratch:
        address, output = Path(scratch, "address"), Path(scratch, "output")
        start = _prepare_server(server, source, Path(scratch))
        port = free_port()
        command = [sys.executable, "-m", "restmeter", "record", "--out", out]
        command += ["--target", f"http://127.0.0.1:{port}", "--listen", "127.0.0.1:0"]
        command += ["--address-file", address, "--", *(part.format(port=port) for part in start)]
        with output.open("wb") as file:
            record = subprocess.Popen(
                command, cwd=source, env=environment, stdout=file, stderr=file
            )
        try:
            wait_for(lambda: address.exists() or record.poll() is not None)
            assert address.exists(), output.read_text(errors="replace")
            yield urlsplit(address.read_text()).port
        finally:
            record.terminate()
            try:
                record.wait(PATIENCE)
            finally:
                record.kill()


def _prepare_server(server, source, scratch):
    """Build or install what the server needs. Returns its command, with `{port}` to fill in."""
    if server == "fastapi":
        options = ["--host=127.0.0.1", "--port={port}"]
        return [sys.executable, "-m", "uvicorn", *options, "fastapi_shop:app"]
    if server == "django":
        options = ["--bind=127.0.0.1:{port}", "--threads=8", "--no-control-socket"]
        return [sys.executable, "-m", "gunicorn", *options, "django_shop"]
    if server == "express":
        node = needs.program("node")
        _install_express()
        return [node, "shop.js", "{port}"]
    program = str(scratch / "shop")
    _run([needs.program("go"), "build", "-buildvcs=false", "-o", program], source)
    return [program, "{port}"]


def _install_express():
    """npm runs only when the pinned version is not there, and in one process at a time."""
    folder = SOURCES["express"]
    installed = folder / "node_modules/express/package.json"
    with (folder / "package.json").open() as package:
        fcntl.flock(package, fcntl.LOCK_EX)
        pinned = json.load(package)["dependencies"]["express"]
        if not installed.exists() or json.loads(installed.read_text())["version"] != pinned:
            options = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
            _run([needs.program("npm"), "install", *options], folder)


def _run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
