"""A replay of only the tests that a change concerns: narrows its plan, and tells the user."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from restmeter.config.settings import PathLike
from restmeter.errors import RestmeterError, warn
from restmeter.formats.diffs import read_change
from restmeter.ingest.facts import Details
from restmeter.metrics.changed_lines import cover_changed_lines, name_stretches
from restmeter.output.text import in_short
from restmeter.suites.replay.plans import Plan
from restmeter.suites.replay.selection import select_tests

log = logging.getLogger("restmeter")


class TestedChange:
    """The `--diff` of one replay. `plan` has the tests to run, and `facts` go into `run.json`.

    `own` are the replay's own files and folders.
    """

    def __init__(
        self, diff: PathLike | None, earlier: PathLike | None, plan: Plan, own: Sequence[Path]
    ) -> None:
        if diff is None or earlier is None:
            raise RestmeterError(
                "--diff and --earlier go together. --earlier is a replay of this suite with "
                "--per-request, from before the change."
            )
        self._change = read_change(diff)
        with closing(plan.session_of(earlier)) as session:
            self._selection = chosen = select_tests(session, self._change, plan.tests, own)
        tests = [test for test in plan.tests if chosen.doubts or test.name in chosen.names]
        self.plan = plan._replace(tests=tests)
        self.facts: dict[str, Any] = {}
        if len(tests) < len(plan.tests):
            self.facts["expected_operations"] = chosen.expected_operations
        if chosen.doubts:
            log.info("All %d tests are run, because %s.", len(tests), in_short(chosen.doubts))
        else:
            log.info("The change concerns %d of the %d tests.", len(tests), len(plan.tests))

    def report_unreached(self, measured_run: Path | None) -> None:
        """List the changed lines that no test reaches: by this replay's coverage, if it has any."""
        missed = self._selection.unreached
        if measured_run:
            with closing(self.plan.session_of(measured_run)) as session:
                rows = cover_changed_lines(
                    session.database(details=Details.LINES), self._change
                ).to_pylist()
            missed = [row for row in rows if not row["covered"]]
        if missed:
            warn("no test reaches these changed lines: %s.", name_stretches(missed))
