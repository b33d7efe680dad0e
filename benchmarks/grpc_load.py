"""gRPC through the proxy: calls a second beside a direct connection, and memory.

The server is the tests' grpcio shop, and this process is its client.
"""

import sys
import tempfile
import time
from collections import deque
from contextlib import contextmanager
from pathlib import Path

import psutil
from harness import report

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from grpc_harness import shop_client, shop_server
from proxy_harness import recording

from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic.recorded import read_exchanges

TIMED, ROUNDS, MESSAGES, CALLS = 2000, 3, 100_000, 100_000


@contextmanager
def through_proxy(server):
    """A client, the proxy's process and the recording."""
    with (
        tempfile.TemporaryDirectory() as folder,
        recording(server.url, Path(folder)) as proxy,
        shop_client(proxy.url) as client,
    ):
        yield client, psutil.Process(proxy.process.pid), proxy


def call(client, count, at_once):
    """Returns the calls a second."""
    order, waiting, start = client.m.Order(payload=bytes(100)), deque(), time.perf_counter()
    for _ in range(count):
        if at_once == 1:
            client.probe.Once(order)
            continue
        waiting.append(client.probe.Once.future(order))
        if len(waiting) == at_once:
            waiting.popleft().result()
    for each in waiting:
        each.result()
    return count / (time.perf_counter() - start)


def memory_mb(process):
    return process.memory_info().rss >> 20


def speed(server):
    """The two take turns, so that a busy moment of the machine does not decide."""
    with shop_client(server.url) as direct, through_proxy(server) as (client, process, _):
        for at_once in (1, 32):
            cpu = sum(process.cpu_times()[:2])
            rounds = [[call(c, TIMED, at_once) for c in (client, direct)] for _ in range(ROUNDS)]
            cpu_us = (sum(process.cpu_times()[:2]) - cpu) * 1e6 / (TIMED * ROUNDS)
            ours, theirs = map(max, zip(*rounds, strict=True))
            figure = f"{ours:,.0f} ({cpu_us:,.0f} µs CPU each); direct {theirs:,.0f}"
            report(f"unary calls a second, {at_once} at once", figure, "", None)


def read_stream(client, process, pause_s=0):
    """Messages a second, and the memory at each hundredth. The reader stalls at a tenth."""
    order, memory = client.m.Order(payload=bytes(1000), count=MESSAGES), []
    start = time.perf_counter()
    for number, echo in enumerate(client.probe.Many(order)):
        if echo.number != number:
            sys.exit(f"Message {echo.number} came in place of {number}.")
        if number == MESSAGES // 10:
            time.sleep(pause_s)
        if process and number % (MESSAGES // 100) == 0:
            memory.append(memory_mb(process))
    return (number + 1) / (time.perf_counter() - start - pause_s), memory


def long_stream(server):
    with shop_client(server.url) as direct:
        theirs, _ = read_stream(direct, None)
    for pause_s in (0, 10):
        with through_proxy(server) as (client, process, _):
            ours, memory = read_stream(client, process, pause_s)
        early, most = max(memory[:10]), max(memory)
        report(
            f"a stream of {MESSAGES:,} messages of 1 kB"
            + f", unread for {pause_s} s" * (pause_s > 0),
            f"{ours:,.0f} a second, direct {theirs:,.0f}; {early} MB of memory in the first tenth, "
            f"and at most {most} MB",
            "flat memory",
            most <= 1.1 * early,
        )


def endurance(server):
    with through_proxy(server) as (client, process, proxy):
        memory = []
        for _ in range(100):
            call(client, CALLS // 100, 32)
            memory.append(memory_mb(process))
        proxy.stop()
        rows = sum(map(len, read_exchanges(proxy.out, Keep.ALL, [])))
    early, late = max(memory[:20]), max(memory[-20:])
    report(
        f"{CALLS:,} calls on one connection",
        f"{rows:,} rows; at most {early} MB of memory in the first fifth, {late} MB in the last",
        "flat memory, no row lost",
        rows == CALLS and late <= 1.2 * early,
    )


def main():
    with shop_server() as server:
        speed(server)
        long_stream(server)
        endurance(server)


if __name__ == "__main__":
    main()
