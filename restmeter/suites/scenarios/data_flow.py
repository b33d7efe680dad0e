"""Infers which earlier value feeds which later parameter.

Equal values prove little, since small ids collide. A link also needs paths or names that fit, a
value that chance would not give, or the same link again and again with different values.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from restmeter.protos.method_names import MethodName
from restmeter.suites import fields
from restmeter.suites.calls import Call
from restmeter.suites.model import SENT, Step
from restmeter.suites.scenarios.lookups import Key, is_looked_up, picks_member
from restmeter.suites.scenarios.naming import (
    ACCOUNT_WORDS,
    collection_of,
    guess_meaning,
    is_adding,
    is_namespace,
    last_parameter,
    picks_own_thing,
    stems,
)
from restmeter.suites.scenarios.offers import Offer, OfferFinder, is_new_key, names_new_thing
from restmeter.suites.scenarios.resource_names import ancestors, resource_name
from restmeter.suites.scenarios.users import Visit
from restmeter.suites.scenarios.values import any_position, is_rare, pieces_of

# Remembered for one value. A small number is an id in every collection, and a count everywhere.
_MAX_NEW_IDS, _MAX_OFFERS = 50, 12  # the latter of other writes, and of reads
_MIN_AGREEING, _MIN_SHARE = 3, 0.8
# These may own things, as users do.
_GROUP_WORDS = stems("org organization organisation group team workspace")


class Edge(NamedTuple):
    """A kind of link. A position in a list is written `*`."""

    producer: str
    source: str
    consumer: str
    field: str


class Link(NamedTuple):
    """One value that went from an earlier call's `source` into a `field` of a later request."""

    producer: int  # a position among the calls
    source: str
    consumer: int
    field: str
    span: tuple[int, int] | None  # where in the field's text, unless it is all of it
    edge: Edge
    created: bool  # by the producer, rather than looked up


class _Guess(NamedTuple):
    """A possible link, with the evidence for it."""

    link: Link
    value: str
    is_member: bool  # the field picks from the very collection that the producer is about
    named: bool
    rare: bool
    same_user: bool


def find_links(
    calls: Sequence[tuple[Call, Visit]],
    sent: Sequence[dict[str, str]],
    in_path: Mapping[int, Set[str]],
    keys: Set[Key],
) -> list[Link]:
    """Find the earlier calls that requests took values from.

    `sent` has each one's open fields, and `in_path` the users whom its path names. `keys` are
    the fields by which the run looks things up.
    There is at most one link for each field of each call, or for each part of its text.
    """
    guesser = _Guesser(calls, keys, _values_looked_for(calls, sent))
    guessed = [guesses for at, values in enumerate(sent) for guesses in guesser.read(at, values)]
    agreeing: defaultdict[Edge, list[str]] = defaultdict(list)
    for guesses in guessed:
        for edge, value in {guess.link.edge: guess.value for guess in guesses}.items():
            agreeing[edge].append(value)
    share = {e: len(seen) / guesser.uses[e.consumer, e.field] for e, seen in agreeing.items()}
    agreed = {
        edge
        for edge, seen in agreeing.items()
        if len(set(seen)) >= _MIN_AGREEING and share[edge] >= _MIN_SHARE
    }

    def weight(guess: _Guess) -> tuple[object, ...]:
        link = guess.link
        evidence = (guess.named or guess.rare, link.created, guess.is_member, guess.named)
        # Of one collection's members with this id, the last one made is the one that exists.
        agreement = 1 if guess.is_member and link.created else round(share[link.edge], 1)
        is_own = guess.same_user or (guess.is_member and link.created)
        # Under `/{owner}/{name}`, it is that owner's thing, whoever else has one of its name.
        is_owners = calls[link.producer][1].user in in_path.get(link.consumer, ())
        return (
            *evidence,
            is_owners and link.source.startswith(SENT),
            agreement,
            is_own,
            link.producer,
            share[link.edge],
        )

    sound = ([g for g in gs if g.named or g.rare or g.link.edge in agreed] for gs in guessed)
    return [max(guesses, key=weight).link for guesses in sound if guesses]


def _values_looked_for(
    calls: Sequence[tuple[Call, Visit]], sent: Sequence[dict[str, str]]
) -> set[str]:
    """All that a request could have taken from an earlier call: its values, and their pieces."""
    values = {value for of_call in sent for value in of_call.values()}
    values.update([text[slice(*span)] for text in values for span, _ in pieces_of(text)])
    return values.union(str(value) for call, _ in calls for value in call.step.path.values())


