"""The demo API's HTTP server. To run it alone: python -m restmeter.demo.api --port 8000"""

import argparse
import json
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, TextIO
from urllib.parse import parse_qsl

from restmeter.demo import SPECIFICATION
from restmeter.demo.operations import Operation, load_operations
from restmeter.demo.service import Json, Refusal, Request, Service

_LARGEST_BODY = 1 << 20


class Server(ThreadingTCPServer):
    """The demo API with all its data, which lasts until the server is closed.

    It listens on loopback only, and starts with no rooms and the two accounts of `ACCOUNTS`.
    """

    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, log: TextIO) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.service, self.operations = Service(), load_operations()
        self.log, self.lock = log, threading.Lock()

    def routes(self, path: str) -> dict[str, tuple[Operation, str]]:
        """For each method that `path` has, the operation and the path's parameter."""
        return {
            operation.method: (operation, "".join(found.groups()))
            for operation in self.operations
            if (found := re.fullmatch(re.sub(r"\{\w+}", "([^/]+)", operation.path), path))
        }


class Handler(BaseHTTPRequestHandler):
    """Answers the requests of one connection, by calling the server's `Service`."""

    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def answer(self) -> None:
        """Answer one request, of any method."""
        path, _, query = self.path.partition("?")
        routes = self.server.routes(path)
        try:
            status, text = self._call_operation(path, routes, query, self._read_body())
        except Refusal as refusal:
            status, text = refusal.status, json.dumps({"message": str(refusal)})
        self.send_response(status)
        if status == 405:
            self.send_header("Allow", ", ".join(routes))
        if self.close_connection:
            self.send_header("Connection", "close")
        if status != 204:
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        if status != 204 and self.command != "HEAD":
            self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer
    do_HEAD = do_OPTIONS = do_TRACE = do_QUERY = answer

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing. The log is for exceptions, and the proxy keeps the requests."""

    def _read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        is_stated = re.fullmatch("[0-9]{1,9}", length) and "Transfer-Encoding" not in self.headers
        if is_stated and int(length) <= _LARGEST_BODY:
            return self.rfile.read(int(length))
        self.close_connection = True
        raise Refusal(400, f"send a Content-Length of at most {_LARGEST_BODY}")

    def _call_operation(
        self, path: str, routes: dict[str, tuple[Operation, str]], query: str, body: bytes
    ) -> tuple[int, str]:
        """The status and the body of the answer. A bug's exception is logged, and gives 500."""
        if (self.command, path) == ("GET", "/openapi.json"):
            return 200, SPECIFICATION.read_text(encoding="utf-8")
        if self.command not in routes:
            raise Refusal(405 if routes else 404, "there is no such operation")
        operation, path_id = routes[self.command]
        service = self.server.service
        user = service.tokens.get(self.headers.get("Authorization", "").removeprefix("Bearer "), "")
        if operation.needs_login and not user:
            raise Refusal(401, "log in first, and send Authorization: Bearer TOKEN")
        fields = _json_object(body) if self.command == "POST" else dict(parse_qsl(query, True))
        with self.server.lock:
            try:
                result = getattr(service, operation.name)(Request(user, path_id, fields))
                return operation.success, json.dumps(result)
            except Refusal:
                raise
            except Exception as error:
                heading = f"{datetime.now(UTC).isoformat()} ERROR {self.command} {path}"
                print(f"{heading}\n{traceback.format_exc()}", file=self.server.log, flush=True)
                return 500, json.dumps({"exception": type(error).__name__, "message": str(error)})


def _json_object(body: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(body or b"{}"), dict):
            return fields
    raise Refusal(400, "the body must be a JSON object")


@contextmanager
def running_api(log: Path) -> Iterator[str]:
    """A fresh API in a thread of this process. Yields its URL; tracebacks are added to `log`."""
    with log.open("a", encoding="utf-8") as file, Server(0, file) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve restmeter's demo API on loopback.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: 8000)")
    parser.add_argument("--log", type=Path, help="file for tracebacks (default: standard error)")
    options = parser.parse_args()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            log = options.log and stack.enter_context(options.log.open("a", encoding="utf-8"))
            server = stack.enter_context(Server(options.port, log or sys.stderr))
        except (OSError, OverflowError) as error:
            parser.error(f"cannot start: {error}. Try another --port or --log.")
        print(f"Serving {server.url} (see /openapi.json)", file=sys.stderr, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
