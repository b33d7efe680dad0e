"""The recording proxy beside RESTgym's: requests a second, memory and disk. Needs Linux's /proc.

One process is both the API and its clients. It replays `data.rows`, and counts every answer.
"""

import asyncio
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict, deque
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

import data
import uvloop
from harness import RESTMETER, baseline, report, restgym_checkout

from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic.recorded import read_exchanges

CLIENTS, WARM_UP, TIMED, ROUNDS, LONG = 4, 200, 2000, 7, 1_000_000
NOISE = 0.03  # so much slower still counts as equal
_FRAMING = re.compile(
    r"(?im)^(content-length|transfer-encoding|content-encoding|connection|expect|upgrade):.*\n"
)
_LENGTH = re.compile(rb"\r\nContent-Length: (\d+)\r\n")


def messages(seed):
    """Pairs of a request and its response, but for the few that would not pass either proxy."""

    def message(line, headers, body):
        body = body.encode()
        head = f"{line}\r\nContent-Length: {len(body)}\r\n{_FRAMING.sub('', headers)}\r\n"
        return head.encode() + body

    for method, path, headers, body, _, status, *reply, _ in data.rows(2 * LONG, seed):
        if method not in ("HEAD", "CONNECT") and re.fullmatch(r"/[!-~]*", path):
            request = message(f"{method} {path} HTTP/1.1", headers, body)
            yield request, message(f"HTTP/1.1 {status} X", *reply)


class Peer(asyncio.Protocol):
    """Calls `on_message` with the first line of each whole message."""

    def __init__(self, on_message):
        self.on_message, self.buffer = on_message, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, part):
        self.buffer += part
        head, found, body = self.buffer.partition(b"\r\n\r\n")
        if found and len(body) >= int(_LENGTH.search(head + found)[1]):
            self.buffer = b""
            self.on_message(self.transport, head.partition(b"\r\n")[0])


async def replay(api, port, pairs, keep_alive):
    loop, due = asyncio.get_running_loop(), defaultdict(deque)

    def answer(transport, line):
        transport.write(due[line].popleft())
        if not due[line]:
            del due[line]

    async def client():
        answers, transport = asyncio.Queue(), None
        for request, response in pairs:
            if transport is None:
                peer = Peer(lambda _, line: answers.put_nowait(line))
                transport, _ = await loop.create_connection(lambda p=peer: p, "127.0.0.1", port)
            due[request.partition(b"\r\n")[0]].append(response)
            transport.write(request)
            async with asyncio.timeout(60):
                # Requests with one first line may overtake each other, and swap their answers.
                if not (line := await answers.get()).endswith(b" X"):
                    sys.exit(f"The proxy answered {line} to {request[:200]}")
            if not keep_alive:
                transport.close()
                transport = None
        if transport:
            transport.close()

    async with await loop.create_server(lambda: Peer(answer), sock=api.dup()):
        await asyncio.gather(*[client() for _ in range(CLIENTS)])


class Proxy:
    def __init__(self, process, api, port, run):
        self.process, self.api, self.port, self.run = process, api, port, run
        self.pairs, self.answered = messages(seed=0), 0

    def send(self, count, keep_alive=True):
        """Requests a second, and the proxy's microseconds of CPU for each."""
        pairs = list(islice(self.pairs, count))
        start, cpu = time.perf_counter(), self._cpu()
        uvloop.run(replay(self.api, self.port, iter(pairs), keep_alive))
        self.answered += len(pairs)
        return len(pairs) / (time.perf_counter() - start), (self._cpu() - cpu) * 1e6 / len(pairs)

    def memory_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) >> 10

    def disk_mb(self):
        return sum(file.stat().st_size for file in self.run.rglob("*") if file.is_file()) / 2**20

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait()

    def _cpu(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def started(restmeter=RESTMETER, checkout=None):
    """The proxy of that restmeter or, given its checkout, RESTgym's."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as root, socket.create_server(("127.0.0.1", 0)) as api:
        run = Path(root, "results/api/tool/1")
        run.mkdir(parents=True)
        target = f"http://127.0.0.1:{api.getsockname()[1]}"
        command = [*restmeter, "record", "--target", target, "--listen", str(port), "--out", run]
        if checkout:  # its own command line, but on loopback and with no files left in the home
            command = [Path(sys.executable).with_name("mitmdump"), "-p", str(port)]
            command += ["--mode", f"reverse:{target}/"]
            command += ["-s", checkout / "infrastructure/mitmproxy/store-interactions.py"]
            command += ["--listen-host", "127.0.0.1", "--set", f"confdir={root}"]
        names = {**os.environ, "API": "api", "TOOL": "tool", "RUN": "1"}
        with Path(root, "output").open("w") as out:
            process = subprocess.Popen(command, cwd=root, env=names, stdout=out, stderr=out)
        proxy = Proxy(process, api, port, run)
        try:
            while not _listens(port):
                if process.poll() is not None:
                    sys.exit(Path(root, "output").read_text())
                time.sleep(0.05)
            proxy.send(WARM_UP)
            yield proxy
        finally:
            proxy.stop()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def speed(checkout):
    with ExitStack() as stack:
        proxies = {"now": started(), "before": started(baseline())}
        if checkout:
            proxies["RESTgym"] = started(checkout=checkout)
        proxies = {name: stack.enter_context(proxy) for name, proxy in proxies.items()}
        _rates(proxies)
        _disk([proxy for name, proxy in proxies.items() if name != "before"])


def _rates(proxies):
    """The proxies take turns, so that a busy moment of the machine does not decide."""
    for keep_alive in (True, False):
        rounds = [[p.send(TIMED, keep_alive) for p in proxies.values()] for _ in range(ROUNDS)]
        best = dict(zip(proxies, map(max, zip(*rounds, strict=True)), strict=True))
        figures = [
            f"{name} {rate:,.0f} ({cpu:,.0f} µs CPU each)"
            + (f": {best['now'][0] / rate:.2f}x" if name != "now" else "")
            for name, (rate, cpu) in best.items()
        ]
        report(
            f"recording, requests a second, {'with' if keep_alive else 'without'} keep-alive",
            "; ".join(figures),
            f"no slower than before, within {NOISE:.0%}",
            best["now"][0] >= (1 - NOISE) * best["before"][0],
        )


def _disk(proxies):
    for proxy in proxies:
        proxy.stop()
    sizes = [proxy.disk_mb() for proxy in proxies]
    ratio = sizes[1] / sizes[0] if sizes[1:] else None
    report(
        f"disk for {proxies[0].answered:,} recorded requests",
        "; RESTgym ".join(f"{mb:.2f} MB" for mb in sizes) + (f": 1/{ratio:.1f}" if ratio else ""),
        "a fifth of RESTgym's",
        ratio and ratio >= 5,
    )


def endurance(requests=LONG):
    with started() as proxy:
        memory = []
        while proxy.answered < requests:
            proxy.send(min(10_000, requests - proxy.answered))
            memory.append(proxy.memory_mb())
        proxy.stop()
        rows = sum(map(len, read_exchanges(proxy.run, Keep.ALL, [])))
        tenth = max(1, len(memory) // 10)
        early, late = max(memory[:tenth]), max(memory[-tenth:])
        report(
            f"recording {proxy.answered:,} requests",
            f"{rows:,} rows, {proxy.disk_mb():.0f} MB on disk; at most {early} MB of memory in "
            f"the first tenth, and {late} MB in the last",
            "flat memory, no row lost",
            rows == proxy.answered and late <= 1.2 * early,
        )


PARTS = {"speed": lambda: speed(restgym_checkout()), "endurance": endurance}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
