"""Labels a run with what the view `conformance` needs from its specification."""

from collections.abc import Iterable, Iterator

from restmeter.ingest.facts import Keep
from restmeter.openapi import Specification
from restmeter.store.writer import Part, Row

# Raise it when a log gives other labels than before. Stored runs are then labelled again.
VERSION = 1


def with_conformance(
    requests: Iterable[Part], spec: Specification | None, run: Row
) -> Iterator[Part]:
    """Pass on a run's labelled requests, and then yield the labels for its findings.

    `run` is its row in `_store.runs`. A question that keeps no headers pays nothing for this.
    """
    if not spec or run["keep"] < Keep.HEADERS:
        yield from requests
        return
    from restmeter.ingest.conformance.labeller import ConformanceLabeller

    labeller = ConformanceLabeller(
        spec,
        run["log_format"],
        decompressed=run["decompressed"],
        has_bodies=run["keep"] == Keep.ALL,
    )
    for table, rows in requests:
        labeller.add(rows)
        yield table, rows
    yield from labeller.parts()
