"""Times whole processes, and prints one row for each target."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from data import CACHE, cached

RESTMETER = (sys.executable, "-m", "restmeter")

# An install by pip has its bytecode. Without any, each process would compile its imports anew.
if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
    os.environ["PYTHONPYCACHEPREFIX"] = str(CACHE / "bytecode")
CHECKOUT = Path(__file__).resolve().parent.parent
BASELINE = os.environ.get("BASELINE") or "e9b1d81"  # a git revision, or else the latest release


class Usage(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, with the children that it waited for
    peak_mb: float  # of its largest process
    stdout: str

    def __str__(self):
        return f"{self.wall:.2f} s ({self.cpu:.2f} s CPU, {self.peak_mb:.0f} MB)"


def measure(*command, repeat=1, statuses=(0,), **popen):
    """The quickest of `repeat` runs. Another exit status than `statuses` ends the benchmark."""
    return min(_once([str(part) for part in command], statuses, popen) for _ in range(repeat))


def in_turns(*commands, rounds=3):
    """The quickest run of each command. They take turns, so that a busy moment does not decide."""
    usages = [[measure(*command) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*usages, strict=True)]


def _once(command, statuses, popen):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=err, **popen)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode not in statuses:
            sys.exit(f"{' '.join(command)} failed:\n{err.read().decode(errors='replace')}")
        peak_mb = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
        return Usage(wall, usage.ru_utime + usage.ru_stime, peak_mb, out.read().decode())


def baseline():
    """The command that runs the restmeter of BASELINE.

    It runs on this environment's libraries, so only restmeter's own code differs.
    """
    git = ("git", "-C", CHECKOUT)
    commit = subprocess.check_output([*git, "rev-parse", "--short", BASELINE], text=True).strip()

    def unpack(folder):
        archive = subprocess.check_output([*git, "archive", commit, "restmeter"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)

    folder = cached(f"restmeter-{commit}", unpack)
    return ("env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "restmeter")


def speed_up(old, new):
    """How many times faster the new usage is than the old, and that as a figure."""
    ratio = old.wall / new.wall
    return ratio, f"{new} against {old} before: {ratio:.1f}x"


def report(work, figure, target, met):
    """`met` is None for a figure that has no target, or whose target was not tried."""
    verdict = {True: "met", False: "missed", None: ""}[met]
    print(f"| {work} | {figure} | {target} | {verdict} |", flush=True)


def restgym_checkout():
    """The folder that RESTGYM names, if any."""
    return Path(os.environ["RESTGYM"]).resolve() if os.environ.get("RESTGYM") else None
