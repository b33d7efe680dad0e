"""The served pages and the report of a study of 660 runs: `python benchmarks/pages.py [RUNS]`.

The first study is that of `scale.py`. The second has the corpus's WireMock runs under the same
names, for their bodies and their lines of code. Both are kept for the next time.

A client follows the links from the overview, and times the first visit to three pages of each kind.
A kind is a path with a set of parameters.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
from data import CACHE, cached, corpus
from harness import RESTMETER, measure, report
from lxml import html
from scale import FULL, link_tree

OF_EACH_KIND = 3
FILES = ("/report", "/request/body", "/sql/rows")
# What only a form leads to.
TYPED = [
    "/compare?a=api0/tool0/0&b=api0/tool0/1",
    "/requests?text=nowhere-to-be-found",
    "/requests?text=mappings&status=5XX",
    "/requests?status=418",
    "/operations?top-operations.q=mappings",
    "/sql?q=select+*+from+runs",
]
WHOLE_VIEW = "/sql?q=select+*+from+run_metrics&"  # its time is the query's more than the page's


def study(name, runs, *options, **tree):
    def build(folder):
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            link_tree(Path(scratch), runs, **tree)
            db = folder / "study.duckdb"
            measure(*RESTMETER, "ingest", f"{scratch}/results", "--db", db, *options)

    return cached(f"pages-{name}-{runs}", build) / "study.duckdb"


def fetch(address):
    start = time.perf_counter()
    with build_opener(ProxyHandler({})).open(address) as response:
        return response.read(), time.perf_counter() - start


def kind_of(address):
    parts = urlsplit(address)
    return parts.path, *sorted(name.rpartition(".")[2] for name in parse_qs(parts.query))


def crawl(start):
    """Each page's seconds. The SQL box's own links run whole views, and so are no pages to time."""
    token = urlsplit(start).query
    waiting = deque([start, *(urljoin(start, f"{typed}&{token}") for typed in TYPED)])
    seconds, kinds, known = {}, Counter(), set(waiting)
    while waiting:
        address = waiting.popleft()
        content, seconds[address] = fetch(address)
        for link in html.fromstring(content).xpath("//a/@href"):
            link = urljoin(address, link).partition("#")[0]
            kind = kind_of(link)
            is_page = kind[0] not in FILES and "download" not in kind
            is_page &= not (kind[0] == "/sql" and "q" in kind) and kind.count("sort") < 2
            if is_page and link not in known and kinds[kind] < OF_EACH_KIND:
                known.add(link)
                kinds[kind] += 1
                waiting.append(link)
    return seconds


def serve(name, path, is_full):
    began = time.perf_counter()
    command = [*RESTMETER, "serve", path, "--listen", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http\S+", server.stderr.readline())[0]
            for work, page in (("the overview", "/"), ("conformance, the last", "/conformance")):
                fetch(address.replace("/?", f"{page}?"))
                report(
                    f"{name}: from the start to {work}",
                    f"{time.perf_counter() - began:.0f} s",
                    "",
                    None,
                )
            seconds = crawl(address)
            time.sleep(2)  # as a user takes to type it
            _, query_s = fetch(address.replace("/?", WHOLE_VIEW))
            memory = psutil.Process(server.pid).memory_info().rss / 2**20
        finally:
            server.terminate()
    times, slowest = sorted(seconds.values()), max(seconds, key=seconds.get)
    figure = f"median {times[len(times) // 2]:.2f} s, slowest {times[-1]:.2f} s"
    figure += f" ({urlsplit(slowest).path})"
    report(f"{name}: {len(times)} pages", figure, "1 s", times[-1] < 1 if is_full else None)
    report(f"{name}: all of run_metrics in the SQL box", f"{query_s:.2f} s", "", None)
    report(f"{name}: the server's memory at the end", f"{memory:.0f} MB", "", None)


def write_report(name, path, is_full):
    with tempfile.TemporaryDirectory() as scratch:
        usage = measure(*RESTMETER, "report", path, "-o", out := Path(scratch, "r.html"))
        size = out.stat().st_size / 1e6
    report(
        f"{name}: the report", f"{size:.1f} MB, in {usage}", "20 MB", size < 20 if is_full else None
    )


def main(runs):
    CACHE.mkdir(exist_ok=True)
    studies = {"50k requests a run": study("scale", runs, "--no-bodies")}
    if originals := corpus():
        studies["bodies and lines"] = study(
            "wiremock", runs, originals=originals, source="wiremock"
        )
    for name, path in studies.items():
        serve(name, path, runs == FULL)
        write_report(name, path, runs == FULL)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else FULL)
