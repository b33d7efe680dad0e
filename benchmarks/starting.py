"""`make demo` and `make test` on fresh clones of the baseline and of the last commit.

Both install from the package index, without a cache. Run it as
`python benchmarks/starting.py [PART...]`.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import BASELINE, CHECKOUT, measure, report, speed_up

# A user's Python keeps its bytecode beside the code, and `make bench` exports its own ARGS.
_LEFT_OUT = ("PYTHON", "MAKE", "ARGS")
ENVIRONMENT = {name: text for name, text in os.environ.items() if not name.startswith(_LEFT_OUT)}
ENVIRONMENT |= {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}


@contextmanager
def clone(revision):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "restmeter")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", CHECKOUT, folder], check=True)
        subprocess.run(
            ["git", "-C", folder, "checkout", "--quiet", "--detach", revision], check=True
        )
        Path(scratch, "shared").symlink_to(CHECKOUT.parent / "shared")
        yield folder


def make(folder, target, statuses=(0,)):
    return measure("make", target, statuses=statuses, cwd=folder, env=ENVIRONMENT)


def demo():
    usages, sizes = [], []
    for revision in (BASELINE, "HEAD"):
        with clone(revision) as folder:
            usages.append(make(folder, "demo"))
            sizes.append(sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6)
    ratio, figure = speed_up(*usages)
    report("make demo", f"{figure}; {sizes[1]:.0f} MB against {sizes[0]:.0f}", "3x", ratio >= 3)


def tests():
    usages = []
    for revision in (BASELINE, "HEAD"):
        with clone(revision) as folder:
            make(folder, ".venv/.ready")
            usages.append(make(folder, "test", statuses=(0, 2)))  # the figure shows failures
    ratio, figure = speed_up(*usages)
    old, new = (usage.stdout.splitlines()[-1].strip("= ").partition(" in ")[0] for usage in usages)
    if "passed" not in old or "passed" not in new:
        sys.exit(f"The tests did not run: {new} against {old}.")
    report("make test", f"{figure}; {new} against {old}", "2x", ratio >= 2)


PARTS = {part.__name__: part for part in (demo, tests)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
