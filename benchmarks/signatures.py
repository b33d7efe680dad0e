"""How well signatures and Jaccard buckets find the causes of the Spring example's faults.

Run it as `python benchmarks/signatures.py [FOLDER]`. FOLDER keeps the traffic for the next time.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import ground_truth

EXAMPLES = 100


def main(folder):
    print("| stack traces | 5XX | causes | grouping | groups | precision | recall |")
    print("|---|---|---|---|---|---|---|")
    runs = {}
    for traces in ("never", "always"):
        log = folder / f"{traces}.har"
        if not log.exists():
            ground_truth.fuzz(log, traces, EXAMPLES)
        runs[traces] = ground_truth.failures(log)
    for traces, failures in (runs | {"mixed": runs["never"] + runs["always"]}).items():
        truth = [cause for cause, _ in failures]
        for name, groups in ground_truth.groupings([e for _, e in failures]).items():
            precision, recall = ground_truth.pairwise(truth, groups)
            print(
                f"| {traces} | {len(truth)} | {len(set(truth))} | {name} | {len(set(groups))} "
                f"| {precision:.3f} | {recall:.3f} |"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
