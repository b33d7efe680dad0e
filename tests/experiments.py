"""Small experiments for the runner's tests, and a runner in a process of its own."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
from builders import PETS

PATIENCE = 240
# Both also run inside containers, so they need nothing but Python.
API = """
import http.server, os, sys

class Pets(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/die":
            os._exit(3)
        self.send_response(500 if self.path == "/pets/0" else 200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Pets).serve_forever()
"""
TOOL = """
import http.client, os, sys, time

while True:
    for path in sys.argv[1:]:
        connection = http.client.HTTPConnection(os.environ["HOST"], int(os.environ["PORT"]))
        try:
            connection.request("GET", path)
            connection.getresponse().read()
        except (OSError, http.client.HTTPException):
            pass
        connection.close()
        time.sleep(0.02)
"""
WALKER = ["${PYTHON}", "tool.py", "/pets", "/pets/1", "/pets/0"]


def write_experiment(root, tools=None, apis=("pets",), top="", budget="1s"):
    """Plain commands that are small enough to run side by side on any machine."""
    (root / "api.py").write_text(API)
    (root / "tool.py").write_text(TOOL)
    (root / "pets.json").write_text(json.dumps(PETS))
    text = f'budget = "{budget}"\n{top}\n[limits]\ncpus = 0.1\nmemory_gb = 0.1\nparallel = 2\n'
    command = json.dumps(["${PYTHON}", str(root / "api.py"), "${API_PORT}"])
    for name in apis:
        text += f'[apis.{name}]\nspec = "pets.json"\ncommand = {command}\n'
    for name, command in (tools or {"walker": WALKER}).items():
        text += f"[tools.{name}]\ncommand = {json.dumps(command)}\n"
    (root / "experiment.toml").write_text(text)
    return root / "experiment.toml"


def marked(root, marker, pair="*/*"):
    return sorted(path.parent for path in root.glob(f"results/{pair}/*/{marker}.txt"))


def has_traffic(root):
    with suppress(FileNotFoundError):
        return any(path.stat().st_size for path in root.glob("results/*/*/*/interactions/*"))
    return False


def until(condition, process=None):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        assert not process or process.poll() is None, process.communicate()
        time.sleep(0.05)
    return found


@contextmanager
def started(*arguments, module="restmeter", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)
            process.kill()


def processes_of(root):
    """Those whose command line names this experiment's folder."""
    lines = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
    return [line for line in lines if f"{root}/" in line]
