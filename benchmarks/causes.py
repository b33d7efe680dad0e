"""How well causes are found, on real Java runs and on four servers with known bugs.

Run it as `python benchmarks/causes.py [SEED]`. The Java runs need `../shared`.
"""

import csv
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from buggy_servers.driver import SERVERS, SPEC, record_run
from ground_truth import pairwise
from places import SHARED

from restmeter import Study

REQUESTS = 600
FAILURES = """
    select api, tool, run, seq, fault_cause, status = 500 and fault_evidence <> 'server-log'
    from interactions where status >= 500
"""
# Each takes more away than the one before.
EVIDENCE = {"the log": None, "the log, without `.times`": "*.times", "no log": "api.log"}


def print_row(name, evidence, failures, truth):
    found, true = [row[4] for row in failures], [truth[row[:4]] for row in failures]
    precision, recall = pairwise(true, found)
    unsure = "" if evidence == "no log" else f"{sum(row[5] for row in failures) / len(found):.1%}"
    print(
        f"| {name} | {evidence} | {len(found):,} | {len(set(true))} | {len(set(found))} "
        f"| {precision:.3f} | {recall:.3f} | {unsure} |"
    )


def measure(label, source, truth, **options):
    for evidence, pattern in EVIDENCE.items():
        gone = [path.unlink() for path in source.rglob(pattern)] if pattern else [None]
        if gone:
            with Study(source, **options) as study:
                print_row(label, evidence, study.sql(FAILURES).rows(), truth)


def java_runs(folder):
    with tarfile.open(SHARED / "corpus/causes.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with (folder / "expected/causes.csv").open() as file:
        rows = list(csv.DictReader(file))
    truth = {(r["api"], r["tool"], r["run"], int(r["seq"])): r["cause"] for r in rows}
    for api in sorted((folder / "results").iterdir()):
        measure(api.name, api, truth)


def server_runs(folder, seed):
    for server in SERVERS:
        for clients in (1, 8):
            causes = record_run(
                server, folder, clients=clients, requests=REQUESTS, seed=seed
            ).causes
            truth = {("api", "tool", "run", seq): cause for seq, cause in causes.items()}
            measure(f"{server}, {clients}", folder, truth, spec=SPEC, name="api/tool/run")
            shutil.rmtree(folder)


if __name__ == "__main__":
    print("| API, clients | given | 5XX | true causes | found | precision | recall | unsure |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        if SHARED.is_dir():
            java_runs(Path(scratch, "java"))
        server_runs(Path(scratch, "run"), int(sys.argv[1]) if sys.argv[1:] else 2027)
