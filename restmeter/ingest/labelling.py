"""Adds the labels to a run's exchanges: operations, fault buckets, signatures and decoded text.

Causes come last, since they depend on the server's log too.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.config.fault_rules import DEFAULT_THRESHOLD, FaultRules
from restmeter.faults.buckets import Bucketer
from restmeter.faults.presets import preset
from restmeter.faults.signatures import NO_RULES, VERSION
from restmeter.ingest import conformance
from restmeter.ingest.facts import Keep
from restmeter.ingest.fault_signing import FAILURE_COLUMNS, FaultSigner, signature_columns
from restmeter.ingest.masks import as_mask, spread_over_mask
from restmeter.ingest.operation_labels import OperationLabeller, needed_to_match
from restmeter.openapi import Specification, inference
from restmeter.proxy_addons.coverage.code_filter import CodeFilter, globs_as_regex
from restmeter.store.writer import Row

if TYPE_CHECKING:
    from restmeter.ingest.server_logs.request_index import RequestIndex


@dataclass(frozen=True)
class Labelling:
    """Everything that a run's labels depend on, apart from its log."""

    api: str
    spec: Specification | None
    base_paths: tuple[str, ...]
    own_rules: FaultRules
    manifest_rules: FaultRules
    signature_rules: str = NO_RULES
    application_code: tuple[str, ...] = ()
    ignore_case: bool = False
    code_filter: CodeFilter = field(default_factory=CodeFilter)
    known_operations: tuple[str, ...] = ()  # of a replayed suite that has no specification

    @property
    def needs(self) -> Keep:
        """How much of each request the labels depend on."""
        return needed_to_match(self.spec)

    @property
    def rules(self) -> FaultRules:
        """The fault rules under the default definitions: the user's, manifest's, then preset."""
        return _with_defaults(self.own_rules.over(self.manifest_rules).over(preset(self.api)))

    @property
    def restgym_rules(self) -> FaultRules:
        """The fault rules under RESTgym's definitions, where only the preset counts."""
        return _with_defaults(preset(self.api))

    def columns(self) -> dict[str, Any]:
        """The columns of `_store.runs` that record how a run was labelled."""
        return {
            "spec_id": self.spec.digest if self.spec else None,
            "base_paths": list(self.base_paths),
            "ignore_case": self.ignore_case,
            "own_rules": self.own_rules.to_json(),
            "manifest_rules": self.manifest_rules.to_json(),
            "similarity_threshold": self.rules.threshold,
            "signature_version": VERSION,
            "conformance_version": conformance.VERSION,
            "survey_version": None if self.spec else inference.VERSION,
            "signature_rules": self.signature_rules,
            "application_code": list(self.application_code),
            "code_include": list(self.code_filter.include),
            "code_exclude": list(self.code_filter.exclude),
            "code_include_regex": globs_as_regex(self.code_filter.include),
            "code_exclude_regex": globs_as_regex(self.code_filter.exclude),
        }


class Labeller:
    """Labels one run's batches, in order. It holds that run's fault buckets and row count.

    It tells `causes` of each 5XX and, if there is a server log to join, `index` of each request.
    Without `sign_now`, the 5XX get only buckets, and `label_with_inferred_operations` signs them.
    """

    def __init__(
        self,
        labelling: Labelling,
        find_measured: Callable[[], list[str]],
        run: Row,
        index: "RequestIndex | None" = None,
        *,
        sign_now: bool = True,
    ) -> None:
        self.spec = spec = labelling.spec
        self._operations = spec and OperationLabeller(
            spec, labelling.base_paths, labelling.ignore_case
        )
        self.decompressed: bool = run["decompressed"]
        self._has_bodies = not run["lacks_bodies"]
        self._rows = 0
        self.signer = FaultSigner(
            labelling.signature_rules,
            labelling.application_code,
            find_measured,
            decompressed=self.decompressed,
            spec=spec,
            index=index,
        )
        self.causes = self.signer.causes
        self._read_failures = self.signer.sign_each if sign_now else self.signer.decode_each
        # Both sets of definitions share one bucketer for as long as they agree.
        self._buckets = Bucketer(labelling.rules)
        restgym_rules = labelling.restgym_rules
        self._restgym_buckets = (
            self._buckets if restgym_rules == labelling.rules else Bucketer(restgym_rules)
        )

    def with_operations(self, exchanges: pa.Table) -> pa.Table:
        """The exchanges with their operations as further columns. These come before `label`."""
        if not self._operations:
            return exchanges.append_column("operation_id", pa.nulls(len(exchanges), pa.int32()))
        return _with_columns(exchanges, self._operations.labels(exchanges))

    def label(self, exchanges: pa.Table) -> pa.Table:
        """The next exchanges of the run, with their numbers and faults as further columns."""
        first, self._rows = self._rows + 1, self._rows + len(exchanges)
        numbered = exchanges.append_column("seq", pa.arange(first, self._rows + 1))
        labels = self._fault_labels(numbered)
        if self.signer.index:
            self.signer.index.add_batch(numbered)
        return _with_columns(numbered, labels)

    def _fault_labels(self, exchanges: pa.Table) -> dict[str, pa.Array]:
        failed = as_mask(pc.greater_equal(exchanges["status"], 500))
        buckets, signed = [], []
        plain_texts = lru_cache(64)(partial(restgym_text, decompressed=self.decompressed))
        for failure in self._read_failures(exchanges.select(FAILURE_COLUMNS).filter(failed)):
            signed.append(failure.signed)
            if self._has_bodies:
                plain = plain_texts(failure.body, failure.text)
                buckets.append(self._add_to_buckets(failure.text, plain, failure.is_fault))
        columns = signature_columns(signed)
        for place, name in enumerate(("fault_bucket", "restgym_bucket") if buckets else ()):
            columns[name] = pa.array([pair[place] for pair in buckets], pa.int32())
        return {name: spread_over_mask(each, failed, each.type) for name, each in columns.items()}

    def _add_to_buckets(self, text: str, plain: str, counts: bool) -> tuple[int | None, int]:
        """The bucket of `text` under the default definitions, and of `plain` under RESTgym's."""
        if self._restgym_buckets is self._buckets and not (counts and plain == text):
            self._restgym_buckets = copy.deepcopy(self._buckets)
        of_restgym = self._restgym_buckets.add(plain)
        if self._restgym_buckets is self._buckets:
            return of_restgym, of_restgym
        return self._buckets.add(text) if counts else None, of_restgym


def restgym_text(body: bytes | None, decoded: str, decompressed: bool) -> str:
    """A body's text as RESTgym would bucket it.

    RESTgym reads its own logs as UTF-8, whatever their headers say.
    """
    return (body or b"").decode(errors="replace") if decompressed else decoded


def _with_defaults(rules: FaultRules) -> FaultRules:
    return rules.over(FaultRules(DEFAULT_THRESHOLD, ()))


def _with_columns(table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)
