"""Writes a small threaded API in Python that needs only the standard library."""

import json
import sys

SERVER = """\
import json, os, signal, sys, threading, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from shop import till

def tidy_up():
    time.sleep(0.5)
    till.tidy()

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, name, *rest = self.path.split("/")
        if name == "stream":
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            time.sleep(600)
        if name == "later":
            threading.Thread(target=tidy_up).start()
        try:
            status, body = 200, getattr(till, name, os.getpid)(*map(int, rest))
        except Exception:
            status, body = 500, "it failed"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass

signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
TILL = """\
import os

LIMIT = 10


def buy(count):
    if count > LIMIT:
        return "refused"
    return str(
        count * 2
    )


def share(people):
    total = 12
    if people == 3:
        total = None  # the bug
    return total // people


def look():
    while True:  # pragma: no branch
        return "full"


def tidy():
    open("tidied", "w").close()


def unused():
    return os.sep
"""
NEVER_LOADED = "def migrate(old):\n    if old:\n        return 1\n    return 2\n"
PATHS = {"/buy/{count}": {"get": {}}, "/share/{people}": {"get": {}}, "/look": {"get": {}}}
SPECIFICATION = {"openapi": "3.0.3", "info": {"title": "Shop"}, "paths": PATHS}


def write_shop(folder, port, python=sys.executable):
    """Returns its command. Its package is `shop`."""
    (folder / "shop/scripts").mkdir(parents=True)
    (folder / "server.py").write_text(SERVER)
    (folder / "shop/__init__.py").write_text("")
    (folder / "shop/till.py").write_text(TILL)
    (folder / "shop/scripts/migrate.py").write_text(NEVER_LOADED)
    (folder / "openapi.json").write_text(json.dumps(SPECIFICATION))
    return [python, "-B", "server.py", port]


def write_suite(path, lines, specification=None):
    """A test for each request, such as `PUT /a {}`, or for each list of them."""
    cases = []
    for test in lines:
        steps = []
        for line in [test] if isinstance(test, str) else test:
            method, target, *body = line.split(" ", 2)
            target, _, query = target.partition("?")
            step = {"operation": f"{method} {target}"}
            step["query"] = dict(pair.split("=") for pair in query.split("&") if pair)
            if body:
                step |= {"content_type": "application/json", "body": json.loads(body[0])}
            steps.append(step)
        cases.append({"name": test if isinstance(test, str) else test[-1], "steps": steps})
    suite = {"restmeter_suite": 1, "api": "shop", "seed": 0, "cases": cases}
    if specification:
        suite["specification"] = json.dumps(specification)
    path.write_text(json.dumps(suite))
    return path