class _Guesser:
    """Goes through one run's calls in order, and remembers the values that they gave out."""

    def __init__(
        self, calls: Sequence[tuple[Call, Visit]], keys: Set[Key], looked_for: Set[str]
    ) -> None:
        self._finder = OfferFinder(keys, looked_for)
        self.uses: Counter[tuple[str, str]] = Counter()  # by operation and field
        self._calls, self._keys = calls, keys
        self._sources: dict[int, set[int]] = {}  # the calls that a POST may have taken values from
        # By value, whether a call created it, and whether as a new thing's id.
        self._offers: dict[tuple[str, bool, bool], deque[Offer]] = {}
        self._latest: dict[tuple[str, str | None] | str, int] = {}  # by operation, also by user
        self._from_clients: set[str] = set()  # sent before any response held them
        self._acted_on: set[str] = set()  # resource names that an action sent

    def read(self, at: int, sent: dict[str, str]) -> list[list[_Guess]]:
        """For each field of the next call, the earlier calls that it could have come from."""
        (call, visit), found = self._calls[at], []
        operation, unknown = call.step.operation, set[str]()
        for field, value in sent.items():
            self.uses[operation, any_position(field)] += 1
            if guesses := list(self._guess_whole(at, field, value)):
                found.append(guesses)
            else:
                unknown.add(field)
                found += filter(None, self._guess_pieces(at, field, value))
            if not self._offers_of(value):
                self._from_clients.add(value)
        if call.passed:
            self._latest[operation, visit.user] = self._latest[operation] = at
            if call.step.verb == "POST" and not is_adding(operation, call.status):
                self._acted_on.update(v for v in sent.values() if resource_name(operation, v))
            chosen = {field: sent[field] for field in sent if field in unknown}
            if found and call.step.verb == "POST":
                self._sources[at] = {guess.link.producer for guesses in found for guess in guesses}
            for value, offer in self._finder.offers(at, call, chosen):
                if self._is_echo(call.step, value, offer):
                    continue
                is_new_id = offer.created and offer.is_own_id
                key = value, offer.created, is_new_id
                if key not in self._offers:
                    self._offers[key] = deque(maxlen=_MAX_NEW_IDS if is_new_id else _MAX_OFFERS)
                self._offers[key].append(offer)
        return found

    def _is_echo(self, step: Step, value: str, offer: Offer) -> bool:
        """Whether a gRPC call only answers with a name that clients had before.

        Nothing else tells what such a call made from what it merely mentions.
        """
        name = step.operation
        if not isinstance(name, MethodName) or offer.source.startswith(SENT):
            return False
        if name.creates and offer.created:
            return False
        is_known = value in self._from_clients or (offer.created and self._offers_of(value))
        return bool(is_known) and not value.isdecimal()

    def _offers_of(self, value: str) -> list[Offer]:
        return [*self._creations_of(value), *self._offers.get((value, False, False), ())]

    def _creations_of(self, value: str) -> list[Offer]:
        ids, others = (self._offers.get((value, True, is_id), ()) for is_id in (True, False))
        return [*ids, *others]

    def _guess_whole(self, at: int, field: str, value: str) -> Iterator[_Guess]:
        call, visit = self._calls[at]
        in_path = field.startswith("/path/") or picks_own_thing(call.step.operation, field)
        wanted = guess_meaning(call.step.operation, field)
        picked = collection_of(call.step.operation, fields.field_name(field)).things
        for offer in self._offers_of(value):
            producer, user = self._calls[offer.at][0].step, self._calls[offer.at][1].user
            is_chosen = offer.source.startswith(SENT)
            given = guess_meaning(producer.operation, offer.source.removeprefix(SENT))
            is_found = is_looked_up(producer, offer.source, call.step, field)
            is_member = picks_member(producer, call.step, field) if in_path else None
            is_member = is_member if is_found is None else is_found
            if is_member is False:
                continue
            may_be_id = is_chosen or given.is_key or not value.isdecimal()
            is_member = bool(is_member and may_be_id and not offer.is_aside)
            named = is_member or given.feeds(wanted, in_path)
            if resource_name(call.step.operation, value):
                named = named or self._is_new_name(offer)
            if is_chosen:  # such as `product` or `productName`, or a search for that `name`
                things = collection_of(producer.operation).things
                is_search = call.step.verb == "GET" and given.words == wanted.words
                is_called = set(wanted.words) in (things, things | set(given.words))
                is_owner = things & _GROUP_WORDS and wanted.things & stems("owner namespace")
                is_picked = in_path and (things == picked or bool(is_owner))
                # An inferred `/starred/{starred_id}/{starred_id_2}` does not say what it takes.
                is_owned = field.endswith("_2") and is_namespace(call.step.operation, field[:-2])
                is_picked = is_picked or (is_owned and offer.source.startswith(f"{SENT}/body"))
                is_acted_on = given.words == wanted.words and _is_action(call.step, producer)
                named = named or is_search or is_called or is_picked or is_acted_on
                named = named or offer.at in self._parents_of_next(call.step, field)
            rare = is_rare(value) and (value not in self._from_clients or is_chosen)
            is_fresh = offer.at in (
                self._latest[producer.operation, user],
                self._latest[producer.operation],
            )
            if is_chosen and _names_account_of(producer, call.step, field):
                named = True
            elif is_chosen and names_new_thing(call, field):
                continue  # a second thing of the same name, as in another collection
            if is_chosen and not named and is_new_key(call, field, self._keys):
                continue  # the same, unless the key says that it refers to the other thing
            if offer.created:
                plausible = named or rare or (given.is_key and is_fresh)
            else:  # what someone else looked up tells this user nothing
                plausible = user == visit.user and (named or rare)
            if plausible:
                link = self._link(offer, at, field, None)
                yield _Guess(link, value, is_member, named, rare, user == visit.user)

    def _parents_of_next(self, step: Step, field: str) -> set[int]:
        """For the first field of `/deployments/name/{}/{}`, what that deployment was made from."""
        first, last = fields.field_name(field), last_parameter(step.operation)
        if not field.startswith("/path/") or f"{{{first}}}/{{{last}}}" not in step.operation:
            return set()
        return {
            parent
            for offer in self._creations_of(str(step.path.get(last or "")))
            if is_looked_up(self._calls[offer.at][0].step, offer.source, step, f"/path/{last}")
            for parent in self._sources.get(offer.at, ())
        }

    def _guess_pieces(self, at: int, field: str, text: str) -> Iterator[list[_Guess]]:
        """Created ids within a text, such as the 7 of `/books/7`, and a resource name's parent."""
        parents = self._guess_parent(at, field, text)
        yield parents
        for span, before in pieces_of(text):
            if parents and span[0] < len(parents[0].value):
                continue
            value, guesses = text[slice(*span)], []
            rare = is_rare(value) and value not in self._from_clients
            for offer in self._creations_of(value):
                call, visit = self._calls[offer.at]
                source = offer.source.removeprefix(SENT)
                is_id = source != offer.source or guess_meaning(call.step.operation, source).is_key
                things = collection_of(call.step.operation).things
                named = is_id and not offer.is_aside and bool(stems(before) & things)
                if named or rare:
                    link, is_own = self._link(offer, at, field, span), visit is self._calls[at][1]
                    guesses.append(_Guess(link, value, False, named, rare, is_own))
            yield guesses

    def _guess_parent(self, at: int, field: str, text: str) -> list[_Guess]:
        """The new shelf in `shelves/7/books/3`, if an action on it may have made the book."""
        if not resource_name(self._calls[at][0].step.operation, text):
            return []
        if not (parent := next((each for each in ancestors(text) if each in self._acted_on), "")):
            return []
        return [
            _Guess(self._link(offer, at, field, (0, len(parent))), parent, False, True, False, True)
            for offer in self._creations_of(parent)
            if self._is_new_name(offer)
        ]

    def _is_new_name(self, offer: Offer) -> bool:
        """Whether it names what its call made, and not something that the call only mentions."""
        return names_new_thing(self._calls[offer.at][0], offer.source.removeprefix(SENT))

    def _link(self, offer: Offer, at: int, field: str, span: tuple[int, int] | None) -> Link:
        producer, consumer = (self._calls[n][0].step.operation for n in (offer.at, at))
        edge = Edge(producer, any_position(offer.source), consumer, any_position(field))
        return Link(offer.at, offer.source, at, field, span, edge, offer.created)


def _names_account_of(producer: Step, step: Step, field: str) -> bool:
    """Whether a field is like `username` in `CreateKey`, after the producer made an account."""
    if not isinstance(step.operation, MethodName) or step.operation.deed in ("register", "signup"):
        return False
    made, own = (collection_of(each.operation).things & ACCOUNT_WORDS for each in (producer, step))
    return bool(made) and not own and stems(fields.field_name(field)) == stems("username")


def _is_action(step: Step, producer: Step) -> bool:
    """Whether a step is like `POST /limits/increment`, after the producer's `POST /limits`."""
    made = collection_of(producer.operation).segments
    return not step.path and collection_of(step.operation).segments[:-1] == made
