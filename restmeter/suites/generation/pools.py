"""Pools each field's distinct values, and combines them into requests again."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from restmeter.suites.fields import request_fields, with_values
from restmeter.suites.generation import pairwise
from restmeter.suites.model import SENT, Binding, Step

ABSENT: Any = object()
Pools = dict[str, list[Any]]


def request_key(step: Step) -> str:
    """A text that is equal for duplicate requests."""
    return json.dumps(vars(step), sort_keys=True, default=repr)


def pool_values(steps: Sequence[Step], content_type: str | None, cap: int, seed: int) -> Pools:
    """One operation's commonest values. Body fields come only from bodies of this type."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    bodies = 0
    for step in steps:
        alike = step.content_type == content_type
        bodies += alike
        found = request_fields(step if alike else replace(step, body=None), lists=False)
        if found.get("/body") == {}:
            del found["/body"]
        for field, value in found.items():
            counts[field][json.dumps(value)] += 1
    pools = {}
    for field, seen in counts.items():
        optional = seen.total() < (bodies if field.startswith("/body") else len(steps))
        values = sorted(seen)
        random.Random(f"{seed} {field}").shuffle(values)
        values.sort(key=seen.__getitem__, reverse=True)
        # One sentence is as good as another, unless it comes again and again, as a choice does.
        prose = [value for value in values if value[0] == '"' and " " in value and seen[value] < 3]
        values = list(filterfalse(set(prose[1:]).__contains__, values))
        pools[field] = [*map(json.loads, values[: cap - optional]), *[ABSENT] * optional]
    return pools


def combine(steps: Sequence[Step], pools: Sequence[Pools], seed: int) -> Iterator[tuple[Step, ...]]:
    """Repeat the steps until they have held every pair of values, within and across steps."""
    shapes = [[_without_overlaps(one, outer) for one in pools] for outer in (False, True)]
    for shape in shapes[:1] if shapes[0] == shapes[1] else shapes:
        fields = [
            (n, field, values) for n, one in enumerate(shape) for field, values in one.items()
        ]
        for row in pairwise.cover([len(values) for *_, values in fields], seed):
            chosen: list[dict[str, Any]] = [{} for _ in steps]
            for (n, field, values), index in zip(fields, row, strict=True):
                if values[index] is not ABSENT:
                    chosen[n][field] = values[index]
            yield tuple(map(_build_step, steps, chosen))


def _without_overlaps(pools: Pools, outer: bool) -> Pools:
    """Of two fields of which one lies within the other, keep the `outer` or else the inner.

    A field that is now an object and now null cannot be both.
    """
    nested = [
        (above, field) for field in pools for above in _parent_pointers(field) if above in pools
    ]
    dropped = {inner if outer else above for above, inner in nested}
    return {field: values for field, values in pools.items() if field not in dropped}


def _parent_pointers(field: str) -> list[str]:
    return [field[:at] for at in range(1, len(field)) if field[at] == "/"]


def _build_step(step: Step, values: dict[str, Any]) -> Step:
    body: Any = {} if isinstance(step.body, dict) else None
    return with_values(replace(step, path={}, query={}, header={}, body=body), values)


def without_fields(pools: Pools, fields: Collection[str]) -> Pools:
    """The pools of those fields that neither are, hold nor lie within one of these."""
    holders = {field for fixed in fields for field in (fixed, *_parent_pointers(fixed))}
    return {
        field: values
        for field, values in pools.items()
        if field not in holders and not any(above in fields for above in _parent_pointers(field))
    }


def with_own_values(step: Step, pools: Pools) -> Pools:
    """The pools in which a step may vary, and its own value for each other field."""
    free, own = without_fields(pools, step.bind), request_fields(step, lists=False)
    return free | {f: [v] for f, v in own.items() if f not in free and (f, v) != ("/body", {})}


def keeping_sources(steps: Sequence[Step], pools: Sequence[Pools]) -> list[Pools]:
    """Each step's pools, less the absence of a field that a later step takes from its request."""
    kept = [dict(one) for one in pools]
    for _, to in (reference for step in steps for reference in step.references()):
        if isinstance(to, Binding) and to.source.startswith(SENT):
            own, field = kept[to.step - 1], to.source.removeprefix(SENT)
            if present := [value for value in own.get(field, ()) if value is not ABSENT]:
                own[field] = present
    return kept
