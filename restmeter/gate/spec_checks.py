"""Compares how much of the specification is tested, and how the API breaks it."""

import re
from collections.abc import Sequence

from restmeter.gate.behaviour import NULL_FINDING, ROOT, Behaviour, Finding, without_parameter_names
from restmeter.gate.callers import NOBODY
from restmeter.gate.changed_fields import path_in_words
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.lost_operations import TITLE as LOST
from restmeter.gate.observing import Observation
from restmeter.output.text import in_short

_NEW_FINDING = "new conformance finding"
_UNSAVED = "Not judged, since the baseline was saved without it. Save it again."
_USUAL_NULLS = 2  # fields of different names
_FOUND_WITHOUT_BODIES = ("undocumented-status", "missing-header", "missing-allow", "no-credentials")


def compare_spec_items(old: Behaviour, seen: Observation, reported: Sequence[Change]) -> Outcome:
    """Find the items that were tested, are still documented, and are no longer tested.

    What a change among those `reported` explains is left out.
    """
    if not old.has_spec_items:
        return Outcome([], _UNSAVED)
    names = {without_parameter_names(name): name for name in seen.untested}
    now = seen.behaviour
    other = {name for name, was, new in now.paired_with(old) if was.requests != new.requests}
    differences = now.count_other_totals(old)
    changes, unknown, total = [], 0, 0
    for old_name, was in sorted(old.operations.items()):
        name = (
            old_name
            if old_name in seen.untested
            else names.get(without_parameter_names(old_name), old_name)
        )
        # The same tests ran, unless some of this operation were dropped or added.
        repeats = not differences or (differences == 1 and name in other)
        judged = {item for item in was.tested if repeats or not is_met_by_chance(item)}
        total += len(judged)
        unknown += len(judged & seen.unknown.get(name, set()))
        lost = sorted(judged & seen.untested.get(name, set()))
        is_explained = seen.is_silent_stream(name) or any(c.operation == name for c in reported)
        if lost and not is_explained:
            message = f"{name} is no longer tested for {in_short(lost)}."
            changes.append(Change("specification coverage fell", name, "\n".join(lost), message))
    if unknown and not (seen.has_headers and seen.bodies.has_content):
        message = f"Not measured, unlike in the baseline: {unknown:,} items need headers or bodies."
        return Outcome(changes, message, is_blind=True)
    return Outcome(changes, f"Nothing is lost. Items compared: {total - unknown:,}.")


def is_met_by_chance(item: str) -> bool:
    """Whether traffic that varies may meet it only at times: an error status, a value, a body."""
    return bool(re.match(r"status codes: [^2]|parameter values: |request content types: ", item))


def compare_findings(old: Behaviour, seen: Observation, reported: Sequence[Change]) -> Outcome:
    """Find the kinds of conformance finding that are new, and that nothing `reported` explains."""
    if old.findings is None:
        return Outcome([], _UNSAVED)
    known = {
        finding._replace(operation=without_parameter_names(finding.operation))
        for finding in old.findings
    }
    changes, has_bodies = [], old.has_bodies
    # Where a specification does not mark what may be null, the data decides which nulls are met.
    null_fields = {f.field.rpartition(".")[2].split()[-1] for f in known if f.kind == NULL_FINDING}
    allows_nulls = len(null_fields) >= _USUAL_NULLS
    for finding, row in sorted(seen.findings.items()):
        if not has_bodies and finding.kind not in _FOUND_WITHOUT_BODIES:
            continue
        if (finding.kind == NULL_FINDING and allows_nulls) or _was_out_of_sight(finding, old):
            continue
        is_known = finding._replace(operation=without_parameter_names(finding.operation)) in known
        if not is_known and not any(_explains(change, finding) for change in reported):
            where = ", ".join(filter(None, [finding.operation, finding.field, finding.kind]))
            subject, example = f"{finding.kind} {finding.field}", (row["run_id"], row["first_seq"])
            message = f"{where}: {row['message']}"
            changes.append(Change(_NEW_FINDING, finding.operation, subject, message, example))
    lacks = "" if has_bodies else " It has no bodies, so only statuses and headers are judged."
    return Outcome(changes, f"None is new. The baseline has {len(old.findings):,}.{lacks}")


def _was_out_of_sight(finding: Finding, old: Behaviour) -> bool:
    """Whether a field lies where the baseline's responses had only a null or an empty list."""
    status, _, name = finding.field.partition(" ")
    operation = old.operations.get(finding.operation)
    fields = operation.responses.get(status, {}) if operation else {}
    path = ROOT + "." * (name[:1] not in ("", "[")) + name
    return any(
        (path.startswith(f"{start}[]") and f"{start}[]" not in fields)
        or (path.startswith(f"{start}.") and not field.types)
        for start, field in fields.items()
    )


def _explains(change: Change, finding: Finding) -> bool:
    if change.operation != finding.operation:
        return False
    if finding.kind in (
        "response-body",
        NULL_FINDING,
        "malformed-json",
        "undocumented-content-type",
    ):
        path = finding.field.partition(" ")[2]
        return change.subject == ROOT or (
            change.subject[:1] == ROOT and path_in_words(change.subject) == path
        )
    if finding.kind == "no-credentials":
        return change.subject == NOBODY
    return change.title == LOST and finding.kind in ("undocumented-status", "created-not-found")
