"""A study of 660 runs: `python benchmarks/scale.py [RUNS]`.

To spare the disk, 12 distinct runs stand under all the names: their logs are hard links, and
their folders of dumps are symbolic links. Nothing is remembered from one run to the next, but the
files do come from the system's cache.
"""

import os
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
from data import CACHE, cached, restgym_run
from harness import RESTMETER, baseline, measure, report, speed_up

DISTINCT, REQUESTS, FULL = 12, 50_000, 660


def distinct_runs(folder):
    for seed in range(DISTINCT):
        restgym_run(folder / f"results/api/tool/{seed}", REQUESTS, seed)


def link_tree(root, runs, originals=None, source="api"):
    """11 APIs, 6 tools and 10 repetitions, at the full size, from the runs of one API of a tree."""
    originals = originals or cached("scale", distinct_runs)
    spec = originals / f"apis/{source}/specifications/{source}-openapi.json"
    distinct = sorted(originals.glob(f"results/{source}/*/*"), key=lambda run: run.name.zfill(9))
    (root / "apis").mkdir()
    for number in range(runs):
        api = f"api{number // 60}"
        folder = root / f"results/{api}/tool{number // 10 % 6}/{number % 10}"
        folder.mkdir(parents=True)
        (root / f"apis/{api}.json").write_bytes(spec.read_bytes())
        for entry in distinct[number % len(distinct)].iterdir():
            (os.symlink if entry.is_dir() else os.link)(entry, folder / entry.name)


def with_total_memory(*command):
    """Also the most memory, in MB, that the command and its workers held at one time."""
    totals, done = [0], threading.Event()

    def watch():
        while not done.wait(0.2):
            with suppress(psutil.Error):
                family = psutil.Process().children(recursive=True)
                totals.append(sum(process.memory_info().rss for process in family))

    threading.Thread(target=watch, daemon=True).start()
    usage = measure(*command)
    done.set()
    return usage, max(totals) / 2**20


def main(runs):
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        root = Path(scratch)
        link_tree(root, runs)
        study = root / "study.duckdb"
        old = measure(*baseline(), "ingest", root / "results", "--db", study, "--no-bodies")
        study.unlink()
        ingest = (*RESTMETER, "ingest", root / "results", "--db", study, "--no-bodies")
        first, memory = with_total_memory(*ingest)
        size = study.stat().st_size / 2**20
        again = measure(*ingest, repeat=3)
        metrics = measure(*RESTMETER, "metrics", study, "--format", "csv", repeat=3)
    assert len(metrics.stdout.splitlines()) == runs + 1
    ratio, compared = speed_up(old, first)
    for work, figure, target, met in [
        (f"{runs} runs of 50k requests, without bodies", compared, "2x", ratio >= 2),
        ("its memory, all processes together", f"{memory:.0f} MB", "2 GB", memory < 2000),
        ("the study's size", f"{size:.0f} MB", "", None),
        ("ingest again with nothing new", again, "2 s", again.wall < 2),
        ("`metrics` on that study", metrics, "2 s", metrics.wall < 2),
    ]:
        report(work, figure, target, met if runs == FULL else None)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else FULL)
