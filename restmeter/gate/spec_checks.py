"""Compares how much of the specification is tested, and how the API breaks it."""

import re
from collections.abc import Sequence

from restmeter.gate.behaviour import ROOT, Behaviour, Finding, without_parameter_names
from restmeter.gate.callers import NOBODY
from restmeter.gate.changed_fields import path_in_words
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.lost_operations import TITLE as LOST
from restmeter.gate.observing import Observation
from restmeter.output.text import in_short

_NEW_FINDING = "new conformance finding"
_UNSAVED = "Not judged, since the baseline was saved without it. Save it again."
_FOUND_WITHOUT_BODIES = ("undocumented-status", "missing-header", "missing-allow", "no-credentials")


def compare_spec_items(old: Behaviour, seen: Observation, reported: Sequence[Change]) -> Outcome:
    """Find the items that were tested, are still documented, and are no longer tested.

    What a change among those `reported` explains is left out.
    """
    if not old.has_spec_items:
        return Outcome([], _UNSAVED)
    repeats, names = (
        seen.behaviour.has_traffic_like(old, apart_from=1),
        {without_parameter_names(name): name for name in seen.untested},
    )
    changes, unknown, total = [], 0, 0
    for old_name, was in sorted(old.operations.items()):
        name = (
            old_name
            if old_name in seen.untested
            else names.get(without_parameter_names(old_name), old_name)
        )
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
    known = {
        finding._replace(operation=without_parameter_names(finding.operation))
        for finding in old.findings
    }
    changes, has_bodies = [], old.has_bodies
    for finding, row in sorted(seen.findings.items()):
        if not has_bodies and finding.kind not in _FOUND_WITHOUT_BODIES:
            continue
        is_known = finding._replace(operation=without_parameter_names(finding.operation)) in known
        if not is_known and not any(_explains(change, finding) for change in reported):
            where = ", ".join(filter(None, [finding.operation, finding.field, finding.kind]))
            subject, example = f"{finding.kind} {finding.field}", (row["run_id"], row["first_seq"])
            message = f"{where}: {row['message']}"
            changes.append(Change(_NEW_FINDING, finding.operation, subject, message, example))
    lacks = "" if has_bodies else " It has no bodies, so only statuses and headers are judged."
    return Outcome(changes, f"None is new. The baseline has {len(old.findings):,}.{lacks}")


def _explains(change: Change, finding: Finding) -> bool:
    if change.operation != finding.operation:
        return False
    if finding.kind in ("response-body", "malformed-json", "undocumented-content-type"):
        path = finding.field.partition(" ")[2]
        return change.subject == ROOT or (
            change.subject[:1] == ROOT and path_in_words(change.subject) == path
        )
    if finding.kind == "no-credentials":
        return change.subject == NOBODY
    return change.title == LOST and finding.kind in ("undocumented-status", "created-not-found")
