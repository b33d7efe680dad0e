"""Turns a study's traffic, and its specification if it has one, into a suite."""

import logging
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from restmeter import queries
from restmeter.config.problems import read_named
from restmeter.config.values import read_whole_number
from restmeter.errors import RestmeterError, warn
from restmeter.export.openapi.document import draft_document
from restmeter.formats.shapes import Outline
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi import Specification, load_specification
from restmeter.openapi.path_items import ANY_METHOD
from restmeter.openapi.specification import to_document
from restmeter.output.progress import track, working
from restmeter.output.text import in_short
from restmeter.protos.rpc_kinds import STREAMS_IN
from restmeter.suites import suite_file
from restmeter.suites.calls import Call, read_calls, runs_to_learn_from
from restmeter.suites.generation import schema_values
from restmeter.suites.generation.budget import Candidates, spend
from restmeter.suites.generation.candidates import Proposer
from restmeter.suites.generation.changes import changed_operations
from restmeter.suites.generation.inputs import read_inputs
from restmeter.suites.generation.lessons import Lessons
from restmeter.suites.generation.partial_calls import PartialCalls
from restmeter.suites.generation.reporting import report_suite
from restmeter.suites.generation.taking_away import takes_shared_thing
from restmeter.suites.generation.user_values import UserValues
from restmeter.suites.generation.value_factory import ValueFactory
from restmeter.suites.model import Case, Suite
from restmeter.suites.scenarios.episodes import Episode, find_episodes
from restmeter.suites.scenarios.finding import linked_runs
from restmeter.suites.scenarios.sequences import Scenario, common_scenarios
from restmeter.suites.scenarios.titles import numbered_apart
from restmeter.suites.targets import Targets

log = logging.getLogger("restmeter")


def generate(
    session: Session,
    out: Path,
    *,
    seed: int = 0,
    max_values: int | None = None,
    values: Mapping[str, Sequence[Any]] | None = None,
    patterns: Mapping[str, str] | None = None,
    operations: Sequence[str] = (),
    changed_since: Path | None = None,
    identity: Sequence[str] = (),
    gap: str | None = None,
    max_tests: int | None = None,
    exclude: Sequence[str] = (),
) -> Suite:
    """Write a suite to `out`, and return it."""
    user_values = UserValues(session.settings, max_values, values or {}, patterns or {})
    schema_values.start()
    if not (runs := runs_to_learn_from(session)):
        raise RestmeterError("the sources hold no run, and a suite needs traffic.")
    api, is_inferred = runs[-1]["api"], not runs[-1]["spec_id"]
    if is_inferred and changed_since:
        raise RestmeterError(
            f"--changed-since compares two specifications, and {api} has none. Give the new one "
            "with --spec FILE, or choose tests with --operation."
        )
    specification = Specification.from_document(runs[-1]["document"], runs[-1]["spec_source"] or "")
    wanted = _select_operations(specification, operations, changed_since)
    inputs, targets = read_inputs(specification), Targets(specification)
    wanted = list(map(targets.step_name, wanted))
    if is_inferred:  # the fields' types are those of the traffic
        draft = to_document(draft_document(session.database(Keep.ALL), runs))
        inputs |= read_inputs(Specification.from_document(draft, ""))
    table = session.settings.command_table("generate")
    excluded = _match_excluded(list(inputs), [*table.get("exclude", ()), *exclude])
    streams = [name for name in inputs if targets.operation(name).rpc in STREAMS_IN]
    if untestable := [name for name in streams if name in wanted and name not in excluded]:
        warn("no test of %s, since a step cannot send a stream.", in_short(untestable, 5))
    excluded.update(streams)
    if max_tests is not None:
        max_tests = read_named("--max-tests", read_whole_number, max_tests, 0)

    factory, lessons = ValueFactory(inputs, targets, user_values, seed), Lessons()
    partial = PartialCalls()
    calls = partial.usable(read_calls(session))
    scenarios = _learn(session, calls, lessons, factory, identity, gap)
    if is_inferred:  # nothing tells what the others take
        inputs = {name: inputs[name] for name in inputs if lessons.passed(name)}
        if not (wanted := [name for name in wanted if name in inputs]):
            partial.report(tested=())
            raise RestmeterError(
                f"{'these operations have' if operations else f'{api} has'} no passing request "
                "that can be sent again. Record some, or give a specification: --spec FILE"
            )
    as_sent = {name: _as_sent(name, lessons, targets, inputs) for name in list(inputs)}
    inputs |= {sent: inputs[name] for name, names in as_sent.items() for sent in names}
    wanted = [sent for name in wanted if name not in excluded for sent in as_sent[name]]
    excluded |= {sent for name in excluded for sent in as_sent.get(name, ())}

    proposer = Proposer(lessons, inputs, targets, factory, user_values, excluded, seed)
    limit, is_narrow = max_tests or table.get("max_tests"), bool(operations or changed_since)
    candidates: list[Candidates] = []
    for name in track(wanted, "Proposing tests of operations"):
        candidates += proposer.for_operation(name, is_thorough=bool(limit or is_narrow))
    for scenario in track(scenarios, "Proposing tests of scenarios"):
        if any(step.operation in wanted for step in scenario.steps):
            candidates += proposer.for_scenario(scenario)
    counted = sum(is_narrow or bool(lessons.passed(name)) for name in wanted)
    cases, is_cut = spend(candidates, limit, counted)

    suite = Suite(api, seed, specification.document, _in_safe_order(cases, lessons))
    suite = replace(suite, answers=_expected_answers(suite, lessons))
    with working("Writing the suite"):
        suite_file.write(suite, out)
    for key in sorted(user_values.unused):
        warn("the values for %r are not used: no field of the suite has that name.", key)
    for row in session.select(queries.read("select/generate_unmatched"), {"api": api}).to_pylist():
        warn(
            "requests that succeeded but match no operation give no test: %s, such as %r. "
            "List them with: restmeter operations SOURCE --unmatched",
            *(f"{row['requests']:,}", row["example"][:200]),
        )
    partial.report(tested={step.operation for case in suite.cases for step in case.steps})
    report_suite(suite, out, lessons, wanted, proposer.finisher.unsafe, is_cut=is_cut)
    return suite


