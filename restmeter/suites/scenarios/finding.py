"""What users do in several steps, and how operations depend on one another."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, starmap

import pyarrow as pa

from restmeter.config.durations import parse_duration
from restmeter.errors import warn
from restmeter.metrics.session import Session
from restmeter.suites.calls import ANSWER, BODY, Call, read_calls
from restmeter.suites.model import ADMIN, AccountFact, Binding, Reference
from restmeter.suites.scenarios.affinity import Edge
from restmeter.suites.scenarios.episodes import find_episodes
from restmeter.suites.scenarios.linked_run import LinkedRun
from restmeter.suites.scenarios.sequences import Scenario, common_scenarios
from restmeter.suites.scenarios.titles import role_in_words
from restmeter.suites.scenarios.users import parse_identity, split_visits

ADMIN_NUMBER = 0  # in the column `role`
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
    runs = linked_runs(session, _calls(session), identity, gap)
    return common_scenarios(episode for run in runs for episode in find_episodes(run))


def list_scenarios(
    session: Session,
    identity: str | Sequence[str] = (),
    gap: str | None = None,
    graph: bool = False,
) -> pa.Table:
    """One row per step of each scenario or, with `graph`, per dependency."""
    if graph:
        runs = linked_runs(session, _calls(session), identity, gap)
        uses = Counter(link.edge for run in runs for link in run.passing_links())
        edges = [edge._asdict() | {"uses": count} for edge, count in sorted(uses.items())]
        return pa.Table.from_pylist(edges, _EDGE_COLUMNS)
    rows = []
    for scenario in find_scenarios(session, identity, gap):
        for number, step in enumerate(scenario.steps, 1):
            takes = ", ".join(filter(None, starmap(_in_words, step.references()))) or None
            role = ADMIN_NUMBER if step.role == ADMIN else step.role
            row = scenario.name, scenario.support, number, role, step.operation, takes
            rows.append(dict(zip(_STEP_COLUMNS.names, row, strict=True)))
    return pa.Table.from_pylist(rows, _STEP_COLUMNS)


def _calls(session: Session) -> Iterator[Call]:
    """The calls to find scenarios in. At their end, a warning says if bodies were missing."""
    passed = unlogged = 0
    for call in read_calls(session):
        passed += call.passed
        unlogged += call.passed and not call.unlogged.isdisjoint({BODY, ANSWER})
        yield call
    if unlogged:
        warn(
            "the log lacks bodies of %s of the %s passing requests. Those show in which order "
            "users call operations, but not which answer gave an id.",
            *(f"{unlogged:,}", f"{passed:,}"),
        )


def _in_words(field: str, taken: Reference) -> str | None:
    if isinstance(taken, AccountFact):
        return f"{field} from the {taken.name} of {role_in_words(taken.role)}"
    return f"{field} from step {taken.step} {taken.source}" if isinstance(taken, Binding) else None


def linked_runs(
    session: Session, calls: Iterable[Call], identity: str | Sequence[str], gap: str | None
) -> Iterator[LinkedRun]:
    """Each run's calls, with the links between them.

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
    for _, run in groupby(calls, lambda call: call.run_id):
        yield LinkedRun(split_visits(list(run), rules, gap_s), gap_s)
