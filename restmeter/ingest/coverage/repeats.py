"""Finds reports that repeat the code of a folder above them, as those of an earlier run do."""

from restmeter.ingest.coverage.doubts import repeats_note
from restmeter.ingest.coverage.merging import merge_modules
from restmeter.ingest.coverage.modules import Module
from restmeter.ingest.facts import Note


def find_repeats(modules: list[Module], notes: list[Note]) -> list[Module]:
    """The modules to leave out. They get a note if they would have changed the result."""
    kept: list[Module] = []
    repeats: dict[tuple[Module, ...], list[Module]] = {}
    for module in sorted(modules, key=lambda each: len(each.folders)):
        above = tuple(upper for upper in kept if _lies_below(module, upper))
        if above and _mostly_repeats(module, above):
            repeats.setdefault(above, []).append(module)
        else:
            kept.append(module)
    notes += [repeats_note(lower) for upper, lower in repeats.items() if _adds(lower, [*upper])]
    return [module for lower in repeats.values() for module in lower]


def _lies_below(module: Module, upper: Module) -> bool:
    return module.folders[:-1][: len(upper.folders)] == upper.folders != module.folders


def _mostly_repeats(module: Module, above: tuple[Module, ...]) -> bool:
    """Whether most of its files are listed above, where their paths may start elsewhere."""
    names = module.java_classes() or {""}  # a bare summary repeats only another
    upper = {name for each in above for name in each.java_classes() or {""}}
    upper_ends = {end for name in upper for end in _ends(name)}
    repeated = [name for name in names if name in upper_ends or not upper.isdisjoint(_ends(name))]
    return len(repeated) > len(names) / 2


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[at:]) for at in range(len(parts))]


def _adds(lower: list[Module], upper: list[Module]) -> bool:
    """Whether the lower modules would give more samples, or other counts in the end."""
    if max(len(module.dumps) for module in lower) > max(len(module.dumps) for module in upper):
        return True
    before, after = _final_counts(upper), _final_counts(upper + lower)
    is_one_format = len({module.kind for module in upper + lower}) == 1
    return before != after if is_one_format else before[2:4] != after[2:4]  # only lines compare


def _final_counts(modules: list[Module]) -> list[int]:
    steps, _ = merge_modules([module.last_alone() for module in modules], [])
    columns = zip((0,) * 6, *(step.sample[3:] for step in steps), strict=True)
    return [max(count or 0 for count in column) for column in columns]
