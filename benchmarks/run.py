"""Runs the benchmarks that are named, or all of them: `make bench ARGS="analysis scale"`."""

import subprocess
import sys
from pathlib import Path

NAMES = {"grpc_load": "grpc"}  # a file of that name would hide the library
SCRIPTS = {
    NAMES.get(path.stem, path.stem): path
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if path.stem != "run" and '__name__ == "__main__"' in path.read_text(encoding="utf-8")
}


def main(names):
    if unknown := [name for name in names if name not in SCRIPTS]:
        sys.exit(f"There is no benchmark {unknown[0]}. Choose from: {', '.join(SCRIPTS)}.")
    failed = []
    for name in names or SCRIPTS:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, SCRIPTS[name]], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
