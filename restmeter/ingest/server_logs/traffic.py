"""What the join needs to know of a run's requests, gathered as they stream past."""

import json
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from restmeter.faults.causes import named_type
from restmeter.faults.signatures import FailedCall
from restmeter.faults.signatures.echoes import sent_values
from restmeter.faults.signatures.signing import Symptom
from restmeter.faults.traces import Trace
from restmeter.ingest.facts import ANSWERED
from restmeter.ingest.server_logs import mentions
from restmeter.ingest.server_logs.logged import token

_MOST_FEATURES = 24
_MOST_VALUES = 12
_SHARED_ID = 0
_SHAPES = ((re.compile(r"[^\W\d]+"), "a"), (re.compile(r"[1-9]\d*"), "9"))


class Tokens:
    """A few tokens for each of some requests."""

    def __init__(self) -> None:
        self.seqs, self.values = array("q"), array("q")

    def add(self, seq: int, texts: Iterable[str]) -> None:
        values = set(map(token, texts))
        self.seqs.extend([seq] * len(values))
        self.values.extend(values)

    def of(self, requests: "Requests") -> tuple[np.ndarray, np.ndarray]:
        """The tokens of these requests, each with its request's position among them."""
        seqs, order = np.asarray(self.seqs), np.argsort(requests.seq)
        places = order[np.minimum(np.searchsorted(requests.seq[order], seqs), len(order) - 1)]
        kept = requests.seq[places] == seqs
        return places[kept], np.asarray(self.values)[kept]


class Requests(NamedTuple):
    """Some requests, a column for each field."""

    seq: np.ndarray
    start: np.ndarray  # NaN if the log has no times
    end: np.ndarray  # when the response began; estimated if none did
    status: np.ndarray  # the API's; 0 if it dropped the connection, and -1 if it gave none
    operation: np.ndarray
    path: np.ndarray  # as a token

    def take(self, chosen: np.ndarray) -> "Requests":
        return Requests(*(column[chosen] for column in self))


class Traffic:
    """The times and paths of one run's requests, and more of each 5XX. It lasts until the join."""

    def __init__(self) -> None:
        self._batches: list[Requests] = []
        self._ids: dict[str, int] = {}
        self.spellings, self.values, self.features = Tokens(), Tokens(), Tokens()
        self.groups = Tokens()  # one each, for the operation and the status
        self.kinds, self.origins = Tokens(), Tokens()  # of the exceptions that the responses show

    @property
    def ids(self) -> dict[str, int]:
        """The `seq` of each request or trace id that only one 5XX has."""
        return {name: seq for name, seq in self._ids.items() if seq != _SHARED_ID}

    @property
    def has_requests(self) -> bool:
        return bool(self._batches)

    def add_batch(self, labelled: pa.Table) -> None:
        """Note exchanges that have their `seq` and `operation_id`."""

        def numbers(column: Any, missing: float) -> np.ndarray:
            return np.asarray(pc.fill_null(column, missing))

        answered = np.asarray(pc.is_in(labelled["outcome"], pa.array(ANSWERED)))
        dropped = np.asarray(pc.equal(labelled["outcome"], "dropped"))
        targets = pc.fill_null(labelled["path"], b"/").combine_chunks()
        paths = pc.list_element(pc.split_pattern(targets, "?", max_splits=1), 0).dictionary_encode()
        texts = (path.decode(errors="replace") for path in paths.dictionary.to_pylist())
        tokens = np.array([token(mentions.path_of(text)) for text in texts], np.int64)
        self._batches.append(
            Requests(
                np.asarray(labelled["seq"]),
                numbers(labelled["started_at"], np.nan),
                numbers(labelled["responded_at"], np.nan),
                np.where(answered, numbers(labelled["status"], -1), np.where(dropped, 0, -1)),
                numbers(labelled["operation_id"], -1),
                tokens[np.asarray(paths.indices)],
            )
        )
        for row in labelled.select(["seq", "method", "path"]).filter(dropped).to_pylist():
            line = ((row[part] or b"").decode(errors="replace") for part in ("method", "path"))
            self.spellings.add(row["seq"], mentions.spellings(*line))

    def add_failure(
        self,
        seq: int,
        call: FailedCall,
        headers: bytes | None,
        symptom: Symptom,
        trace: Trace | None,
    ) -> None:
        """Note a 5XX. The `headers` and the `trace` are the response's."""
        self.spellings.add(seq, mentions.spellings(call.method, call.path))
        self.kinds.add(seq, filter(None, [named_type(symptom)]))
        self.origins.add(seq, filter(None, [trace and mentions.origin(trace)]))
        fields = list(_fields(call))
        sent = sent_values(call.path, call.operation, b"", call.request_text)
        sent |= {value for _, value in fields}
        self.values.add(seq, sorted(filter(None, sent), key=len, reverse=True)[:_MOST_VALUES])
        features = [symptom.signature, " ".join(sorted(name for name, _ in fields))]
        features += [f"{name}={form}" for name, value in fields for form in (value, _shape(value))]
        scope = f"{symptom.operation} {call.status}"
        self.features.add(seq, (f"{scope} {each}" for each in features))
        self.groups.add(seq, [scope])
        for name in mentions.request_ids(call.request_headers, headers, call.response_text):
            self._ids[name] = _SHARED_ID if name in self._ids else seq

    def requests(self) -> Requests:
        """All the requests, in the log's order."""
        columns = zip(*self._batches, strict=True)
        seq, start, end, *others = map(np.concatenate, columns)
        latencies = (end - start)[~np.isnan(end - start)]
        typical = np.median(latencies) if len(latencies) else 0
        return Requests(seq, start, np.where(np.isnan(end), start + typical, end), *others)


def _fields(call: FailedCall) -> Iterator[tuple[str, str]]:
    """The first few named values of a request's path, query and JSON body."""
    path, _, query = call.path[:2000].partition("?")
    fields: list[tuple[str, Any]] = [(f"/{n}", part) for n, part in enumerate(path.split("/")[1:])]
    fields += [pair.partition("=")[::2] for pair in query.split("&") if pair]
    with suppress(ValueError, RecursionError):
        fields.append(("", json.loads(call.request_text[:20_000])))
    kept = 0
    for name, value in fields:
        if isinstance(value, dict | list) and value and len(fields) < 4 * _MOST_FEATURES:
            items = value.items() if isinstance(value, dict) else [("", value[0])]
            fields += [(f"{name}.{key}", item) for key, item in items]
        elif (kept := kept + 2) <= _MOST_FEATURES and value not in (call.operation or "").split(
            "/"
        )[1:]:
            yield name, str(value)[:200]


def _shape(value: str) -> str:
    """What a value is like, as `~a@a.a` for an address."""
    for pattern, mark in _SHAPES:
        value = pattern.sub(mark, value)
    return "~" + value[:8]
