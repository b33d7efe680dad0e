"""Reads and checks `--min`, in exact fractions."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction

from restmeter.errors import RestmeterError
from restmeter.gate import changed_lines
from restmeter.gate.measuring import is_partial, read_counts, read_runs
from restmeter.gate.model import CODE_METRICS, NOT_JUDGED, Check, Count
from restmeter.metrics.session import Session

_COUNT_METRIC = "operations_covered"
METRICS = (
    *(_COUNT_METRIC, "operation_coverage", *CODE_METRICS, changed_lines.METRIC),
    *("spec_paths", "spec_operations", "spec_parameters", "spec_parameter_values"),
    *("spec_request_content_types", "spec_response_content_types", "spec_status_classes"),
    *("spec_status_codes", "spec_response_properties", "spec_operation_flows"),
)


def parse_minimum(metric: str, value: object) -> Fraction:
    """Read one minimum: a count for `operations_covered`, else a share such as 80% or 0.8."""
    if metric not in METRICS:
        raise RestmeterError(f"--min: no metric is called {metric!r}. Use: {', '.join(METRICS)}.")
    text = str(value).strip()
    where = f"--min {metric} is {text!r}"
    if metric == _COUNT_METRIC:
        if not re.fullmatch(r"[0-9]{1,9}", text):
            raise RestmeterError(f"{where}. Write a count, or use operation_coverage for a share.")
        return Fraction(text)
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,30})?|\.[0-9]{1,30}) ?(%?)", text)
    if not found or (share := Fraction(found[1]) / (100 if found[2] else 1)) > 1:
        raise RestmeterError(f"{where}. Write a share up to 100%, as in 80% or 0.8.")
    return share


def check_minimums(session: Session, minimums: Mapping[str, Fraction]) -> Iterator[Check]:
    """Hold each API's worst run to each minimum. A run that was not measured fails the check.

    A replay of only some tests is not held to what the whole suite should reach.
    """
    measured = read_counts(session, spec=any(metric.startswith("spec_") for metric in minimums))
    partial = {(r["api"], f"{r['tool']}/{r['run']}") for r in read_runs(session) if is_partial(r)}
    for (api, metric), all_runs in measured.items():
        if metric not in minimums:
            continue
        name, least = f"minimum {metric}", minimums[metric]
        if not (runs := {run: n for run, n in all_runs.items() if (api, run) not in partial}):
            yield Check(api, name, True, NOT_JUDGED)
            continue
        known: dict[str, Count] = {run: count for run, count in runs.items() if count}
        if unknown := sorted(runs.keys() - known.keys()):
            needs = "coverage reports" if metric in CODE_METRICS else "a specification"
            message = f"Not measured in {', '.join(unknown)}. It needs {needs} with such items."
            yield Check(api, name, False, message)
            continue
        run, count = min(known.items(), key=lambda item: item[1].share)
        got, wanted = str(count), f"{float(least * 100):.10g}%"
        if metric == _COUNT_METRIC:
            got, wanted = str(count.covered), str(least)
        yield Check(api, name, count.share >= least, f"{got} in {run}; the minimum is {wanted}.")
