"""Run folders of gRPC calls, written without a server."""

from contextlib import closing
from urllib.parse import quote

from grpc_harness import generated

from restmeter.proxy_addons.folder import RunFolder
from restmeter.proxy_addons.grpc_calls import frame, http_status
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import Log

m = generated()[0]
GRPC = b"content-type: application/grpc\r\n"


def framed(messages):
    """Bytes stay as they are."""
    if isinstance(messages, bytes):
        return messages
    messages = messages if isinstance(messages, list) else [messages]
    return b"".join(frame(message.SerializeToString()) for message in messages)


def call(
    method, request=b"\0" * 5, response=b"", code=0, says="", headers=b"", trailers=b"", **row
):
    """`method` is like `Shop/GetItem`, or a whole path."""
    path = (method if method.startswith("/") else f"/shop.v1.{method}").encode()
    sent, got = framed(request), framed(response)
    trailers += b"grpc-message: %s\r\n" % quote(says).encode() if says else b""
    trailers += b"" if code is None else b"grpc-status: %d\r\n" % code
    fields = {
        "method": b"POST",
        "path": path,
        "request_headers": b"host: 127.0.0.1:50051\r\nte: trailers\r\n" + GRPC + headers,
        "request_body": sent,
        "request_size": len(sent),
        "status": http_status(code or 0, path),
        "response_headers": GRPC + trailers,
        "response_body": got,
        "response_size": len(got),
        "outcome": "cut" if code is None else "answered",
    }
    return Row(0, **fields | row)


def rest(method, path, status=200):
    headers = b"content-type: application/json\r\n"
    return Row(
        0, 0, method.encode(), path.encode(), b"", b"", 0, status, headers, b"{}", 2, "answered"
    )


def write_calls(folder, rows):
    run = RunFolder(folder, {"api": "shop", "tool": "client", "run": folder.name})
    with closing(Log(folder)) as log:
        for at, row in enumerate(rows, 1_800_000_000):
            log.append(row._replace(started_at=at, responded_at=at + 0.5))
    run.close("stopped")
    return folder
