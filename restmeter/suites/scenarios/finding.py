"""What users do in several steps, and how operations depend on one another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import pyarrow as pa

from restmeter.config.durations import parse_duration
from restmeter.metrics.session import Session
from restmeter.suites.calls import Call, read_calls
from restmeter.suites.scenarios.data_flow import Edge, Link, find_links
from restmeter.suites.scenarios.episodes import find_episodes
from restmeter.suites.scenarios.sequences import Scenario, common_scenarios
from restmeter.suites.scenarios.users import Visit, parse_identity, split_visits

__all__ = ["Scenario", "find_scenarios", "list_scenarios"]

_DEFAULT_GAP_S = 30 * 60.0
_STEP_COLUMNS = pa.schema(
    {
        "scenario": pa.string(),
        "support": pa.int64(),
        "step": pa.int64(),
        "role": pa.int64(),
        "operation": pa.string(),
        "takes": pa.string(),
    }
)
_EDGE_COLUMNS = pa.schema(dict.fromkeys(Edge._fields, pa.string()) | {"uses": pa.int64()})


def find_scenarios(
    session: Session, identity: str | Sequence[str] = (), gap: str | None = None
) -> list[Scenario]:
    """The common sequences of calls. `identity` and `gap` are as on the command line."""
    runs = _linked_runs(session, identity, gap)
    return common_scenarios(episode for run in runs for episode in find_episodes(*run))


def list_scenarios(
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
        return pa.Table.from_pylist(edges, _EDGE_COLUMNS)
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
            rows.append(dict(zip(_STEP_COLUMNS.names, row, strict=True)))
    return pa.Table.from_pylist(rows, _STEP_COLUMNS)


def _linked_runs(
    session: Session, identity: str | Sequence[str], gap: str | None
) -> Iterator[tuple[list[tuple[Call, Visit]], list[Link], float]]:
    """Each run's calls, the links between them, and the idle gap in seconds.

    A run is taken alone, since its API may have started afresh and given out the same ids.
    """
    settings = session.settings
    overridden = {"identity": bool(identity), "gap": gap is not None}
    table = settings.command_table("scenarios", [key for key in overridden if overridden[key]])
    if identity:
        texts = identity if isinstance(identity, list | tuple) else [identity]
        rules = parse_identity(texts, "--identity")
    else:
        rules = parse_identity(table.get("identity", ()), f"{settings.file}: [scenarios]: identity")
    gap_s = table.get("gap", _DEFAULT_GAP_S) if gap is None else parse_duration(gap, "--gap")
    for _, run in groupby(read_calls(session), lambda call: call.run_id):
        calls = split_visits(list(run), rules, gap_s)
        yield calls, find_links(calls), gap_s
