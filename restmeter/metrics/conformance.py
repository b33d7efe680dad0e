"""What breaks the specification or HTTP? The view `conformance`, with an example for each row."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.conformance.wording import SUCH_AS
from restmeter.errors import warn
from restmeter.faults.request_secrets import RequestSecrets
from restmeter.faults.secret_variables import SecretVariables
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics.causes import reproducer
from restmeter.metrics.secrets import secret_names_by_spec
from restmeter.metrics.session import Session
from restmeter.openapi.templates import parameter_names
from restmeter.proxy_addons.redaction.replacements import MASK

_COLUMNS = pa.schema(
    dict.fromkeys(("api", "tool", "run", "kind", "operation", "field", "message"), pa.string())
    | dict.fromkeys(("requests", "first_seq"), pa.int64())
    | {"request": pa.string(), "status": pa.int32(), "curl": pa.string()}
)


def list_findings(session: Session) -> pa.Table:
    """One row per run and finding, with its first request. What was left unjudged is a warning."""
    for gap in list_gaps(session):
        warn("%s", gap)
    return findings_with_examples(session)


def findings_with_examples(session: Session) -> pa.Table:
    """As `list_findings`, without the warnings."""
    found = _select(session, "conformance_examples")
    declared = secret_names_by_spec(session)
    rows = (row for batch in found.to_batches(100) for row in batch.to_pylist())
    return pa.Table.from_pylist([_shown(row, declared(row["spec_id"])) for row in rows], _COLUMNS)


def list_gaps(session: Session) -> list[str]:
    """A sentence for each thing that could not be judged."""
    gaps = _select(session, "conformance_gaps")
    return ["not all of {api} was judged: {reason}.".format(**gap) for gap in gaps.to_pylist()]


def _select(session: Session, query: str) -> pa.Table:
    return session.database(Keep.ALL, Details.CONFORMANCE).table(queries.read(f"select/{query}"))


def _shown(row: dict[str, Any], declared: Collection[str]) -> dict[str, Any]:
    """A finding with its example, and without that request's secrets."""
    row = row | {"path": _without_secret_segments(row["path"] or b"", row["operation"], declared)}
    request = row["path"], row["request_headers"], row["request_body"]
    secrets = RequestSecrets(*request, decompressed=row["decompressed"], declared=declared)
    line = b" ".join([row["method"] or b"", row["path"]]).decode(errors="backslashreplace")
    shown = {name: row[name] for name in _COLUMNS.names if name in row}
    shown |= {"request": secrets.masked(line), "curl": reproducer(row, declared)}
    said, such_as, name = row["message"].partition(SUCH_AS)
    shown["message"] = said + such_as + secrets.masked(name)
    if row["spec_id"] is None:  # the operation is then made of the logged path
        shown["operation"] = row["operation"] and secrets.masked(row["operation"])
    return shown


def _without_secret_segments(
    target: bytes, operation: str | None, declared: Collection[str]
) -> bytes:
    """Mask what stands for a path parameter such as `{token}`. A base path may come first."""
    path, mark, query = target.partition(b"?")
    segments, is_secret = path.split(b"/"), SecretVariables(declared).is_secret
    filled = [at for at, segment in enumerate(segments) if segment]
    parts = list(filter(None, (operation or "").partition("?")[0].split("/")[1:]))
    for at, part in zip(reversed(filled), reversed(parts), strict=False):
        if any(map(is_secret, parameter_names(part))):
            segments[at] = MASK.encode()
    return b"/".join(segments) + mark + query
