"""Cuts users' visits into short episodes, and joins those of users who share values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from restmeter.suites.calls import Call
from restmeter.suites.model import Binding, Step
from restmeter.suites.scenarios.data_flow import Link
from restmeter.suites.scenarios.users import Visit, is_idle

MAX_STEPS = 20
_MAX_ROLES = 2
Episode = tuple[Step, ...]


@dataclass
class _LinkedCalls:
    """One run's calls, and the links into each, while they are cut into episodes.

    A call goes by its position in `calls`.
    """

    calls: Sequence[tuple[Call, Visit]]
    inputs: dict[int, list[Link]]

    def roles(self, members: Iterable[int]) -> dict[str | None, int]:
        """Number the users who sent these calls with credentials, from 1."""
        users = (self.calls[at][1].user for at in members if self.calls[at][0].step.role)
        return {user: number for number, user in enumerate(dict.fromkeys(users), 1)}

    def fits(self, members: Sequence[int]) -> bool:
        """Whether these calls have few enough steps and users for one episode."""
        return len(members) <= MAX_STEPS and len(self.roles(members)) <= _MAX_ROLES

    def ancestry(self, last: int) -> list[int]:
        """A call with all that it needs. The search stops once that is too much to fit."""
        found, waiting = {last}, [last]
        while waiting and len(found) <= MAX_STEPS:
            new = {link.producer for link in self.inputs.get(waiting.pop(), ())} - found
            found |= new
            waiting += new
        return sorted(found)

    def episode(self, members: Sequence[int]) -> Episode:
        """Turn these calls into steps, with a binding for each link."""
        roles, steps = self.roles(members), []
        for at in members:
            call, visit = self.calls[at]
            bind = {
                link.field: Binding(members.index(link.producer) + 1, link.source)
                for link in self.inputs.get(at, ())
            }
            steps.append(replace(call.step, role=call.step.role and roles[visit.user], bind=bind))
        return tuple(steps)


def find_episodes(
    calls: Sequence[tuple[Call, Visit]], links: Iterable[Link], gap_s: float
) -> Iterator[Episode]:
    """Cut a run's calls into episodes.

    Calls that values connect are one episode. What is left of each visit is another.
    """
    inputs = defaultdict(list)
    for link in links:
        if not is_idle(calls[link.producer][1].last_at, calls[link.consumer][0].started_at, gap_s):
            inputs[link.consumer].append(link)
    run = _LinkedCalls(calls, dict(inputs))
    group_of = _connected_groups(link for of_call in inputs.values() for link in of_call)
    groups, visits = defaultdict(list), defaultdict(list)
    for at, (_, visit) in enumerate(calls):
        visits[visit].append(at)
        if at in group_of:
            groups[group_of[at]].append(at)
    beside = defaultdict(list)
    for members in visits.values():
        group, rest = next((group_of[at] for at in members if at in group_of), None), []
        for at in members:
            if at in group_of:
                group = group_of[at]
            elif group is None or calls[at][0].step.operation.startswith(("GET ", "HEAD ")):
                rest.append(at)
            else:  # a write, such as a checkout, may act on what the server remembers
                beside[group].append(at)
        rest = [next(same) for _, same in groupby(rest, lambda at: calls[at][0].step.operation)]
        for start in range(0, len(rest), MAX_STEPS):
            yield run.episode(rest[start : start + MAX_STEPS])
    for group, members in groups.items():
        yield from map(run.episode, _cut_to_fit(run, members, beside[group]))


def _cut_to_fit(run: _LinkedCalls, members: list[int], beside: list[int]) -> Iterable[list[int]]:
    """Make episodes of a group, with the writes `beside` it if they fit.

    A group that is too large, as when many use one room, is cut into chains of needs.
    """
    for whole in (sorted(members + beside), members):
        if run.fits(whole):
            return [whole]
    chains, used = [], set()
    for at in reversed(members):
        if at not in used and run.fits(chain := run.ancestry(at)):
            chains.append(chain)
            used.update(chain)
    return chains[::-1]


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
