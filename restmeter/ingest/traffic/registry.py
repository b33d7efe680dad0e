"""Tells a log's format by its first bytes."""

from pathlib import Path

from restmeter.formats.files import open_text
from restmeter.ingest.traffic import cassette, flows, har, restgym

_HEAD = 1 << 16


def log_format(path: Path, *, named: bool) -> str | None:
    """A SQLite file that the user has not `named` counts only if it shows RESTgym's table."""
    with open_text(path) as file:
        head = file.read(_HEAD)
    if head.startswith(restgym.MAGIC.decode()):
        return "restgym" if named or "response_status_code" in head else None
    if har.START.match(head):
        return "har"
    if flows.START.match(head):
        return "mitmproxy"
    return "vcr" if cassette.START.search(head) else None
