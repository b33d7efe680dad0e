"""Compares how much of the specification is tested, and how the API breaks it."""

import re
from collections.abc import Sequence

from restmeter.gate.behaviour import Behaviour, Finding, unnamed
from restmeter.gate.callers import NOBODY
from restmeter.gate.changed_fields import shown
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.lost_operations import TITLE as LOST
from restmeter.gate.observing import Observation
from restmeter.gate.response_shapes import ROOT
from restmeter.output.text import in_short

_NEW_FINDING = "new conformance finding"
_UNSAVED = "Not judged, since the baseline was saved without it. Save it again."


def compare_spec_items(old: Behaviour, seen: Observation, reported: Sequence[Change]) -> Outcome:
    """Find the items that were tested, are still documented, and are no longer tested.

    What a change among those `reported` explains is left out.
    """
    if not old.has_spec_items:
        return Outcome([], _UNSAVED)
    repeats, names = (
        seen.behaviour.repeats(old, apart_from=1),
        {unnamed(name): name for name in seen.untested},
    )
    changes, unknown, total = [], 0, 0
    for old_name, was in sorted(old.operations.items()):
        name = old_name if old_name in seen.untested else names.get(unnamed(old_name), old_name)
        judged = {item for item in was.tested if repeats or not is_met_by_chance(item)}
        total += len(judged)
        unknown += len(judged & seen.unknown.get(name, set()))
        lost = sorted(judged & seen.untested.get(name, set()))
        if lost and not any(c.operation == name for c in reported):
            message = f"{name} is no longer tested for {in_short(lost)}."
            changes.append(Change("specification coverage fell", name, "\n".join(lost), message))
    if unknown and not (seen.has_headers and seen.bodies.has_content):
        message = f"Not measured, unlike in the baseline: {unknown:,} items need headers or bodies."
        return Outcome(changes, message, is_blind=True)
    return Outcome(changes, f"Nothing is lost. Items compared: {total - unknown:,}.")


def is_met_by_chance(item: str) -> bool:
    """Whether traffic that varies may meet it only now and then: an error status or a property."""
    return bool(re.match(r"status codes: [^2]|response properties: ", item))


def compare_findings(old: Behaviour, seen: Observation, reported: Sequence[Change]) -> Outcome:
    """Find the kinds of conformance finding that are new, and that nothing `reported` explains."""
    if old.findings is None:
        return Outcome([], _UNSAVED)
    known = {finding._replace(operation=unnamed(finding.operation)) for finding in old.findings}
    changes = []
    for finding, row in sorted(seen.findings.items()):
        is_known = finding._replace(operation=unnamed(finding.operation)) in known
        if not is_known and not any(_explains(change, finding) for change in reported):
            where = ", ".join(filter(None, [finding.operation, finding.field, finding.kind]))
            subject, example = f"{finding.kind} {finding.field}", (row["run_id"], row["first_seq"])
            message = f"{where}: {row['message']}"
            changes.append(Change(_NEW_FINDING, finding.operation, subject, message, example))
    return Outcome(changes, f"None is new. The baseline has {len(old.findings):,}.")


def _explains(change: Change, finding: Finding) -> bool:
    if change.operation != finding.operation:
        return False
    if finding.kind in ("response-body", "malformed-json", "undocumented-content-type"):
        path = finding.field.partition(" ")[2]
        return change.subject == ROOT or (
            change.subject[:1] == ROOT and shown(change.subject) == path
        )
    if finding.kind == "no-credentials":
        return change.subject == NOBODY
    return change.title == LOST and finding.kind in ("undocumented-status", "created-not-found")
