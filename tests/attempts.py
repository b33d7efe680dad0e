"""A small API and tools for it, to carry out single runs with."""

import json
import threading
import time

from restmeter.experiment.attempt import carry_out
from restmeter.experiment.definition import Api, Attempt, Experiment, Tool
from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic import recorded

SERVER = """
import http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    warming = [503, 502]
    def do_GET(self):
        if self.path == "/die":
            os._exit(9)
        print("for", self.headers["Host"], flush=True)
        self.send_response(self.warming.pop() if self.warming else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
CLIENT = """
import http.client, os, sys, time
def get(path):
    connection = http.client.HTTPConnection(os.environ["HOST"], int(os.environ["PORT"]))
    connection.request("GET", path)
    return connection.getresponse().status
"""
API = Api("shop", command=("${PYTHON}", "-c", SERVER, "${API_PORT}"))


def tool(code, **settings):
    return Tool("fuzz", command=("${PYTHON}", "-uc", CLIENT + code), **settings)


def attempt_of(folder, api, tool, budget_s=600, run="run-1"):
    experiment = Experiment(folder, (api,), (tool,), folder / "results", budget_s)
    return Attempt(experiment, api, tool, run)


def run(attempt):
    return carry_out(attempt, threading.Event(), lambda phase: None)


def logged(attempt):
    batches = recorded.read_exchanges(attempt.folder, Keep.ALL, [])
    return [row for batch in batches for row in batch.to_pylist()]


def facts(attempt):
    return json.loads((attempt.folder / "runner.json").read_text())


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
