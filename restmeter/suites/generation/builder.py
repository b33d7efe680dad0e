"""Turns a study's traffic and its specification into a suite."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError, warn
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi import Specification, load_specification
from restmeter.openapi.path_items import ANY_METHOD
from restmeter.proxy_addons.redaction.text import MASK, is_masked
from restmeter.suites import suite_file
from restmeter.suites.calls import Call, read_calls
from restmeter.suites.generation import pools, schema_values
from restmeter.suites.generation.changes import changed_operations
from restmeter.suites.generation.inputs import narrow_to_plausible, read_inputs
from restmeter.suites.generation.user_values import UserValues, as_declared_type
from restmeter.suites.generation.value_factory import ValueFactory
from restmeter.suites.model import Case, Step, Suite
from restmeter.suites.scenarios.finding import find_scenarios
from restmeter.suites.targets import Targets

log = logging.getLogger("restmeter")
_DRAWS = 20
_SPECIFICATION = """
select api, specs.source, document from _store.scope join _store.specs using (spec_id)
order by tool desc, run desc limit 1
"""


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
    found = session.select(_SPECIFICATION, keep=Keep.ALL).to_pylist()
    if not found:
        raise RestmeterError("no run has a specification, and a suite needs one. Try: --spec FILE")
    specification = Specification.from_document(found[0]["document"], found[0]["source"] or "")
    wanted = _select_operations(specification, operations, changed_since)
    builder = _CaseBuilder(specification, user_values, seed, read_calls(session))
    wanted = [sent for name in wanted for sent in builder.as_sent(name)]
    cases = [case for name in wanted for case in builder.operation_cases(name)]
    for scenario in find_scenarios(session, identity, gap):
        if any(step.operation in wanted for step in scenario.steps):
            cases += builder.scenario_cases(scenario.name, scenario.steps)
    # Last, so that the other cases still find what the traffic found.
    cases.sort(key=lambda case: any(s.operation.startswith("DELETE ") for s in case.steps))
    for key in sorted(user_values.unused):
        warn("the values for %r are not used: no field of the suite has that name.", key)
    suite = Suite(found[0]["api"], seed, specification.document, tuple(cases))
    suite_file.write(suite, out)
    log.info(
        "Wrote %s: %d tests of %d operations, with up to %d values a field.",
        *(
            out,
            len(cases),
            len({s.operation for case in cases for s in case.steps}),
            user_values.cap,
        ),
    )
    return suite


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


class _CaseBuilder:
    """Makes the cases of one suite. It holds the traffic's distinct requests, by operation."""

    def __init__(
        self,
        specification: Specification,
        user_values: UserValues,
        seed: int,
        calls: Iterable[Call],
    ) -> None:
        self.user_values, self.seed, self.inputs = user_values, seed, read_inputs(specification)
        self.factory = ValueFactory(self.inputs, user_values, seed)
        self.targets = Targets(specification)
        self.seen: dict[tuple[str, bool], dict[str, Step]] = {}
        self.bases, self.numbers = Counter[str](), Counter[str]()
        for call in calls:
            self.factory.learn_secrets(call.step, call.credential)
            self.bases[call.step.base_path] += call.passed
            distinct = self.seen.setdefault((call.step.operation, call.passed), {})
            distinct.setdefault(pools.request_key(call.step), call.step)
        self.examples: dict[str, list[Step]] = {}

    def as_sent(self, operation: str) -> list[str]:
        """An operation as its steps name it. One for any method has the methods of the traffic."""
        method, _, path = operation.partition(" ")
        if method != ANY_METHOD:
            return [operation]
        seen = sorted({name for name, _ in self.seen if name.partition(" ")[2] == path})
        usual = [f"{method} {path}" for method in ("GET", "POST", "PUT", "PATCH", "DELETE")]
        names = [name for name in seen if self.targets.operation(name).name == operation]
        names = names or [name for name in usual if name not in self.inputs][:1]
        self.inputs |= dict.fromkeys(names, self.inputs[operation])
        return names

    def operation_cases(self, operation: str) -> Iterator[Case]:
        """The cases of one request each that cover an operation's pairs of values."""
        shapes: dict[str | None, Step] = {}
        for step in self._examples(operation):
            shapes.setdefault(step.content_type, step)
        rows = (
            row
            for step in shapes.values()
            for row in pools.combine([step], [self._pools(step)], self.seed)
        )
        return self._numbered_cases(operation, rows)

    def scenario_cases(self, name: str, steps: Sequence[Step]) -> Iterator[Case]:
        """The cases that cover a scenario's pairs of values, within and across its steps."""
        steps = [self.factory.mask_secrets(step) for step in steps]
        pooled = [pools.pools_for_scenario(step, self._pools(step)) for step in steps]
        return self._numbered_cases(name, pools.combine(steps, pooled, self.seed))

    def _numbered_cases(self, name: str, rows: Iterable[tuple[Step, ...]]) -> Iterator[Case]:
        for steps in {tuple(map(pools.request_key, row)): row for row in rows}.values():
            self.numbers[name] += 1
            numbered = f"{name} ({self.numbers[name]})"
            yield Case(numbered, self.factory.fill_masks(steps, numbered))

    def _examples(self, operation: str) -> list[Step]:
        """The requests to take an operation's values from: passed, else drawn, else refused.

        Refused values would get whole tests refused, and so hide the pairs beside them.
        """
        if operation not in self.examples:
            passed, failed = (self.seen.get((operation, ok), {}).values() for ok in (True, False))
            steps = list(passed) or self._draw_from_schema(operation) or list(failed)
            self.examples[operation] = [self.factory.mask_secrets(step) for step in steps]
        return self.examples[operation]

    def _draw_from_schema(self, operation: str) -> list[Step]:
        if not (inputs := self.inputs.get(operation)):
            return []
        declared = self.targets.operation(operation).base_paths or ("",)
        used = [base for base, passed in self.bases.most_common() if passed]
        base = next((base for base in used if base in declared), (*used, *declared)[0])
        blank = Step(operation, base, 1 if inputs.secured else None)
        blank = replace(blank, content_type=inputs.content_type)
        requests = schema_values.draw(narrow_to_plausible(inputs.schema, MASK), _DRAWS, self.seed)
        if not requests:
            warn("%s: found no input that fits its schema. Record a request.", operation)
        steps = (replace(blank, **request) for request in requests)
        return [self.targets.with_conditions(step, overwrite=True) for step in steps]

    def _pools(self, step: Step) -> pools.Pools:
        """The values to try in each field of a step. The user's replace those of the examples."""
        operation, inputs = step.operation, self.inputs.get(step.operation)
        found = pools.pool_values(
            self._examples(operation), step.content_type, self.user_values.cap, self.seed
        )
        declared = inputs.fields() if inputs else []
        unseen = [f for f in declared if isinstance(step.body, dict) or not f.startswith("/body")]
        for field in dict.fromkeys([*found, *unseen]):
            if field == pools.ROLE or not (rule := self.user_values.rule(operation, field)):
                continue
            old = found.get(field, [pools.ABSENT])
            if isinstance(rule, str):
                fresh = any(isinstance(value, str) and is_masked(value) for value in old)
                room = self.user_values.cap - (pools.ABSENT in old)
                rule = [MASK] if fresh else self.factory.matching(rule)[:room]
            kind = inputs.schema_at(field).get("type") if inputs else None
            found[field] = [as_declared_type(v, kind) for v in rule] + [
                v for v in old if v is pools.ABSENT
            ]
        return found
