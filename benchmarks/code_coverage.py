"""What measuring an API's code costs: sampled against the bare coverage tool, and per request.

One client sends requests over one connection, through the proxy in every case. The Spring example,
Kinto and json-server each run in all three ways at once, which take turns of one sampling interval.
"""

import argparse
import http.client
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import coverage
import spring_example
from foreign_apis import installed
from harness import RESTMETER, report
from measured_runs import recorded
from tiny_jvm import free_port

from restmeter.capture import jacoco

WARM_UP_S, INTERVAL_S = 20, 5
ANYONE = json.dumps({"permissions": {"write": ["system.Everyone"]}})


def spring(folder, port):
    agent = f"JAVA_TOOL_OPTIONS=-javaagent:{jacoco.agent_jar()}=output=none"
    command = [word for word in spring_example.command(port) if "Tiered" not in str(word)]
    paths = [
        "/books",
        "/books?format=EBOOK",
        "/books/1",
        "/books/99",
        "/branches",
        "/books?sort=title",
    ]
    return command, ["env", agent, *command], ["--classes", spring_example.build_jar()], [], paths


def kinto(folder, port):
    command, source = installed.kinto(folder, port)
    (folder / "tool").mkdir()
    (folder / "tool/coverage").symlink_to(Path(coverage.__file__).parent)
    python, *rest = command
    bare = ["env", "PYTHONPATH=tool", python, "-m", "coverage", "run", "--branch", "--source=kinto"]
    setup = [
        "/v1/buckets/a",
        "/v1/buckets/a/collections/c",
        "/v1/buckets/a/collections/c/records/r",
    ]
    paths = ["/v1/", "/v1/buckets/b", *setup, "/v1/buckets/a/collections/c/records?_sort=id"]
    return command, [*bare, *rest], ["--code", source], setup, paths


def json_server(folder, port):
    command, source = installed.json_server(folder, port)
    paths = ["/posts", "/posts/1", "/posts/99", "/posts?_sort=id&_page=1", "/posts?_embed=comments"]
    return (
        command,
        ["env", f"NODE_V8_COVERAGE={folder}/v8", *command],
        ["--code", source],
        [],
        paths,
    )


APIS = {"Spring example": spring, "Kinto": kinto, "json-server": json_server}


def send(port, method, paths, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as client:
        for path in paths:
            client.request(method, path, body, {"Content-Type": "application/json"})
            client.getresponse().read()


def ms_a_request(port, paths, seconds):
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        send(port, "GET", paths * 10)
        count += 10 * len(paths)
    return 1000 * (time.perf_counter() - start) / count


def time_each_way(name, folder, rounds):
    """Milliseconds a request: with the tool alone, sampled, and per request."""
    with ExitStack() as stack:
        ports = []
        for way in ("bare", "sampled", "exact"):
            (folder / way).mkdir()
            command, bare, options, setup, paths = APIS[name](folder / way, port := free_port())
            options = [*options, *["--per-request"] * (way == "exact")]
            start = ([], bare) if way == "bare" else (options, command)
            ports.append(stack.enter_context(recorded(folder / way, port, *start)).port)
            send(ports[-1], "PUT", setup, ANYONE)
            ms_a_request(ports[-1], paths, WARM_UP_S)
        times = [[ms_a_request(port, paths, INTERVAL_S) for port in ports] for _ in range(rounds)]
    return map(statistics.median, zip(*times, strict=True))


def compare(name, folder, rounds):
    tool, sampled, exact = time_each_way(name, folder, rounds)
    figure = (
        f"{sampled:.2f} ms a request; {tool:.2f} with its tool alone: {sampled / tool - 1:+.0%}"
    )
    report(f"{name}, sampled", figure, "under +10%", sampled < 1.1 * tool)
    target = ("under 1.5", exact < 1.5 * sampled) if APIS[name] is spring else ("", None)
    figure = f"{exact:.2f} ms a request: {exact / sampled:.2f} times as long as sampled"
    report(f"{name}, per request", figure, *target)


def storage(folder, requests):
    """Kinto has the most lines to a request, and seeded queries make them vary."""
    command, _, options, setup, paths = kinto(folder, port := free_port())
    words = [
        "_sort=-id",
        "_limit=1",
        "_limit=x",
        "_fields=a",
        "_since=1",
        "min_a=1",
        "in_a=1,2",
        "like_a=b",
    ]
    chance = random.Random(1)
    queries = (chance.sample(words, chance.randrange(4)) for _ in range(requests - len(setup)))
    targets = (f"{chance.choice(paths).partition('?')[0]}?{'&'.join(each)}" for each in queries)
    with recorded(folder, port, [*options, "--per-request"], command) as api:
        send(api.port, "PUT", setup, ANYONE)
        send(api.port, "GET", targets)
    log, sizes = api.out / "code-coverage/requests.jsonl", []
    in_run, sets = log.stat().st_size / 1e6, log.read_text().count('"new_set"')
    for study in (folder / "with.duckdb", folder / "without.duckdb"):
        subprocess.run(
            [*RESTMETER, "ingest", api.out, "--db", study], check=True, capture_output=True
        )
        sizes.append(study.stat().st_size / 1e6)
        log.unlink(missing_ok=True)
    in_study = sizes[0] - sizes[1]
    figure = (
        f"{in_run:.1f} MB more in the run, {in_study:.1f} MB in a study; {sets:,} distinct sets"
    )
    report(
        f"The lines of {requests:,} requests to Kinto",
        figure,
        "under 20 MB",
        max(in_run, in_study) < 20,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--requests", type=int, default=100_000, help="whose lines are stored")
    parser.add_argument("--api", action="append", choices=APIS)
    arguments = parser.parse_args()
    for api in arguments.api or APIS if arguments.rounds else ():
        with tempfile.TemporaryDirectory() as scratch:
            compare(api, Path(scratch), arguments.rounds)
    if arguments.requests:
        with tempfile.TemporaryDirectory() as scratch:
            storage(Path(scratch), arguments.requests)
