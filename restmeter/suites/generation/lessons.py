"""What the traffic teaches about each operation. It is small, however long the logs are."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import islice
from weakref import WeakSet

from restmeter.formats.shapes import ANY, Outline, Shape
from restmeter.output.progress import track
from restmeter.protos.method_names import MethodName
from restmeter.suites import logins
from restmeter.suites.calls import ANSWER, HEADERS, Call
from restmeter.suites.calls.answers import AnswerBody
from restmeter.suites.fields import field_name, request_fields, value_at, walk, without_fields
from restmeter.suites.generation.definitions import Definitions
from restmeter.suites.generation.fixed_names import FixedNames
from restmeter.suites.generation.path_lessons import PathLessons
from restmeter.suites.generation.pools import request_key
from restmeter.suites.generation.recipes import RecipeFinder
from restmeter.suites.generation.repeat_lessons import RepeatLessons
from restmeter.suites.generation.shared_values import SharedValues
from restmeter.suites.model import ADMIN, LOCATION_ID, AccountFact, Step, Steps
from restmeter.suites.scenarios.data_flow import Link
from restmeter.suites.scenarios.linked_run import LinkedRun
from restmeter.suites.scenarios.lookups import Key
from restmeter.suites.scenarios.naming import (
    collection_of,
    guess_meaning,
    is_own_id,
    last_parameter,
    picks_thing,
    segments_of,
)
from restmeter.suites.scenarios.resource_names import resource_name
from restmeter.suites.scenarios.values import any_position

_MOST_REQUESTS = 2000  # distinct ones of an operation, from which its values are pooled
_MOST_RECIPES, _TRIES_A_KIND = 200, 5
_MOST_ANSWERS = 2000
UNKNOWN_CALLER = "unknown"  # in a log without headers


@dataclass
class Lesson:
    """What one operation's calls showed, over all runs."""

    passed: int = 0
    requests: dict[str, Step] = field(default_factory=dict)  # distinct, without what is bound
    recipes: list[Steps] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)  # of request, as by `kind_of`
    bound_fields: set[str] = field(default_factory=set)
    shape: Shape = field(default_factory=Shape)  # of its 2XX answers
    statuses: set[int | None] = field(default_factory=set)  # of those that passed
    id_source: str | None = None  # where its answer has the id of a new thing
    nouns: set[str] = field(default_factory=set)  # of the resource names that it answered with
    stays_open: bool = False  # it is a stream or a long poll, and a client left it before its end
    # Of `anyone` without credentials, a `user`, the `admin`, and a `stranger` to what it acts on.
    let_in: set[str] = field(default_factory=set)
    kept_out: set[str] = field(default_factory=set)
    refusal: Steps | None = None  # a stranger's request that got 403, after all that led to it


