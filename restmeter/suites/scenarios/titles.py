"""Names scenarios by what they do: `create book; role 2: create loan; role 1: accept loan`."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from restmeter.protos.method_names import MethodName
from restmeter.suites.model import ADMIN, Role, Step, Steps
from restmeter.suites.scenarios.naming import last_parameter, segments_of, singular

_VERBS = {"GET": "read", "POST": "create", "PATCH": "update"}


def name_scenarios(scenarios: Sequence[Steps]) -> list[str]:
    """A name for each. Where two would read the same, each adds what sets it apart."""
    titles = list(map(_title, scenarios))
    names = []
    for steps, title in zip(scenarios, titles, strict=True):
        twins = [s for s, t in zip(scenarios, titles, strict=True) if t == title and s is not steps]
        shared = {step.operation for twin in twins for step in twin}
        own = [step.operation for step in steps if twins and step.operation not in shared]
        if own:
            title += f" (with {own[0]})"
        elif any(len(twin) != len(steps) for twin in twins):
            title += f" ({len(steps)} steps)"
        names.append(title)
    return numbered_apart(names)


def numbered_apart(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that an earlier one has too."""
    seen, found = Counter[str](), []
    for name in names:
        seen[name] += 1
        found.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return found


def role_in_words(role: Role | None) -> str:
    return "anyone" if role is None else ADMIN if role == ADMIN else f"role {role}"


def _title(steps: Steps) -> str:
    turns = [(role, list(own)) for role, own in groupby(steps, lambda step: step.role)]
    parts = []
    for number, (role, own) in enumerate(turns):
        deeds = (
            f"{', '.join(dict.fromkeys(verb for verb, _ in same))} {thing}".strip()
            for thing, same in groupby(map(_deed, own), lambda deed: deed[1])
        )
        is_plain = number == 0 and role in (None, 1)
        parts.append(("" if is_plain else f"{role_in_words(role)}: ") + "; ".join(deeds))
    return "; ".join(parts)


def _deed(step: Step) -> tuple[str, str]:
    """A verb and a noun for a step."""
    if isinstance(name := step.operation, MethodName):
        is_plain = name.deed and {*name.words} <= {name.deed, *name.noun.split()}
        return (name.deed, name.noun) if is_plain else (" ".join(name.words), "")
    *before, last = [s for s in segments_of(step.operation) if "{" not in s] or ["/"]
    verb = _VERBS.get(step.verb, step.verb.lower())
    is_plural = singular(last) != last
    if last_parameter(step.operation) or (is_plural and step.verb == "POST"):
        return verb, singular(last)
    if step.verb == "POST":
        return last, singular(before[-1]) if before and step.path else ""
    return "list" if is_plural and step.verb == "GET" else verb, last
