"""One run's calls with the links between them, and how a choice of them becomes steps."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from restmeter.output.progress import track
from restmeter.suites import fields
from restmeter.suites.calls import Call
from restmeter.suites.calls.sent_requests import IDEMPOTENCY_HEADERS
from restmeter.suites.model import (
    ADMIN,
    AccountFact,
    Binding,
    Reference,
    Role,
    Step,
    Steps,
    Text,
    Unique,
)
from restmeter.suites.scenarios.data_flow import Link, find_links
from restmeter.suites.scenarios.lookups import keys_looked_up
from restmeter.suites.scenarios.naming import collection_of, stems
from restmeter.suites.scenarios.people import Mention, People
from restmeter.suites.scenarios.scopes import find_scope_links
from restmeter.suites.scenarios.users import Visits
from restmeter.suites.scenarios.values import is_rare, linkable_values

MAX_STEPS = 20
MAX_ROLES = 2  # beside the administrator
_IF_MATCH = "/header/if-match"
_Piece = tuple[tuple[int, int] | None, Reference]


class LinkedRun:
    """The calls of one run, for as long as something is learned from them.

    A call goes by its position in `calls`. `inputs` and `mentions` are by that position.
    """

    def __init__(self, visits: Visits, gap_s: float) -> None:
        self.calls, self.logins, self.sign_ups, self.rejected = visits
        self.gap_s, self.people = gap_s, People(visits)
        self.mentions: dict[int, list[Mention]] = {}
        open_fields = []
        for at, (call, visit) in enumerate(track(self.calls, "Finding users' names")):
            sent = _fields_with_if_match(call)
            values = linkable_values(sent.items())
            found = [] if at in self.sign_ups else [*self.people.mentions(call, visit.user, values)]
            self.mentions |= {at: found} if found else {}
            named = {mention.field for mention in found}
            open_fields.append({field: v for field, v in values.items() if field not in named})
        self.inputs: dict[int, list[Link]] = defaultdict(list)
        in_path = {
            at: {each.user for each in found if each.field.startswith("/path/")}
            for at, found in self.mentions.items()
        }
        self.keys = keys_looked_up(call for call, _ in self.calls)
        for link in find_links(self.calls, open_fields, in_path, self.keys):
            self.inputs[link.consumer].append(link)
        for link in find_scope_links(self.calls, open_fields, self.inputs):
            self.inputs[link.consumer].append(link)
        self._drop_id_keys()

    def _drop_id_keys(self) -> None:
        """Leave out members such as `servers: {etl: …}`, whose key names a thing of this run.

        A key cannot be bound, and a replay has no such thing. The request may then be refused.
        """
        made: dict[str, set[str]] = defaultdict(set)  # by id, what the things are called
        for link in self.passing_links():
            if link.created and link.field.startswith("/path/"):
                value = self.calls[link.consumer][0].step.path[fields.field_name(link.field)]
                made[str(value)] |= collection_of(link.edge.producer).things
        for at, (call, visit) in enumerate(self.calls if made else ()):
            if keyed := _members_keyed_by(call.step, made):
                step = replace(fields.without_fields(call.step, keyed), may_be_refused=True)
                self.calls[at] = call.with_step(step), visit
                left = fields.request_fields(step).keys() | {_IF_MATCH}
                self.inputs[at] = [link for link in self.inputs[at] if link.field in left]
                self.mentions[at] = [m for m in self.mentions.get(at, ()) if m.field in left]

    def passing_links(self) -> list[Link]:
        """The links into the calls that passed."""
        return [one for at, ones in self.inputs.items() if self.calls[at][0].passed for one in ones]

    def roles(self, members: Iterable[int]) -> dict[str | None, Role]:
        """Give a role to each user who sent these calls with credentials."""
        users = dict.fromkeys(
            self.calls[at][1].user for at in members if self.calls[at][0].step.role
        )
        ordinary = [user for user in users if user not in self.people.admins]
        return {user: ordinary.index(user) + 1 if user in ordinary else ADMIN for user in users}

    def fits(self, members: Sequence[int]) -> bool:
        """Whether these calls have few enough steps and users for one test."""
        return len(members) <= MAX_STEPS and MAX_ROLES + 1 not in self.roles(members).values()

    def ancestry(self, members: Iterable[int], inputs: dict[int, list[Link]]) -> list[int]:
        """Some calls with all that they need. The search stops once that is too much to fit."""
        found = set(waiting := list(members))
        while waiting and len(found) <= MAX_STEPS:
            new = {link.producer for link in inputs.get(waiting.pop(), ())} - found
            found |= new
            waiting += new
        return sorted(found)

    def steps(self, members: Sequence[int]) -> Steps:
        """Turn calls into steps, with a binding for each link among them and each user named."""
        roles, steps = self.roles(members), []
        for at in members:
            call, visit = self.calls[at]
            pieces: dict[str, list[_Piece]] = defaultdict(list)
            for field, span, user, fact in self.mentions.get(at, ()):
                # A user who is only named takes the next role, or shares the last.
                numbered = len(set(roles.values()) - {ADMIN})
                spare = ADMIN if user in self.people.admins else min(numbered + 1, MAX_ROLES)
                pieces[field].append((span, AccountFact(roles.setdefault(user, spare), fact)))
            for link in self.inputs.get(at, ()):
                if link.producer in members:
                    binding = Binding(members.index(link.producer) + 1, link.source)
                    pieces[link.field].append((link.span, binding))
            sent = _fields_with_if_match(call) if pieces else {}
            bind = {field: _joined(str(sent[field]), found) for field, found in pieces.items()}
            for name in call.request.headers.keys() & IDEMPOTENCY_HEADERS:
                bind[f"/header/{name}"] = Unique("uuid")
            # No step sends the header that a 304 answers.
            is_redirect = (call.status or 0) // 100 == 3 and call.status != 304
            role = call.step.role and roles[visit.user]
            expect, signs_up = "3XX" if is_redirect else "2XX", at in self.sign_ups
            steps.append(replace(call.step, role=role, bind=bind, signs_up=signs_up, expect=expect))
        return tuple(steps)


def _fields_with_if_match(call: Call) -> dict[str, Any]:
    return fields.request_fields(call.step) | {_IF_MATCH: call.request.headers.get("if-match")}


def _members_keyed_by(step: Step, made: Mapping[str, Set[str]]) -> list[str]:
    """The body's objects whose keys are all ids. `made` has the kind of thing that each names."""
    if not isinstance(step.body, dict):
        return []
    return [
        fields.child_pointer("/body", name)
        for name, member in step.body.items()
        if isinstance(member, dict)
        and member
        and all(key in made and (is_rare(key) or made[key] & stems(name)) for key in member)
    ]


def _joined(text: str, pieces: Sequence[_Piece]) -> Reference | Text:
    """A field's text with references in place of some pieces."""
    parts: list[str | Reference] = []
    end = 0
    for span, reference in pieces:
        if span is None:
            return reference
        parts += [text[end : span[0]], reference]
        end = span[1]
    return Text(tuple(filter(None, [*parts, text[end:]])))
