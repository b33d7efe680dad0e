"""Cuts users' visits into short episodes, and joins those of users who share values."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from restmeter.output.progress import track
from restmeter.suites.fields import value_at
from restmeter.suites.logins import is_logout
from restmeter.suites.model import Steps
from restmeter.suites.scenarios.data_flow import Link
from restmeter.suites.scenarios.linked_run import MAX_STEPS, LinkedRun
from restmeter.suites.scenarios.resource_names import resource_name
from restmeter.suites.scenarios.users import is_idle
from restmeter.suites.scenarios.values import any_position

_Inputs = dict[int, list[Link]]
_MAX_SHORTENED = 500  # calls of one group
_MAX_LOOKED_BACK = 100  # calls of a group before a list


class Episode(NamedTuple):
    """Some calls that belong together, as steps."""

    steps: Steps
    calls: tuple[tuple[int, int], ...]  # the run and the `seq` of each. Episodes may share some


def find_episodes(run: LinkedRun) -> Iterator[Episode]:
    """Cut a run's passing calls into episodes of several steps.

    Calls of one test that values connect are one episode. What is left of each visit is another.
    """
    for members, is_cut in track(list(_choose_members(run)), "Cutting episodes"):
        if len(members) < 2:
            continue
        calls, steps = (run.calls[at][0] for at in members), run.steps(members)
        if is_cut and len(run.roles(members)) > 1:  # what let the other user in may be left out
            steps = tuple(replace(s, may_be_refused=s.role != steps[0].role) for s in steps)
        yield Episode(steps, tuple((call.run_id, call.seq) for call in calls))


def _choose_members(run: LinkedRun) -> Iterator[tuple[list[int], bool]]:
    """The calls of each episode, and whether they were cut out of a larger group."""
    calls, inputs = run.calls, defaultdict(list)
    for link in run.passing_links():
        since, now = calls[link.producer][1].last_at, calls[link.consumer][0].started_at
        is_same_test = calls[link.producer][0].test == calls[link.consumer][0].test
        if is_same_test and not is_idle(since, now, run.gap_s):
            inputs[link.consumer].append(link)
    group_of = _connected_groups(link for of_call in inputs.values() for link in of_call)
    groups, visits = defaultdict(list), defaultdict(list)
    for at, (call, visit) in enumerate(calls):
        if at in group_of:
            groups[group_of[at]].append(at)
        # Who signs up or logs out is the auth file's business, unless a value ties that in.
        is_aside = at in run.sign_ups or is_logout(call.step.operation)
        if call.passed and (at in group_of or not is_aside):
            visits[visit].append(at)
    beside = defaultdict(list)
    for members in visits.values():
        group, rest = next((group_of[at] for at in members if at in group_of), None), []
        for at in members:
            if at in group_of:
                group = group_of[at]
            elif group is None or calls[at][0].step.verb in ("GET", "HEAD"):
                rest.append(at)
            else:  # a write, such as a checkout, may act on what the server remembers
                beside[group].append(at)
        rest = [next(same) for _, same in groupby(rest, lambda at: calls[at][0].step.operation)]
        for start in range(0, len(rest), MAX_STEPS):
            yield rest[start : start + MAX_STEPS], False
    for group, members in groups.items():
        yield from _cut_to_fit(run, inputs, members, beside[group])


def _cut_to_fit(
    run: LinkedRun, inputs: _Inputs, members: list[int], beside: list[int]
) -> Iterable[tuple[list[int], bool]]:
    """Make episodes of a group, with the writes `beside` it if they fit.

    A group that is too large, as when many use one room, is cut into chains of needs.
    """
    for whole in (sorted(members + beside), members):
        if len(whole) <= _MAX_SHORTENED and run.fits(short := _without_repeats(run, inputs, whole)):
            return [(short, False)]
    chains, used = [], set()
    for at in reversed(members):
        if at not in used and run.fits(chain := run.ancestry([at], inputs)):
            filled = sorted({*chain, *_writes_before_lists(run, inputs, members, chain)})
            chains.append(filled if run.fits(filled) else chain)
            used.update(chain)
    return [(chain, True) for chain in reversed(chains)]


def _writes_before_lists(
    run: LinkedRun, inputs: _Inputs, members: list[int], chain: list[int]
) -> Iterable[int]:
    """What may have filled a list that a chain takes a value from, as publishing fills a queue.

    These are the earlier writes to the chain's own things, the latest of each operation. They
    may also have made a thing that no answer named, which the chain looks for in its parent.
    """
    links = [link for at in chain for link in inputs.get(at, ())]
    lists = [k.producer for k in links if not k.created and k.source != any_position(k.source)]
    lists += [link.consumer for link in links if _gives_parent(run, link)]
    end, own = bisect_left(members, max(lists, default=0)), set(chain)
    latest = {}
    for at in members[max(0, end - _MAX_LOOKED_BACK) : end]:
        step, producers = run.calls[at][0].step, {link.producer for link in inputs.get(at, ())}
        if step.is_write and step.verb != "DELETE" and producers and producers <= own:
            latest[step.operation] = at
    for at in chain:
        latest.pop(run.calls[at][0].step.operation, None)
    return latest.values()


def _gives_parent(run: LinkedRun, link: Link) -> bool:
    step = run.calls[link.consumer][0].step
    return bool(link.span and resource_name(step.operation, value_at(vars(step), link.field)))


def _without_repeats(run: LinkedRun, inputs: _Inputs, members: list[int]) -> list[int]:
    """Where a user does several things over and over, keep the last round.

    A round stays if a later call takes a value from it.
    """
    kinds = {at: (run.calls[at][0].step.operation, run.calls[at][1].user) for at in members}
    kept = list(members)
    for start in range(len(members) - 4, -1, -1):
        for size in range(2, min(MAX_STEPS // 2, (len(kept) - start) // 2) + 1):
            first, rest = kept[start : start + size], kept[start + size :]
            if all(kinds[one] == kinds[other] for one, other in zip(first, rest, strict=False)):
                needed = {link.producer for at in rest for link in inputs.get(at, ())}
                if needed.isdisjoint(first) and _is_round(inputs, first):
                    del kept[start : start + size]
                    break
    return kept


def _is_round(inputs: _Inputs, calls: list[int]) -> bool:
    """Whether the calls after the first all go on with what the first one made."""
    return all(any(link.producer in calls for link in inputs.get(at, ())) for at in calls[1:])


def _connected_groups(links: Iterable[Link]) -> dict[int, int]:
    """For each linked call, one call that stands for its whole group."""
    parents: dict[int, int] = {}

    def root(at: int) -> int:
        while parents.setdefault(at, at) != at:
            parents[at] = parents[parents[at]]
            at = parents[at]
        return at

    for link in links:
        parents[root(link.consumer)] = root(link.producer)
    return {at: root(at) for at in list(parents)}
