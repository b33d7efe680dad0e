"""How fast runs are read and measured. Run it as `python benchmarks/analysis.py [PART...]`."""

import json
import random
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import data
from data import run_of
from harness import RESTMETER, baseline, in_turns, measure, report, restgym_checkout, speed_up

FLOOR = """
import sqlite3, sys, duckdb, pyarrow
sqlite3.connect(sys.argv[1]).execute('''select request_method, request_path, request_timestamp,
    response_status_code, case when response_status_code >= 500 then response_content end
    from interactions''').fetchall()
"""
# RESTgym's processor on one run. It needs neither Docker nor its progress bar for that.
PROCESSOR = """
import sys
from unittest.mock import Mock
sys.dont_write_bytecode = True
checkout, root, run = sys.argv[1:]
sys.path.insert(0, checkout + "/src")
sys.modules.update({name: Mock() for name in ("docker", "rich", "rich.progress")})
import common, process_results
common.RESTGYM_BASE_DIR = root
process_results.process_run(run, 1, 1, Mock(), None)
"""
SUMMARY = {
    "count": "requests",
    "2XX": "responses_2xx",
    "4XX": "responses_4xx",
    "5XX": "responses_5xx",
    "covered_operations": "operations_covered",
    "unique_5XX": "unique_faults",
    **{kind: f"{kind}_coverage" for kind in ("branch", "line", "method")},
}


def metrics():
    run = run_of(100_000)
    commands = (sys.executable, "-c", FLOOR, run / "results.db"), (*RESTMETER, "metrics", run)
    floor, small, old = in_turns(*commands, (*baseline(), "metrics", run), rounds=7)
    report("metrics, 100k, against the baseline", speed_up(old, small)[1], "", None)
    ratio = small.wall / floor.wall
    report("metrics, 100k", f"{small}; {ratio:.1f}x the floor of {floor}", "2x", ratio <= 2)
    large = measure(*RESTMETER, "metrics", run_of(1_000_000), repeat=2)
    ratio = large.wall / small.wall
    met = ratio <= 12 and large.peak_mb < 1000
    report("metrics, 1M", f"{large}; {ratio:.1f}x the time of 100k", "12x, 1 GB", met)


def restgym():
    if not (checkout := restgym_checkout()):
        return report("RESTgym's processor", "not run: give RESTGYM=checkout", "80x", None)
    run = run_of(100_000)
    with tempfile.TemporaryDirectory() as scratch:  # the processor writes into the log
        root = shutil.copytree(run.parents[3], Path(scratch, "copy"))
        copy = root / run.relative_to(run.parents[3])
        theirs = measure(sys.executable, "-c", PROCESSOR, checkout, root, copy)
        summary = json.loads((copy / "summary.json").read_text())
    options = ("--definitions", "restgym", "--format", "json")
    ours = measure(*RESTMETER, "metrics", run, *options, repeat=5)
    (row,) = json.loads(ours.stdout)
    expected = summary["interactions"] | summary["final_code_coverage"]
    if wrong := [name for key, name in SUMMARY.items() if abs(row[name] - expected[key]) > 1e-9]:
        sys.exit(f"RESTgym differs in {wrong}: {expected} against {row}")
    ratio = theirs.wall / ours.wall
    figure = f"{theirs} against {ours}: {ratio:.0f}x, equal summaries"
    return report("RESTgym's processor, 100k", figure, "80x", ratio >= 80)


def buckets():
    from restmeter.config.fault_rules import FaultRules
    from restmeter.faults.buckets import Bucketer

    rng = random.Random(0)
    shared = [f"frame{n}" for n in range(300)]
    causes = [" ".join([*rng.sample(shared, 20), f"Error{n}"]) for n in range(5000)]
    bodies = [f"{cause} id={n}" for n, cause in enumerate(causes * 10)]
    rng.shuffle(bodies)
    fast, ours = _timed(lambda: list(map(Bucketer(FaultRules(0.7, ())).add, bodies)))
    # Each cause has one bucket. The plain algorithm needs minutes, so it gets every 100th body.
    numbers, firsts, slow = {}, [], 0
    for index, (body, found) in enumerate(zip(bodies, ours, strict=True)):
        expected = {numbers.setdefault(body.partition(" id=")[0], len(numbers))}
        if index % 100 == 50:
            seconds, plain = _timed(partial(_plain_bucket, body, firsts, 0.7))
            slow += 100 * seconds
            expected.add(plain)
        if expected != {found}:
            sys.exit(f"Body {index} is in bucket {found}, but belongs in {expected}.")
        if found == len(firsts):
            firsts.append(set(body.split()))
    figure = f"{fast:.2f} s CPU against {slow:.0f} s, from 1 body in 100: {slow / fast:.0f}x, exact"
    report(f"50k bodies in {len(firsts)} buckets", figure, "30x", slow >= 30 * fast)


def _plain_bucket(body, firsts, threshold):
    words = set(body.split())
    best, closest = len(firsts), 0
    for bucket, first in enumerate(firsts):
        shared = len(words & first)
        similarity = shared / (len(words) + len(first) - shared)
        if similarity >= threshold and similarity > closest:
            best, closest = bucket, similarity
    return best


def _timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def dumps():
    from lxml import etree

    run = data.xml_run()
    files = sorted((run / "code-coverage").iterdir())
    ours = measure(*RESTMETER, "sql", run, "select count(*) from covered_lines", repeat=2)

    def parse(file):
        return [line.get("nr") for line in etree.parse(file).iter("line") if line.get("ci") != "0"]

    some = files[::36]  # all are the same size
    full = _timed(lambda: [len(parse(file)) for file in some])[0] * len(files) / len(some)
    work = f"{len(files)} XML dumps of {files[0].stat().st_size / 1e6:.1f} MB"
    figure = f"{ours} against {full:.0f} s, from {len(some)} of them: {full / ours.wall:.0f}x"
    report(work, figure, "20x", full >= 20 * ours.wall)


def html_report():
    if not (corpus := data.corpus()):
        return report("report on the corpus", "not run: there is no ../shared", "3x", None)
    with tempfile.TemporaryDirectory() as scratch:
        results, page = corpus / "results", Path(scratch, "report.html")
        commands = [(*each, "report", results, "-o", page) for each in (baseline(), RESTMETER)]
        ratio, figure = speed_up(*in_turns(*commands))
        report("report on the corpus", figure, "3x", ratio >= 3)
        commands = []
        for number, restmeter in enumerate((baseline(), RESTMETER)):
            study = Path(scratch, f"{number}.duckdb")
            measure(*restmeter, "ingest", results, "--db", study)
            commands.append((*restmeter, "report", study, "-o", page))
        return report("report on its study", speed_up(*in_turns(*commands))[1], "", None)


def start():
    usage = measure(*RESTMETER, "--help", repeat=10)
    report("--help", f"{usage.wall:.3f} s", "0.15 s", usage.wall <= 0.15)


PARTS = {part.__name__: part for part in (start, metrics, restgym, html_report, dumps, buckets)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
