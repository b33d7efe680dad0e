"""Gives a run's 5XX responses their causes, once both they and the server's log have been read."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from restmeter.faults.application import Application
from restmeter.faults.causes import (
    Cause,
    CauseFinder,
    FailureEvidence,
    Verdict,
    without_varying_messages,
)
from restmeter.faults.signatures.masking import without_echoes, without_varying
from restmeter.faults.signatures.rules import Rule
from restmeter.faults.signatures.signing import Symptom, message_id
from restmeter.faults.traces import Trace
from restmeter.ingest.log_facts import LogFacts
from restmeter.store.writer import Part

_MESSAGES_READ = 20  # for each logged trace and symptom, since most say the same
_CAUSE = dict.fromkeys(("fault_cause", *Cause._fields[1:]), pa.string())
_LABELS = pa.schema(
    {"label_id": pa.int32(), "operation_id": pa.int32(), "fault_signature": pa.string()}
    | _CAUSE
    | {"evidence": pa.string(), "is_traced": pa.bool_(), "clues": pa.list_(pa.string())}
)
_FAILURES = pa.schema({"seq": pa.int64(), "started_at": pa.float64(), "label_id": pa.int32()})
_TRACE_LABELS = pa.schema({"trace_id": pa.string()} | _CAUSE)


class ResponseGroup(NamedTuple):
    """What many 5XX responses have in common, so that it is kept and judged once."""

    symptom: Symptom
    operation: str | None
    operation_id: int | None
    signed: tuple[str, str] | None  # the signature after the rules, and its description
    trace: Trace | None  # in the body


class CauseLabeller:
    """Gathers one run's 5XX responses, and then labels them all.

    `find_measured` lists the run's measured source files. It is called only if there is a trace.
    """

    def __init__(
        self, rules: list[Rule], named_code: Sequence[str], find_measured: Callable[[], list[str]]
    ) -> None:
        self._named_code, self._find_measured = named_code, find_measured
        self.finder = CauseFinder(self._application, rules)
        self._groups: dict[ResponseGroup, int] = {}
        self._seqs, self._times, self._group_numbers = array("q"), array("d"), array("i")
        self.measured: list[str] = []

    def number_of(self, group: ResponseGroup) -> int:
        """The number by which `add` knows a group."""
        if group.trace:
            group = group._replace(trace=without_varying_messages(group.trace))
        return self._groups.setdefault(group, len(self._groups))

    def add(self, seq: int, started_at: float | None, group_number: int) -> None:
        self._seqs.append(seq)
        self._times.append(math.nan if started_at is None else started_at)
        self._group_numbers.append(group_number)

    def parts(self, facts: LogFacts) -> Iterator[Part]:
        """The run's rows of `_store.failures`, `cause_labels` and `trace_labels`, even if none."""
        groups, labels = list(self._groups), dict[tuple[Any, ...], int]()
        known: dict[tuple[Any, ...], int] = {}
        read: Counter[tuple[int, str]] = Counter()
        label_ids = array("i")
        for number, is_sure, trace_id, messages in self._with_explanations(facts):
            said = ""
            if trace_id and messages:
                read[number, trace_id] += 1
                if read[number, trace_id] <= _MESSAGES_READ or not facts.traces[trace_id].root.kind:
                    said = without_varying(without_echoes(messages[-1], ()))
            key = number, trace_id, is_sure, said
            if key not in known:
                symptom, operation, operation_id, signed, in_body = groups[number]
                in_log = (
                    without_varying_messages(facts.traces[trace_id].with_messages(messages))
                    if trace_id
                    else None
                )
                failure = FailureEvidence(
                    symptom, operation, in_body, in_log, is_sure, message_id(said)
                )
                label = operation_id, signed and signed[0], *_columns(self.finder.judge(failure))
                known[key] = labels.setdefault(label, len(labels))
            label_ids.append(known[key])
        times = pa.array(self._times, pa.float64(), from_pandas=True)  # NaN becomes NULL
        yield "failures", pa.table([self._seqs, times, label_ids], schema=_FAILURES)
        yield "cause_labels", _table([(n, *label) for label, n in labels.items()], _LABELS)
        traces = [(name, *self.finder.logged_cause(trace)) for name, trace in facts.traces.items()]
        yield "trace_labels", _table(traces, _TRACE_LABELS)

    def _with_explanations(
        self, facts: LogFacts
    ) -> Iterator[tuple[int, bool, str | None, list[str]]]:
        """Each failure's group, and what the log says of it. Both come in the order of `seq`."""
        explanations = facts.explanations()
        coming = next(explanations, None)
        for seq, number in zip(self._seqs, self._group_numbers, strict=True):
            while coming and coming[0] < seq:
                coming = next(explanations, None)
            yield (
                (number, *coming[1:]) if coming and coming[0] == seq else (number, False, None, [])
            )

    def _application(self) -> Application:
        self.measured = self._find_measured()
        return Application(self.measured, self._named_code)


def _columns(verdict: Verdict) -> tuple[Any, ...]:
    return (*verdict.cause, *verdict[1:])


def _table(rows: Sequence[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()
