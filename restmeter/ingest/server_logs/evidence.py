"""Reads and joins all of a run's server logs, into the rows that a study keeps of them."""

import math
from collections.abc import Sequence
from pathlib import Path

from restmeter.faults.causes import CauseFinder
from restmeter.faults.signatures.signing import storable
from restmeter.ingest.facts import Note
from restmeter.ingest.log_facts import LogFacts, LoggedError
from restmeter.ingest.server_logs.files import TRACE_FILE
from restmeter.ingest.server_logs.joining import UNSURE, Join, Misfit, join_log
from restmeter.ingest.server_logs.logged import LoggedErrors
from restmeter.ingest.server_logs.reading import FALLBACK, read_log
from restmeter.ingest.server_logs.trace_file import read_trace_file
from restmeter.ingest.server_logs.traffic import Traffic


def read_server_logs(
    paths: Sequence[Path], traffic: Traffic, finder: CauseFinder, notes: list[Note]
) -> LogFacts:
    """What the logs say of the run. One that is unreadable or of another run only gets a note."""
    facts, ids = LogFacts(), traffic.ids
    read = [
        read_trace_file(path, notes)
        if path.name.startswith(Path(TRACE_FILE).name)
        else read_log(path, ids, notes)
        for path in paths
    ]
    logs = sorted((log for log in read if log is not None), key=len, reverse=True)
    if not any(logs) and len(logs) == len(paths) and traffic.groups.seqs:
        cut = " It is cut short." * any(log.is_cut for log in logs)
        message = f"{paths[0]} holds no stack trace, though the run has 5XX responses.{cut}"
        notes.append(Note("empty-server-log", f"{message} {FALLBACK}"))
    misfits, silent = [], None
    for logged in filter(None, logs):
        sure = [seq for seq, (_, how) in facts.reasons.items() if how != UNSURE]
        try:
            join = join_log(logged, traffic, finder, sure)
        except Misfit as why:
            misfits.append(Note("foreign-server-log", f"{logged.path} {why} {FALLBACK}"))
            continue
        if logged.is_cut or join.stops_at:
            notes.append(_cut_note(logged, join))
        silent = join.silent if silent is None else silent & join.silent
        _add(facts, logged, join)
    # Beside a log that fits, one that does not is the other stream, with errors of its own.
    notes += misfits if silent is None else []
    facts.reasons |= {seq: (None, "none") for seq in silent or () if seq not in facts.reasons}
    return facts


def _add(facts: LogFacts, logged: LoggedErrors, join: Join) -> None:
    traces = [(trace.id, trace) for trace in logged.traces]
    positions = {}
    for number, (seq, how) in sorted(join.requests.items()):
        trace_id, trace = traces[logged.trace_numbers[number]]
        facts.traces[trace_id] = trace
        time = None if join.times is None else float(join.times[number])
        positions[number] = len(facts.errors)
        facts.errors.append(
            LoggedError(
                storable(logged.path.name),
                logged.lines[number],
                None if time is None or math.isnan(time) else time,
                trace_id,
                tuple(map(storable, logged.messages[number])),
                seq,
                how,
            )
        )
    for seq, (number, how) in join.reasons.items():
        if how != UNSURE or seq not in facts.reasons:
            facts.reasons[seq] = positions[number], how


def _cut_note(logged: LoggedErrors, join: Join) -> Note:
    rest = f" From request {join.stops_at:,} on, causes are told from the responses alone."
    return Note("damaged-server-log", f"{logged.path} is cut short.{rest if join.stops_at else ''}")
