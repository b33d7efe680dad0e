"""Stores the specifications that runs share, with their operations and documented items."""

import pyarrow as pa

from restmeter import queries
from restmeter.openapi import Specification, documented_items
from restmeter.openapi.inferred import INFERRED_SOURCE
from restmeter.store.database import Database


class SpecWriter:
    """Changes the specifications of one database, during one load."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._without_items: dict[str, Specification] = {}  # by digest, in a scratch study

    def add(self, spec: Specification | None) -> None:
        """Store a specification, unless the database has it."""
        if spec is None or self._has(spec.digest):
            return
        self._db.execute(
            "insert into _store.specs values (?, ?, ?, ?)",
            [spec.digest, spec.title, spec.source, spec.document],
        )
        rows = [
            {"spec_id": spec.digest, "operation_id": operation.id}
            | {name: getattr(operation, name) for name in ("method", "path", "tags", "deprecated")}
            for operation in spec.operations
        ]
        if rows:
            self._db.insert("operations", pa.Table.from_pylist(rows))
        if spec.source == INFERRED_SOURCE:
            return
        if self._db.catalog == "memory":  # few questions read them
            self._without_items[spec.digest] = spec
        else:
            self._add_items(spec)

    def copy(self, catalog: str, spec_id: str | None) -> None:
        """Take a specification from an attached study."""
        if not self._has(spec_id):
            for table in ("specs", "operations", "spec_items"):
                self._db.execute(
                    f"insert into _store.{table} by name "
                    f"select * from {catalog}._store.{table} where spec_id = ?",
                    [spec_id],
                )

    def add_missing_items(self) -> None:
        """Give a scratch study its rows of `_store.spec_items`. A file has them already."""
        while self._without_items:
            digest, spec = next(iter(self._without_items.items()))
            if not self._db.value(
                "select count(*) from _store.spec_items where spec_id = ?", [digest]
            ):
                self._add_items(spec)
            del self._without_items[digest]

    def forget_unused_inferences(self) -> None:
        """Delete the inferred operations that no run is labelled with any more."""
        unused = self._db.value(queries.read("load/unused_inferences"), [INFERRED_SOURCE])
        for table in ("specs", "operations") if unused else ():
            self._db.execute(f"delete from _store.{table} where spec_id in ?", [unused])

    def _add_items(self, spec: Specification) -> None:
        rows = [
            item | {"spec_id": spec.digest, "item_id": number}
            for number, item in enumerate(documented_items(spec))
        ]
        if rows:  # an array of structs has the keys of all rows, and not only of the first
            self._db.insert("spec_items", pa.Table.from_struct_array(pa.array(rows)))

    def _has(self, spec_id: str | None) -> bool:
        return bool(self._db.value("select 1 from _store.specs where spec_id = ?", [spec_id]))