def _learn(
    session: Session,
    calls: Iterable[Call],
    lessons: Lessons,
    factory: ValueFactory,
    identity: Sequence[str],
    gap: str | None,
) -> list[Scenario]:
    """Read the traffic once, for the lessons, the secrets and the scenarios."""

    def noting_secrets() -> Iterator[Call]:
        for call in track(calls, "Looking for secrets"):
            factory.learn_secrets(call.request)
            lessons.note_if_left(call)
            yield call

    def episodes() -> Iterator[Episode]:
        for run in linked_runs(session, noting_secrets(), identity, gap):
            lessons.learn(run)
            yield from find_episodes(run)

    return common_scenarios(episodes())


def _in_safe_order(cases: Sequence[Case], lessons: Lessons) -> tuple[Case, ...]:
    """The tests under distinct names, with those last that may spoil the server for others.

    They are the writes that no traffic showed, and then those that take away what a test did not
    make.
    """

    def risk(case: Case) -> tuple[bool, bool]:
        writes = [step for step in case.steps if step.is_write]
        return (
            any(step.verb == "DELETE" and not step.bind for step in writes)
            or any(takes_shared_thing(step, case.steps) for step in writes),
            not all(lessons.passed(step.operation) for step in writes),
        )

    named = map(Case, numbered_apart([case.name for case in cases]), (c.steps for c in cases))
    return tuple(sorted(named, key=risk))


def _expected_answers(suite: Suite, lessons: Lessons) -> dict[str, Outline]:
    called = {step.operation for case in suite.cases for step in case.steps}
    return {name: outline for name, outline in lessons.outlines().items() if name in called}


def _select_operations(
    specification: Specification, asked: Sequence[str], old: Path | None
) -> list[str]:
    """The operations that were asked for or have changed since `old`. With neither, all."""
    names = [operation.name for operation in specification.operations]
    wanted = changed_operations(load_specification(old), specification) if old else set()
    for text in asked:
        method, _, path = text.strip().partition(" ")
        if (name := f"{method.upper()} {path.strip()}") not in names:
            close = get_close_matches(name, names, n=1, cutoff=0) or ["GET /pets"]
            raise RestmeterError(
                f"{specification.source} has no operation {text!r}. Try: --operation '{close[0]}'"
            )
        wanted.add(name)
    if old and not wanted:
        log.info("No operation has changed since %s.", old)
    return [name for name in names if name in wanted or not (asked or old)]


def _match_excluded(names: Sequence[str], patterns: Sequence[str]) -> set[str]:
    """The operations that some pattern matches. One that matches none is surely a slip."""
    excluded = set()
    for text in patterns:
        method, _, path = text.strip().partition(" ")
        pattern = f"* {method}" if "/" in method else f"{method.upper()} {path.strip() or '*'}"
        regex = re.compile(".*".join(map(re.escape, pattern.split("*"))))
        if not (found := set(filter(regex.fullmatch, names))):
            close = get_close_matches(pattern, names, n=1, cutoff=0) or ["GET /pets"]
            raise RestmeterError(f"no operation matches {text!r}. Try: --exclude '{close[0]}'")
        excluded |= found
    return excluded


def _as_sent(
    operation: str, lessons: Lessons, targets: Targets, known: Container[str]
) -> list[str]:
    """An operation as its steps name it. One for any method has the methods of the traffic."""
    method, _, path = operation.partition(" ")
    if method != ANY_METHOD:
        return [operation]
    seen = sorted(name for name in lessons.by_operation if name.partition(" ")[2] == path)
    usual = [f"{method} {path}" for method in ("GET", "POST", "PUT", "PATCH", "DELETE")]
    names = [name for name in seen if targets.operation(name).name == operation]
    return names or [name for name in usual if name not in known][:1]