class Lessons:
    """Learns from one run after another, for one `generate`."""

    def __init__(self) -> None:
        self.by_operation: dict[str, Lesson] = defaultdict(Lesson)
        self.base_paths = Counter[str]()
        # By operation and field, where its values were made, and whether by another user.
        self.origins: dict[tuple[str, str], Counter[tuple[str, str, bool]]] = defaultdict(Counter)
        self.paths, self.fixed_names = PathLessons(), FixedNames()
        self.keys: set[Key] = set()  # by which things are looked up
        self.sign_up: Step | None = None
        self.who_am_i: tuple[Step, dict[str, str]] | None = None  # with each fact's source
        self.most_users = 0  # ordinary ones, in one run
        self.repeats, self.shared = RepeatLessons(), SharedValues()
        self.definitions = Definitions()
        # By operation, the answers that are in its shape. One more like them changes no outline.
        self._shaped: dict[str, WeakSet[AnswerBody]] = defaultdict(WeakSet)
        # Those that were searched for an id, also by whether their call `adds_several`.
        self._searched: dict[tuple[str, bool], WeakSet[AnswerBody]] = defaultdict(WeakSet)

    def learn(self, run: LinkedRun) -> None:
        finder, data_keys = RecipeFinder(run), run.people.values()
        data_keys.update(str(value) for call, _ in run.calls for value in call.step.path.values())
        self.most_users = max(self.most_users, len(run.people.users - run.people.admins))
        for at, (call, _) in enumerate(track(run.calls, "Learning from requests")):
            lesson, callers = self.by_operation[call.step.operation], _callers(run, at)
            (lesson.let_in if call.passed else lesson.kept_out).update(callers)
            if call.passed:
                self._learn_answer(call, data_keys)
                self._learn_request(run, finder, at, callers)
            elif call.status == 403 and not lesson.refusal and "stranger" in callers:
                lesson.refusal = finder.refusal(at)
        for call, _ in run.logins:
            self._learn_login(call, data_keys)
        self.repeats.learn(run)
        self.shared.learn(run)
        self.definitions.learn(run)
        self.fixed_names.learn(run)
        self.keys |= run.keys
        self._learn_accounts(run)

    def note_if_left(self, call: Call) -> None:
        """Take in a long poll that its client gave up, which no linked run holds."""
        if call.status is None and call.step.stays_open:
            self.by_operation[call.step.operation].stays_open = True

    def passed(self, operation: str) -> int:
        return self.by_operation[operation].passed if operation in self.by_operation else 0

    def creates(self, operation: str) -> bool:
        """Whether an operation was seen to answer 201, or is a gRPC method that is named so."""
        if isinstance(operation, MethodName):
            return operation.creates
        return operation in self.by_operation and 201 in self.by_operation[operation].statuses

    def origins_of_name(self, name: str) -> Counter[tuple[str, str, bool]]:
        """Where the values of the fields of this name were made, in any query or body."""
        alike = (
            counts
            for (_, pointer), counts in self.origins.items()
            if field_name(pointer) == name and not pointer.startswith("/path/")
        )
        return sum(alike, Counter())

    def passed_nearby(self, operation: str) -> int:
        """The passing requests to the same collection, as `GET /a/{id}` is near to `POST /a`."""
        segments = collection_of(operation).segments
        near = (name for name in self.by_operation if collection_of(name).segments == segments)
        return sum(map(self.passed, near))

    @property
    def has_admin(self) -> bool:
        return any(ADMIN in lesson.let_in for lesson in self.by_operation.values())

    @property
    def wants_credentials(self) -> bool:
        """Whether the API is used with credentials, whatever its specification says."""
        return any(each.let_in - {"anyone"} or each.kept_out for each in self.by_operation.values())

    @property
    def lacks_credentials(self) -> bool:
        """Whether the log does not show who was let in."""
        callers = set().union(*(lesson.let_in for lesson in self.by_operation.values()))
        return callers == {UNKNOWN_CALLER}

    def outlines(self) -> dict[str, Outline]:
        """What each operation always answered, less the fields that clients may leave out.

        Many APIs give back just the fields that they were given. One that gives a field back
        even when it was left out is held to it.
        """
        optional = set()
        for operation, lesson in self.by_operation.items():
            bodies = [step.body for step in lesson.requests.values() if step.body is not None]
            names = Counter(n for body in bodies for n in {field_name(p) for p, _ in walk(body)})
            always = {field_name(pointer) for pointer, _ in walk(lesson.shape.outline())}
            optional |= {name for name, count in names.items() if count < len(bodies)} - always
            # What `PUT /groups/{id}/settings` puts under `settings` is not there before it.
            if operation.startswith(("PUT ", "PATCH ")) and not last_parameter(operation):
                optional |= {f"{''.join(segments_of(operation)[-1:])}.{name}" for name in names}
        return {
            operation: lesson.shape.outline(optional) if _is_always_json(lesson.shape) else ANY
            for operation, lesson in sorted(self.by_operation.items())
            if lesson.passed
        }

    def _learn_answer(self, call: Call, data_keys: set[str]) -> None:
        lesson = self.by_operation[call.step.operation]
        lesson.passed += 1
        lesson.statuses.add(call.status)
        lesson.stays_open |= call.step.stays_open
        if not isinstance(call.step.operation, MethodName):
            self.base_paths[call.step.base_path] += 1
        # Of a long log, ever fewer answers are read, but its late ones too.
        if lesson.passed % (lesson.passed // _MOST_ANSWERS + 1) == 0:
            body, shaped = call.answer_body(), self._shaped[call.step.operation]
            if (call.status or 0) < 300 and ANSWER not in call.unlogged and body not in shaped:
                shaped.add(body)
                lesson.shape.add(body.value, data_keys)
            if call.step.verb == "POST" and not lesson.id_source:
                lesson.id_source = self._id_source(call, body)
            if name := resource_name(call.step.operation, value_at(body.value, "/name")):
                lesson.nouns.add(name.noun)

    def _id_source(self, call: Call, body: AnswerBody) -> str | None:
        """Where an answer has the id of what the operation's collection holds."""
        searched = self._searched[call.operation, call.adds_several]
        found = None if body in searched else _id_in_body(call, body.value)
        searched.add(body)
        return found or (LOCATION_ID if "location" in call.answer_headers() else None)

    def _learn_request(
        self, run: LinkedRun, finder: RecipeFinder, at: int, callers: set[str]
    ) -> None:
        step, links = run.calls[at][0].step, run.inputs.get(at, [])
        lesson = self.by_operation[step.operation]
        for link in (link for link in links if link.created and not link.span):
            origin = link.edge.producer, link.source, _is_anothers(run, link)
            self.origins[step.operation, link.edge.field][origin] += 1
        self.paths.learn(step.operation, links, run.mentions.get(at, ()))
        bound = [each.field for each in (*links, *run.mentions.get(at, ()))]
        lesson.bound_fields.update(bound)
        free = replace(without_fields(step, bound) if bound else step, role=None)
        is_new = (key := request_key(free)) not in lesson.requests
        if is_new and len(lesson.requests) < _MOST_REQUESTS:
            lesson.requests[key] = free
        kind = json.dumps([kind_of(step), sorted(bound), sorted(callers)])
        lesson.kinds[kind] += 1
        room = _MOST_RECIPES * (2 if lesson.kinds[kind] == 1 else 1) - len(lesson.recipes)
        if room > 0 and (is_new or lesson.kinds[kind] <= _TRIES_A_KIND):
            lesson.recipes += filter(None, [finder.recipe(at)])

    def _learn_login(self, call: Call, data_keys: set[str]) -> None:
        """A login is tested as the first account's own."""
        self._learn_answer(call, data_keys)
        lesson, sent = self.by_operation[call.step.operation], request_fields(call.step)
        name, passwords = logins.login_field(sent), logins.password_fields(sent)
        step = replace(call.step, expect="2XX" if (call.status or 0) < 300 else "3XX")
        if name and passwords:
            bind = {name: AccountFact(1, "login"), passwords[0]: AccountFact(1, "password")}
            step = replace(step, role=None, bind=dict(bind))
        lesson.recipes = lesson.recipes or [(step,)]

    def _learn_accounts(self, run: LinkedRun) -> None:
        sign_ups = [run.steps([at])[0] for at in islice(run.sign_ups, 100)]
        known = [self.sign_up] if self.sign_up else []
        self.sign_up = min(known + sign_ups, key=lambda step: bool(step.role), default=None)
        if (call := run.people.who_am_i) and not self.who_am_i:
            facts = logins.facts_in(call.response()["body"])
            sources = {
                f: f"/body{p}" for f, (p, _) in facts.items() if f not in run.people.at_login
            }
            self.who_am_i = replace(call.step, expect="2XX"), sources


def kind_of(step: Step) -> str:
    """A text that is equal for requests which differ only in their values."""
    return json.dumps([step.content_type, sorted(set(map(any_position, request_fields(step))))])


def _callers(run: LinkedRun, at: int) -> set[str]:
    """As what a call's user came. One with credentials that got 401 came as nothing known."""
    call, visit = run.calls[at]
    if not call.credential:
        return {UNKNOWN_CALLER if HEADERS in call.unlogged else "anyone"}
    if call.status == 401:
        return set()
    if visit.user in run.people.admins:
        return {ADMIN}
    operation = call.step.operation
    in_path = [link for link in run.inputs.get(at, ()) if picks_thing(operation, link.field)]
    named = [m.user for m in run.mentions.get(at, ()) if picks_thing(operation, m.field)]
    is_strange = any(link.created and _is_anothers(run, link) for link in in_path)
    return {"stranger" if is_strange or set(named) - {visit.user} else "user"}


def _is_anothers(run: LinkedRun, link: Link) -> bool:
    (made, maker), (_, user) = run.calls[link.producer], run.calls[link.consumer]
    return bool(made.credential) and maker.user != user.user


def _id_in_body(call: Call, body: object) -> str | None:
    operation, adds_several, ranked = call.operation, call.adds_several, []
    for pointer, value in islice(walk(body, "/body"), 500):
        within = pointer.removeprefix("/body/0") if adds_several else pointer
        is_single = type(value) in (str, int) and within == any_position(within)
        if is_single and is_own_id(operation, pointer) and " " not in str(value):
            is_id = guess_meaning(operation, pointer).words[-1] == "id"
            ranked.append((not is_id, pointer.count("/"), len(pointer), pointer))
    return min(ranked)[-1] if ranked else None


def _is_always_json(shape: Shape) -> bool:
    return bool(shape.types) and shape.types.keys() <= {"object", "array"}
