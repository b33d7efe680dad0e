"""Masks the secrets in rows that quote a request or its answer."""

import json
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.faults.request_secrets import RequestSecrets
from restmeter.faults.secret_variables import SecretVariables
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi.security import declared_secrets

_REQUEST_COLUMNS = ["spec_id", "decompressed", "path", "request_headers", "request_body"]


def secret_names_by_spec(session: Session) -> Callable[[str | None], set[str]]:
    """A function from a `spec_id` to the names that the specification declares secret."""

    @cache
    def names(spec_id: str | None) -> set[str]:
        found = session.select("select document from _store.specs where spec_id = ?", [spec_id])
        documents = found["document"].to_pylist()
        return {name for text in documents for name in declared_secrets(json.loads(text))}

    return names


def credentials_by_api(session: Session) -> Callable[[str, Collection[str]], bytes]:
    """A function from an API and its declared secrets to the header lines that hold any.

    A server may log one request's token with another's error.
    """
    rows = session.select(queries.read("select/sent_header_lines"), keep=Keep.HEADERS).to_pylist()

    def lines(api: str, declared: Collection[str]) -> bytes:
        is_secret = SecretVariables(declared).is_secret
        own = (row["lines"] for row in rows if row["api"] == api and is_secret(row["name"]))
        return "".join(f"{line}\r\n" for each in own for line in each).encode()

    return lines


def with_masked_columns(session: Session, rows: pa.Table, *columns: str) -> pa.Table:
    """Mask these columns. Each row ends with its request, which is dropped from the result."""
    declared = secret_names_by_spec(session)

    def masked(row: dict[str, Any]) -> dict[str, str | None]:
        texts = {name: row[name] for name in columns}
        if not any(texts.values()):  # as for a covered operation
            return texts
        secrets = RequestSecrets(
            row["path"],
            row["request_headers"],
            row["request_body"],
            decompressed=row["decompressed"],
            declared=declared(row["spec_id"]),
        )
        return {name: text and secrets.masked(text) for name, text in texts.items()}

    batches = rows.select([*columns, *_REQUEST_COLUMNS]).to_batches(100)
    shown = [masked(row) for batch in batches for row in batch.to_pylist()]
    for name in columns:
        field = rows.field(name)
        column = pa.array([texts[name] for texts in shown], field.type)
        rows = rows.set_column(rows.column_names.index(name), field, column)
    return rows.drop_columns(_REQUEST_COLUMNS)
