"""Adds up several modules' reports to one series of samples, in which no code counts twice."""

from collections import Counter
from collections.abc import Iterator

from restmeter.ingest.coverage.feeds import Feed
from restmeter.ingest.coverage.modules import MOMENT_S, Module, outer_class
from restmeter.ingest.coverage.reports import Counts, DamagedReport, Dump, Step, Unit
from restmeter.ingest.coverage.same_files import place_files
from restmeter.ingest.coverage.samples import skipped_note, undated_note
from restmeter.ingest.coverage.union import CodeUnion
from restmeter.ingest.facts import Note, Sample
from restmeter.output.text import in_short

_MOST_NAMED = 10


def merge_modules(modules: list[Module], notes: list[Note]) -> tuple[list[Step], set[Unit]]:
    """The samples of a run that has several modules, and all the units that its reports list.

    Where JaCoCo's CSV has all the code, it makes a series of its own, as for a single module.
    """
    # The times of these files are not used, and one note will stand for them all.
    paths = [module.dumps[0].path for module in modules if module.is_final]
    said = {undated_note(path, is_final=final) for path in paths for final in (True, False)}
    notes[:] = [note for note in notes if note not in said]
    dumps = Counter(module.kind for module in modules for _ in module.dumps)
    modules = sorted(  # an aggregate report first, since its paths are the most complete
        modules,
        key=lambda m: (-dumps[m.kind], m.kind, -(m.dumps[-1].sample.lines_total or 0), m.name),
    )
    tables = [module for module in modules if module.kind == "csv"]
    detailed = [module for module in modules if module.kind != "csv"]
    if not (tables and detailed):
        return _merge(modules, notes)
    twins = {m.name for m in tables} & {m.name for m in detailed if m.kind == "xml"}
    in_tables = {name for module in tables for name in module.java_classes()}
    others = [module for module in tables if module.name not in twins]
    if not all(m.name in twins or m.java_classes() & in_tables for m in detailed):
        return _merge(detailed + others, notes)
    of_tables, _ = _merge(tables, notes)
    is_denser = len(of_tables) > len(list(_moments(detailed)))
    steps, units = _merge(detailed if is_denser else detailed + others, notes)
    return steps + [step._replace(gain=None) for step in of_tables], units


def _merge(modules: list[Module], notes: list[Note]) -> tuple[list[Step], set[Unit]]:
    """A sample for each moment at which modules were dumped, and all the units that they list.

    Where reports of several kinds have a file, its branches and methods are taken from the module
    that comes first. Each module stays as it was last dumped.
    """
    union = CodeUnion()
    feeds = _with_code_of_their_own(modules, notes)
    modules = list(feeds)
    for module, feed in feeds.items():
        try:
            feed.announce(module.dumps[0], union)
        except DamagedReport:
            continue  # it gets its note below
    steps: list[Step] = []
    for moment, is_final in _moments(modules):
        for module, dump in moment.items():
            try:
                feeds[module].add(dump, union)
            except DamagedReport as error:
                notes.append(skipped_note(dump.path, str(error)))
        now, so_far = (_as_measured(counts, modules) for counts in (union.now, union.so_far))
        *_, last = dumps = list(moment.values())
        taken_at = max([d.sample.taken_at for d in dumps] + [s.sample.taken_at for s in steps[-1:]])
        names = in_short(sorted(dump.sample.file for dump in dumps), _MOST_NAMED)
        sample = Sample(names, modules[0].kind, taken_at, *now)
        fuller = so_far if so_far != now else None
        steps.append(Step(sample, last.requests_answered, is_final, fuller, union.gain))
        union.gain = set()
        if is_final and all(note.code != "undated-coverage" for note in notes):
            notes.append(undated_note(dumps[0].path, is_final=True))
    return steps, union.units


def _with_code_of_their_own(modules: list[Module], notes: list[Note]) -> dict[Module, Feed]:
    """A feed for each module, but for those that only repeat others in another format."""
    known = {name for module in modules if module.latest[0] for name in module.java_classes()}
    has_formats = len({module.kind for module in modules}) > 1
    feeds = {}
    lines: set[tuple[Unit, bool]] = set()
    for module, places in zip(modules, place_files(modules, notes), strict=True):
        feed, lines_before = Feed(module, places, known), len(lines)
        lines |= feed.latest_lines(module) if has_formats else set()
        if places:
            has_files = not all(each.is_lines_only for each in places.values())
            adds = has_files or len(module.dumps) > 1 or len(lines) > lines_before
        else:
            classes = {outer_class(name) for name, _ in module.latest[1]}
            adds = bool(classes - known) or not classes
        if adds:
            feeds[module] = feed
    return feeds


def _moments(modules: list[Module]) -> Iterator[tuple[dict[Module, Dump], bool]]:
    """The dumps that were taken together, in order, and whether they end the run."""
    final = {m: m.dumps[0] for m in modules if m.is_final}
    timed = [(module, dump) for module in modules if module not in final for dump in module.dumps]
    moment: dict[Module, Dump] = {}
    start = 0.0
    for module, dump in sorted(timed, key=lambda each: each[1].sample.taken_at):
        if moment and (module in moment or dump.sample.taken_at - start > MOMENT_S):
            yield moment, False
            moment = {}
        start = start if moment else dump.sample.taken_at
        moment[module] = dump
    if moment:
        yield moment, False
    if final:
        yield final, True


def _as_measured(counts: list[int], modules: list[Module]) -> Counts:
    """The counts, with None for a counter that is empty since a format lacks it."""
    columns = zip(*(module.dumps[-1].sample[3:] for module in modules), strict=True)
    return tuple(
        counts[at] if counts[at | 1] or None not in column else None
        for at, column in enumerate(columns)
    )
