"""Masks the secrets in rows that quote a request or its answer."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import pyarrow as pa

from restmeter.faults.request_secrets import RequestSecrets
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
