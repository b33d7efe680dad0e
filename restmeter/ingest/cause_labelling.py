"""Gives a run's 5XX responses their causes, once both they and the server's log have been read."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from restmeter.faults.application import Application
from restmeter.faults.causes import Cause, CauseFinder, Sighting, Verdict, essence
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

# What is alike in many responses: the symptom, the operation and its id, the signature after the
# rules, and the trace in the body.
Look = tuple[Symptom, str | None, int | None, str | None, Trace | None]


class CauseLabeller:
    """Gathers one run's 5XX responses, and then labels them all.

    `find_measured` lists the run's measured source files. It is called only if there is a trace.
    """

    def __init__(
        self, rules: list[Rule], named_code: Sequence[str], find_measured: Callable[[], list[str]]
    ) -> None:
        self._named_code, self._find_measured = named_code, find_measured
        self.finder = CauseFinder(self._application, rules)
        self._looks: dict[Look, int] = {}
        self._failures: list[tuple[int, float | None, int]] = []
        self.measured: list[str] = []

    def add(self, seq: int, started_at: float | None, look: Look) -> None:
        look = (*look[:-1], look[-1] and essence(look[-1]))
        self._failures.append((seq, started_at, self._looks.setdefault(look, len(self._looks))))

    def parts(self, facts: LogFacts) -> Iterator[Part]:
        """The run's rows of `_store.failures`, `cause_labels` and `trace_labels`, even if none."""
        looks, labels = list(self._looks), dict[tuple[Any, ...], int]()
        label_ids: dict[tuple[Any, ...], int] = {}
        read: Counter[tuple[int, str]] = Counter()
        failures = []
        for seq, started_at, number in self._failures:
            error_id, how = facts.reasons.get(seq, (None, "unsure"))
            error = None if error_id is None else facts.errors[error_id]
            said = ""
            if error and error.messages:
                read[number, error.trace_id] += 1
                is_needed = read[number, error.trace_id] <= _MESSAGES_READ
                if is_needed or not facts.traces[error.trace_id].root.kind:
                    said = without_varying(without_echoes(error.messages[-1], ()))
            key = number, error and error.trace_id, how != "unsure", said
            if key not in label_ids:
                symptom, operation, operation_id, signature, in_body = looks[number]
                in_log = error and essence(
                    facts.traces[error.trace_id].with_messages(error.messages)
                )
                sighting = Sighting(symptom, operation, in_body, in_log, key[2], message_id(said))
                label = operation_id, signature, *_columns(self.finder.judge(sighting))
                label_ids[key] = labels.setdefault(label, len(labels))
            failures.append((seq, started_at, label_ids[key]))
        yield "failures", _table(failures, _FAILURES)
        yield "cause_labels", _table([(n, *label) for label, n in labels.items()], _LABELS)
        traces = [(name, *self.finder.logged_cause(trace)) for name, trace in facts.traces.items()]
        yield "trace_labels", _table(traces, _TRACE_LABELS)

    def _application(self) -> Application:
        self.measured = self._find_measured()
        return Application(self.measured, self._named_code)


def _columns(verdict: Verdict) -> tuple[Any, ...]:
    return (*verdict.cause, *verdict[1:])


def _table(rows: Sequence[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()
