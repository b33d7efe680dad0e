"""What users do in several steps, and how operations depend on one another."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import pyarrow as pa

from restmeter.config.durations import parse_duration
from restmeter.config.settings import check_keys
from restmeter.errors import RestmeterError
from restmeter.metrics.session import Session
from restmeter.suites.calls import Call, read_calls
from restmeter.suites.scenarios.data_flow import Edge, Link, find_links
from restmeter.suites.scenarios.episodes import find_episodes
from restmeter.suites.scenarios.sequences import Scenario, common_scenarios
from restmeter.suites.scenarios.users import Visit, parse_identity, split_visits

__all__ = ["Scenario", "answer", "find_scenarios"]

_GAP = "30m"
_STEPS = pa.schema(
    {
        "scenario": pa.string(),
        "support": pa.int64(),
        "step": pa.int64(),
        "role": pa.int64(),
        "operation": pa.string(),
        "takes": pa.string(),
    }
)
_EDGES = pa.schema(dict.fromkeys(Edge._fields, pa.string()) | {"uses": pa.int64()})


def find_scenarios(
    session: Session, identity: str | Sequence[str] = (), gap: str | None = None
) -> list[Scenario]:
    """The common sequences of calls. `identity` and `gap` are as on the command line."""
    runs = _linked_runs(session, identity, gap)
    return common_scenarios(episode for run in runs for episode in find_episodes(*run))


def answer(
    session: Session,
    identity: str | Sequence[str] = (),
    gap: str | None = None,
    graph: bool = False,
) -> pa.Table:
    """One row per step of each scenario or, with `graph`, per dependency."""
    if graph:
        runs = _linked_runs(session, identity, gap)
        uses = Counter(link.edge for _, links, _ in runs for link in links)
        edges = [edge._asdict() | {"uses": count} for edge, count in sorted(uses.items())]
        return pa.Table.from_pylist(edges, _EDGES)
    rows = []
    for scenario in find_scenarios(session, identity, gap):
        for number, step in enumerate(scenario.steps, 1):
            takes = ", ".join(f"{f} from step {b.step} {b.source}" for f, b in step.bind.items())
            row = (
                scenario.name,
                scenario.support,
                number,
                step.role,
                step.operation,
                takes or None,
            )
            rows.append(dict(zip(_STEPS.names, row, strict=True)))
    return pa.Table.from_pylist(rows, _STEPS)


def _linked_runs(
    session: Session, identity: str | Sequence[str], gap: str | None
) -> Iterator[tuple[list[tuple[Call, Visit]], list[Link], float]]:
    """Each run is taken alone: its API may have started afresh, and given out the same ids."""
    where, table = (
        f"{session.settings.file}: scenarios",
        session.settings.table.get("scenarios", {}),
    )
    if not isinstance(table, Mapping):
        raise RestmeterError(f"{where} is {table!r}, but must be a table: [scenarios].")
    check_keys(table, ("identity", "gap"), where)
    given = identity or table.get("identity", ())
    texts = given if isinstance(given, (list, tuple)) else [given]
    rules = parse_identity(texts, "--identity" if identity else f"{where}: identity")
    if gap is None:
        gap_s = parse_duration(table.get("gap", _GAP), f"{where}: gap")
    else:
        gap_s = parse_duration(gap, "--gap")
    for _, run in groupby(read_calls(session), lambda call: call.run_id):
        calls = split_visits(list(run), rules, gap_s)
        yield calls, find_links(calls), gap_s
