"""The recording proxy under 500 connections from `wrk`: how many it serves, and in what memory."""

import asyncio
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import uvloop
from harness import RESTMETER, report

from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic.recorded import read_exchanges
from restmeter.proxy_addons.open_files import raise_limit

CONNECTIONS, SECONDS = 500, 10


class Api(asyncio.Protocol):
    """Answers each request of one connection alike. The proxy has one for each of its clients."""

    def __init__(self, answer, served):
        self.answer, self.served = answer, served

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, part):
        self.served.add(self)
        self.transport.write(self.answer * part.count(b"\r\n\r\n"))


async def crowd(size, max_body, run):
    """The connections that were served, the answers that wrk counted, and the peak memory in MB."""
    served = set()
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (size, b"x" * size)
    loop = asyncio.get_running_loop()
    api = await loop.create_server(lambda: Api(answer, served), "127.0.0.1", 0, backlog=CONNECTIONS)
    target = f"http://127.0.0.1:{api.sockets[0].getsockname()[1]}"
    options = ["--target", target, "--listen", "127.0.0.1:0", "--out", run, "--max-body", max_body]
    proxy = await asyncio.create_subprocess_exec(
        *RESTMETER, "record", *options, stderr=subprocess.PIPE
    )
    try:
        url = (await proxy.stderr.readline()).split()[1]
        load = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", f"--timeout={SECONDS}", url]
        wrk = await asyncio.create_subprocess_exec("wrk", *load, stdout=subprocess.PIPE)
        output = (await wrk.communicate())[0].decode()
        status = Path(f"/proc/{proxy.pid}/status").read_text()
    finally:
        proxy.terminate()
        await proxy.communicate()
        api.close()
    if "errors" in output or "Non-2xx" in output:
        sys.exit(output)
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) >> 10
    return len(served), int(re.search(r"(\d+) requests in", output)[1]), peak


def main():
    raise_limit()
    for size, max_body in (100, "1MB"), (500_000, "1kB"), (500_000, "1MB"):
        with tempfile.TemporaryDirectory() as run:
            served, answers, peak = uvloop.run(crowd(size, max_body, run))
            rows = sum(map(len, read_exchanges(Path(run), Keep.FAULTS, [])))
        report(
            f"{CONNECTIONS} connections, answers of {size:,} bytes, --max-body {max_body}",
            f"{served} served, {answers:,} answers in {SECONDS} s, {rows:,} rows, {peak} MB",
            "all served and logged, in under 250 MB",
            served == CONNECTIONS and rows >= answers and peak < 250,
        )


if __name__ == "__main__":
    main()
