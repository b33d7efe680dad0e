"""Names a test by how it differs from the plainest one of its operation or scenario."""

from collections.abc import Iterable, Iterator

from restmeter.proxy_addons.redaction.text import is_masked
from restmeter.suites import chains
from restmeter.suites.fields import field_name, request_fields, without_fields
from restmeter.suites.model import Step, Steps
from restmeter.suites.scenarios.titles import role_in_words
from restmeter.suites.wire import as_text

_MOST_FIELDS, _MOST_CHARS = 4, 24


def name_of_test(operation: str, plain: Steps, steps: Steps) -> str:
    name = operation
    if steps[-1].role != plain[-1].role:
        name += f" as {role_in_words(steps[-1].role)}"
    name += _listed(_differences(plain[-1], steps[-1]))
    if before := [op for op in chains.side_effects(steps) if op not in chains.side_effects(plain)]:
        name += f" after {before[-1]}"
    return name


def name_of_variant(scenario: str, plain: Steps, steps: Steps) -> str:
    pairs = zip(plain, steps, strict=True)
    return scenario + _listed(said for pair in pairs for said in _differences(*pair))


def _differences(plain: Step, step: Step) -> Iterator[str]:
    old, new = (request_fields(without_fields(s, s.bind), lists=False) for s in (plain, step))
    for field, value in new.items():
        if value != {} and (field not in old or old[field] != value):
            text = "null" if value is None else as_text(value)
            is_shown = len(text) <= _MOST_CHARS and text.isprintable() and not is_masked(text)
            yield (field_name(field) or "body") + (f"={text}" if is_shown else "")
    yield from (field_name(field) for field in step.bind if field not in plain.bind)
    had, has = [*(f for f in old if old[f] != {}), *plain.bind], {*new, *step.bind}
    lists = tuple(f"{field}/" for field, value in new.items() if isinstance(value, list))
    gone = (field for field in had if field not in has and not field.startswith(lists))
    yield from (f"no {field_name(field)}" for field in gone)


def _listed(differences: Iterable[str]) -> str:
    said = list(dict.fromkeys(differences))
    more = ", …" if said[_MOST_FIELDS:] else ""
    return f" with {', '.join(said[:_MOST_FIELDS])}{more}" if said else ""
