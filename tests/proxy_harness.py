"""A misbehaving API, the real proxy as a process, and a client that sends any bytes."""

import http.client
import json
import re
import resource
import socket
import subprocess
import sys
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic.recorded import read_exchanges

PATIENCE = 120
LARGE = 9 << 20  # more than the proxy holds
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"
FIRST, LAST = b"\r\n5\r\nfirst\r\n", b"4\r\nlast\r\n0\r\n\r\n"
WAIT, CLOSE = object(), object()

# What the API does for each first path segment.
SCRIPTS = {
    "gzip": [b"HTTP/1.1 500 X\r\nContent-Encoding: gzip\r\nContent-Length: 3\r\n\r\n\xff\0\xfe"],
    "cut": [b"HTTP/1.1 500 X\r\nContent-Length: 99\r\n\r\nhalf", CLOSE],
    "drop": [CLOSE],
    "garbage": [b"not HTTP\r\n\r\n", CLOSE],
    "status": [b"HTTP/1.1 99999999999 X\r\nContent-Length: 0\r\n\r\n"],
    "hang": [WAIT, CLOSE],
    "hints": [b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 102 X\r\n\r\n" + OK],
    "trailers": [CHUNKED + b"\r\n2\r\nok\r\n0\r\nSum: 1\r\n\r\n"],
    "chunked": [CHUNKED + FIRST + LAST],
    "eof": [b"HTTP/1.0 200 OK\r\n\r\nok", CLOSE],
    "head": [b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"],
    "sse": [CHUNKED + b"Content-Type: text/event-stream\r\n" + FIRST, WAIT, LAST],
    "slow": [CHUNKED + FIRST, WAIT, LAST],
    "upgrade": [b"HTTP/1.1 101 X\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\nhello", WAIT, CLOSE],
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, body))
        echo = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        scripts = SCRIPTS | {"say": [body], "say-and-close": [body, CLOSE]}
        for step in scripts.get(self.path.split("/")[1], [echo]):
            if step is WAIT:
                self.server.gate(self.path).wait(PATIENCE)
            elif step is CLOSE:
                self.close_connection = True
            else:
                self.wfile.write(step)

    def log_message(self, *args):
        """Quiet."""


class Api(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, tls=None, listening=True):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.seen, self.gates, self.thread = [], {}, None
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        if listening:
            self.start()

    def start(self):
        self.server_activate()
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02], daemon=True)
        self.thread.start()

    def gate(self, path):
        return self.gates.setdefault(path, threading.Event())

    def has_seen(self, path):
        return any(seen == path for _, seen, _ in self.seen)

    def handle_error(self, *args):
        """Clients are expected to vanish."""

    def __exit__(self, *args):
        for gate in list(self.gates.values()):
            gate.set()
        if self.thread:
            self.shutdown()
        self.server_close()


class Proxy:
    def __init__(self, process, out):
        self.process, self.out = process, out
        while (line := process.stderr.readline()).startswith(("Code coverage counts", "Left out")):
            pass
        found = re.search(r"Recording (http://127\.0\.0\.1:(\d+))", line)
        assert found, line
        self.url, self.port = found[1], int(found[2])

    def client(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def call(self, path, body=None, method="POST", headers=None):
        client = self.client()
        try:
            client.request(method, path, body, headers or {})
            response = client.getresponse()
            return response.status, response.read()
        finally:
            client.close()

    def send(self, data):
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.sendall(data)
        return connection

    def row(self, path):
        """The one row for `path`, which must be there already."""
        (row,) = [row for row in rows(self.out) if row["path"] == path.encode()]
        return row

    def await_row(self, path):
        wait_for(lambda: any(row["path"] == path.encode() for row in rows(self.out)))
        return self.row(path)

    def stop(self):
        self.process.terminate()
        return self.ended()

    def ended(self):
        output = self.process.stderr.read()
        return self.process.wait(PATIENCE), output

    def kill(self):
        self.process.kill()
        self.process.wait()


def command(target, out, *options):
    fixed = ["--target", target, "--listen", "127.0.0.1:0", "--out", str(out)]
    return [sys.executable, "-m", "restmeter", "record", *fixed, *map(str, options)]


@contextmanager
def recording(target, out, *options, file_limits=None):
    arguments = command(target, out, *options)
    limit = file_limits and (lambda: resource.setrlimit(resource.RLIMIT_NOFILE, file_limits))
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, preexec_fn=limit
    ) as process:
        try:
            yield Proxy(process, out)
        finally:
            process.kill()


@contextmanager
def quiet_recording(target, out, *options):
    """A recording that must end well, and print nothing but its summary."""
    with recording(target, out, *options) as proxy:
        yield proxy
        status, output = proxy.stop()
    assert (status, output.count("\n")) == (0, 1), output


def rows(folder, keep=Keep.ALL, notes=None):
    """Without `notes` to add to, there must be none."""
    found = [] if notes is None else notes
    result = [row for batch in read_exchanges(folder, keep, found) for row in batch.to_pylist()]
    assert notes is not None or not found
    return result


def verdicts(folder):
    return [(row["outcome"], row["status"]) for row in rows(folder)]


def manifest(folder):
    return json.loads((folder / "run.json").read_text())


def timed_lines(log):
    """Each line of a log that has a time, with that time. Every entry must fit the log."""
    header, *entries = log.with_name(f"{log.name}.times").read_text("ascii").splitlines()
    assert header == "restmeter-times 1"
    lines, timed = log.read_bytes().split(b"\n")[:-1], []
    for entry in entries:
        count, checksum, at = re.fullmatch(r"(\d+) (\d+) (\d+\.\d{6})", entry).groups()
        assert int(count) > len(timed)
        assert int(checksum) == zlib.crc32(lines[int(count) - 1].rstrip(b"\r"))
        timed += [(line, float(at)) for line in lines[len(timed) : int(count)]]
    return timed


def read_until(connection, end=None):
    """What arrives until `end` has, or until the connection closes."""
    data = b""
    with suppress(ConnectionResetError):
        while not (end and end in data) and (part := connection.recv(65536)):
            data += part
    return data


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
