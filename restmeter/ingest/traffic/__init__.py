"""Reads the logs that other tools write: HAR, flow files, cassettes and Restats folders."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from restmeter.ingest.facts import Keep, Note
from restmeter.ingest.traffic import cassette, flows, har, hosts, restats
from restmeter.ingest.traffic.exchange import Exchange
from restmeter.ingest.traffic.ordering import batches_by_start

READERS: dict[str, Callable[[Path, list[Note]], Iterator[Exchange]]] = {
    "har": har.read,
    "mitmproxy": flows.read,
    "vcr": cassette.read,
    "restats": restats.read,
}


def read_exchanges(
    log_format: str, path: Path, keep: Keep, notes: list[Note], chosen_hosts: tuple[str, ...]
) -> Iterator[pa.RecordBatch]:
    exchanges = hosts.select(READERS[log_format](path, notes), chosen_hosts, path, notes)
    return batches_by_start(exchanges, keep)
