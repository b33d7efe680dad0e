"""Turns arcs into lines and LCOV, on the API's own Python, which alone can parse its code.

Its argument is the folder of coverage.py. Each line of input is a JSON list of a method of
`Reporter` and its arguments, and gets a line back.
"""

from __future__ import annotations

import json
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any


class Reporter:
    """Parses each source file once, and keeps that for as long as the recording lasts."""

    def __init__(self, coverage: Any, scratch: Path) -> None:
        self._coverage, self._scratch = coverage, scratch
        self._parsed: dict[str, Any] = {}
        self._branches: dict[str, tuple[set[str], list[str]]] = {}

    def lines(self, file: str, numbers: list[int]) -> list[int]:
        """The statements that these lines are part of."""
        parsed = self._parse(file)
        return sorted(parsed.translate_lines(numbers) & parsed.lines())

    def record(self, file: str, arcs: list[list[int]]) -> str:
        """The file's LCOV, without its first and last line.

        coverage.py counts a branch that a pragma excuses as covered, but lists it only once it was
        taken. Here it is always listed, so that the list has the totals of `coverage report`.
        """
        if file not in self._branches:
            entries, measurement = self._lcov(file, [])
            listed = {_branch(entry) for entry in entries if entry.startswith("BRDA:")}
            excused = [
                f"BRDA:{line},0,excused {number + 1},1\n"
                for line, (_, taken) in measurement.branch_stats(file).items()
                for number in range(taken)
            ]
            self._branches[file] = listed, excused
        listed, excused = self._branches[file]
        entries, _ = self._lcov(file, arcs)
        kept = (each for each in entries if not each.startswith("BRDA:") or _branch(each) in listed)
        return "".join([*kept, *excused])

    def _lcov(self, file: str, arcs: list[list[int]]) -> tuple[list[str], Any]:
        measurement = self._measurement()
        measurement._get_file_reporter = lambda _: self._parse(file)
        measurement.get_data().add_arcs({file: [(start, end) for start, end in arcs]})
        measurement.lcov_report([file], outfile=str(self._scratch))
        return self._scratch.read_text("utf-8").splitlines(keepends=True)[1:-1], measurement

    def _parse(self, file: str) -> Any:
        if file not in self._parsed:
            self._parsed[file] = self._coverage.python.PythonFileReporter(file, self._measurement())
        return self._parsed[file]

    def _measurement(self) -> Any:
        return self._coverage.Coverage(data_file=None, config_file=False, branch=True)


def _branch(entry: str) -> str:
    return entry.rpartition(",")[0]


def main(folder: str) -> None:
    warnings.simplefilter("ignore")  # such as those about the API's escape sequences
    coverage = __import__("restmeter_agent").import_coverage(folder)
    with tempfile.TemporaryDirectory(prefix="restmeter-") as scratch:
        reporter = Reporter(coverage, Path(scratch, "record"))
        for line in sys.stdin:
            method, *arguments = json.loads(line)
            try:
                reply = {"result": getattr(reporter, method)(*arguments)}
            except Exception as error:  # one file must not cost the others
                reply = {"error": str(error)}
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
