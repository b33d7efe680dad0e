"""Turns the mishaps that `run.json` tells of into notes for the audit."""

from collections.abc import Iterator
from typing import Any

from restmeter.ingest.facts import Note
from restmeter.proxy_addons.mishaps import NAMING_TARGET, TURNED_AWAY, read_count
from restmeter.queries.checks import PROVENANCE_CHECKS

# A key of an anonymised copy's `run.json`: those of these checks that its original failed.
INHERITED_KEY = "findings_of_original"
INHERITED_CHECKS = (
    "incomplete",
    "damaged-log",
    "turned-away",
    "links-past-proxy",
    "missing-bodies",
    *PROVENANCE_CHECKS,
)


def mishap_notes(manifest: dict[str, Any]) -> Iterator[Note]:
    """A note for each count above zero. A recording that has not ended may have had more."""
    inherited = manifest.get(INHERITED_KEY)
    for check in INHERITED_CHECKS:
        if isinstance(inherited, list) and check in inherited:
            yield Note(check, f"This is a copy of a run in which the audit found {check}.")
    at_least = "" if manifest.get("ending") else "at least "
    if count := read_count(manifest, TURNED_AWAY):
        yield Note(
            "turned-away",
            f"Connections that the proxy turned away at its limit of open files: {at_least}"
            f"{count:,}. Their requests never reached the API. Use fewer connections, or raise "
            "the hard limit (ulimit -Hn).",
        )
    if count := read_count(manifest, NAMING_TARGET):
        yield Note(
            "links-past-proxy",
            f"Answers that name the API's own address: {at_least}{count:,}. Requests that followed "
            "such a link were not recorded. Record with --keep-host (keep_host in an "
            "experiment), or give the API the proxy's "
            "address as its base URL.",
        )
