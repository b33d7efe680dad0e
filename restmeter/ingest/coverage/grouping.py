"""Tells reports of different modules from a series of dumps of the same code."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from restmeter.ingest.coverage.modules import JACOCO, MOMENT_S, Contents, Module
from restmeter.ingest.coverage.reports import Counts, Dump
from restmeter.ingest.coverage.times import without_time

_DIGITS = re.compile(r"\d+")
_TELLING_TOTAL = 500  # lines; two modules this large hardly have all their totals in common


def find_modules(dumps: list[Dump]) -> list[Module]:
    """The modules that these dumps are of. Empty if they are one series."""
    contents = Contents()
    by_name = defaultdict(list)
    for dump in dumps:
        by_name[dump.sample.kind, without_time(dump.stem)].append(dump)
    modules = [module for named in by_name.values() for module in _split(named, contents)]
    kinds = Counter(module.kind for module in modules)
    if len(kinds) > 1:  # only JaCoCo's two kinds are known by their names to be of the same code
        tables, reports = ({m.name for m in modules if m.kind == kind} for kind in JACOCO)
        if kinds.keys() != set(JACOCO) or not (tables <= reports or reports <= tables):
            return _join_sequels(modules, contents)
    by_kind = ([module for module in modules if module.kind == kind] for kind in kinds)
    is_series = all(_follows(*pair) for each in by_kind for pair in pairwise(each))
    return [] if is_series else _join_sequels(modules, contents)


def _split(dumps: list[Dump], contents: Contents) -> list[Module]:
    """Dumps of one name as one module, or as several if they have no file in common.

    Outside JaCoCo a process lists only the files that it has loaded, so there a later dump that
    lists others shows a restart, and only one of the same moment shows another module.
    """
    changes = [
        new.sample.taken_at - old.sample.taken_at
        for old, new in pairwise(dumps)
        if old.sample[4::2] != new.sample[4::2]
    ]
    if not changes or (dumps[0].sample.kind not in JACOCO and min(changes) > MOMENT_S):
        return [Module(dumps, contents)]
    groups: list[tuple[set[str], list[Dump]]] = []
    by_totals: dict[Counts, list[Dump]] = {}
    for dump in dumps:
        if (totals := dump.sample[4::2]) not in by_totals:
            listed = Module([dump], contents).listed()
            group = next((g for g in groups if g[0] & listed or not (g[0] and listed)), None)
            if group is None:
                groups.append(group := (set(), []))
            group[0].update(listed)
            by_totals[totals] = group[1]
        by_totals[totals].append(dump)
    return [Module(members, contents) for _, members in groups]


def _follows(old: Module, new: Module) -> bool:
    """Whether dumps under another name carry on a series, as `2.lcov` does after `1.lcov`."""
    before, after = old.dumps[-1], new.dumps[0]
    if not _is_later_in_folder(old, new):
        return False
    same_totals = before.sample[4::2] == after.sample[4::2]
    if _DIGITS.sub("", old.name) != _DIGITS.sub("", new.name):
        return _is_dated_sequel(old, new) or (same_totals and old.listed() == new.listed())
    if same_totals and (after.sample.lines_total or 0) >= _TELLING_TOTAL:
        return True
    earlier, later = old.listed(), new.listed()
    if old.kind in JACOCO:
        return earlier <= later
    return len(earlier & later) > min(len(earlier), len(later)) / 2  # it lists what was loaded


def _is_later_in_folder(old: Module, new: Module) -> bool:
    before, after = old.dumps[-1], new.dumps[0]
    is_alike = (old.kind, old.folders, before.root) == (new.kind, new.folders, after.root)
    return is_alike and after.sample.taken_at > before.sample.taken_at


def _is_dated_sequel(
    old: Module, new: Module, sizes: Callable[[Module], set[tuple[str, int]]] = Module.sizes
) -> bool:
    """Whether a report that says it is later lists the same names, or the same code and more."""
    before, after = old.dumps[-1], new.dumps[0]
    gap = after.sample.taken_at - before.sample.taken_at
    if not (before.is_dated and after.is_dated and gap > MOMENT_S):
        return False
    earlier, later = sizes(old), sizes(new)
    return earlier <= later or dict(earlier).keys() == dict(later).keys()


def _join_sequels(modules: list[Module], contents: Contents) -> list[Module]:
    """Make one module of each series whose names vary, as from `before_…` to `after_…`."""
    sizes = cache(Module.sizes)
    chains: list[list[Module]] = []
    for new in modules:
        for chain in chains:
            if _is_later_in_folder(chain[-1], new) and _is_dated_sequel(chain[-1], new, sizes):
                chain.append(new)
                break
        else:
            chains.append([new])
    return [Module([dump for each in chain for dump in each.dumps], contents) for chain in chains]
