"""An API with logins, which echoes its token wherever it can."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote, unquote

import pyarrow.parquet as pq
from proxy_harness import PATIENCE, Api

PASSWORD = "pass-w0rd-of-ann"
TOKEN = {"extractFrom": "body", "extractSelector": "/data/0/a~1b", "sendIn": "header"}
TOKEN |= {"sendName": "Authorization", "sendTemplate": "Bearer {token}"}
USER = {"username": "ann", "password": PASSWORD, "usernameField": "u", "passwordField": "p"}
LOGIN = {"endpoint": "/login", "verb": "POST", "contentType": "application/json"}
LOGIN |= {"payloadUserPwd": USER, "token": TOKEN}


def account(**changes):
    login = {key: value for key, value in {**LOGIN, **changes}.items() if value is not None}
    return {"name": "ann", "loginEndpointAuth": login}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        api, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api.seen.append((self.headers, self.path, body))
        if self.path == "/moved":
            self.send(302, b"", {"Location": "/login"})
        elif self.path == "/login" and PASSWORD.encode() in body:
            api.open.wait(PATIENCE)
            api.logins += 1
            api.token = f"s3cret/t0ken+{api.logins}=="
            headers = {"X-Token": api.token, "Set-Cookie": f"sid={api.token}; Path=/"}
            self.send(200, json.dumps({"data": [{"a/b": api.token}]}).encode(), headers)
        elif self.path == "/forbidden" or api.token not in f"{unquote(self.path)}{self.headers}":
            self.send(401, b"")
        else:
            echo = f"{api.token} {quote(api.token, '')} {PASSWORD} {self.path} end".encode()
            if self.path.startswith("/gzip"):
                self.send(500, gzip.compress(echo), {"Content-Encoding": "gzip"})
            else:
                self.send(200, echo, {"X-Token": api.token})

    def send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        """Quiet."""


@contextmanager
def secured(listening=True):
    with Api(listening=listening) as api:
        api.RequestHandlerClass, api.logins, api.token = Handler, 0, "none yet"
        api.open = api.gates["login"] = threading.Event()
        api.open.set()
        yield api


def every_byte(folder):
    """All files, with Parquet and every gzip body inside them unpacked."""
    parts = []
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        parts.append(file.read_bytes())
        if file.suffix == ".parquet":
            rows = pq.ParquetFile(file).read().to_pylist()
            parts += [v if type(v) is bytes else str(v).encode() for r in rows for v in r.values()]
    data = b"\n".join(parts)
    for rest in data.split(b"\x1f\x8b\x08")[1:]:
        try:
            data += gzip.zlib.decompressobj(31).decompress(b"\x1f\x8b\x08" + rest)
        except gzip.zlib.error:
            continue  # three bytes that met by chance
    return data
