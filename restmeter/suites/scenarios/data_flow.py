"""Infers which earlier value feeds which later parameter.

Equal values prove little, since small ids collide. A link also needs paths or names that fit, a
value that chance would not give, or the same link again and again with different values.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import NamedTuple

from restmeter.output.progress import track
from restmeter.protos.method_names import MethodName
from restmeter.suites import fields
from restmeter.suites.calls import Call
from restmeter.suites.model import SENT, Step
from restmeter.suites.scenarios.affinity import Edge, affinity
from restmeter.suites.scenarios.lookups import Key, has_same_parents, looked_up_under
from restmeter.suites.scenarios.naming import (
    collection_of,
    guess_meaning,
    is_adding,
    last_parameter,
    stems,
)
from restmeter.suites.scenarios.offers import Offer, OfferFinder, is_new_key, names_new_thing
from restmeter.suites.scenarios.resource_names import ancestors, resource_name
from restmeter.suites.scenarios.users import Visit
from restmeter.suites.scenarios.values import any_position, is_rare, pieces_among, pieces_of

# Remembered for one value. A small number is an id in every collection, and a count everywhere.
_MAX_NEW_IDS, _MAX_OFFERS = 50, 12  # the latter of other writes, and of reads
_MIN_AGREEING, _MIN_SHARE = 3, 0.8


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


class _Offers(NamedTuple):
    """The latest places that held one value."""

    new_ids: list[Offer]
    created: list[Offer]  # the others that a call created
    read: list[Offer]

    def add(self, offer: Offer) -> None:
        is_new_id = offer.created and offer.is_own_id
        alike = self.new_ids if is_new_id else self.created if offer.created else self.read
        alike.append(offer)
        if len(alike) > (_MAX_NEW_IDS if is_new_id else _MAX_OFFERS):
            del alike[0]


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
    numbered = enumerate(track(sent, "Linking values"))
    guessed = [guesses for at, values in numbered for guesses in guesser.read(at, values)]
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
    values.update([piece for text in values for piece in pieces_of(text)])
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
        self._offers: dict[str, _Offers] = {}  # by value
        self._latest: dict[tuple[str, str | None] | str, int] = {}  # by operation, also by user
        self._from_clients: set[str] = set()  # sent before any response held them
        self._acted_on: set[str] = set()  # resource names that an action sent

    def read(self, at: int, sent: dict[str, str]) -> list[list[_Guess]]:
        """For each field of the next call, the earlier calls that it could have come from."""
        (call, visit), found = self._calls[at], []
        operation, unknown = call.step.operation, set[str]()
        for field, value in sent.items():
            self.uses[operation, any_position(field)] += 1
            if value in self._offers and (guesses := list(self._guess_whole(at, field, value))):
                found.append(guesses)
            else:
                unknown.add(field)
                found += filter(None, self._guess_pieces(at, field, value))
            if value not in self._offers:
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
                if value not in self._offers:
                    self._offers[value] = _Offers([], [], [])
                self._offers[value].add(offer)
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
        is_known = value in self._from_clients or (offer.created and value in self._offers)
        return is_known and not value.isdecimal()

    def _offers_of(self, value: str) -> list[Offer]:
        return list(chain(*known)) if (known := self._offers.get(value)) else []

    def _creations_of(self, value: str) -> list[Offer]:
        return [*known.new_ids, *known.created] if (known := self._offers.get(value)) else []

    def _guess_whole(self, at: int, field: str, value: str) -> Iterator[_Guess]:
        call, visit = self._calls[at]
        step, is_number, is_rare_value = call.step, value.isdecimal(), is_rare(value)
        is_resource_name = resource_name(step.operation, value)
        for offer in self._offers_of(value):
            producer, their_visit = self._calls[offer.at]
            same_user = their_visit.user == visit.user
            if not (offer.created or same_user):
                continue  # what someone else looked up tells this user nothing
            fit = affinity(producer.operation, offer.source, step.operation, field)
            if fit.parents and not has_same_parents(producer.step, step, fit.parents):
                continue
            may_be_id = fit.is_chosen or fit.is_key or not is_number
            is_member = fit.parents is not None and may_be_id and not offer.is_aside
            named = is_member or fit.named or fit.names_account
            if is_resource_name:
                named = named or self._is_new_name(offer)
            if fit.is_chosen:
                if not fit.names_account and names_new_thing(call, field):
                    continue  # a second thing of the same name, as in another collection
                named = named or (fit.is_acted_on and not step.path)
                named = named or offer.at in self._parents_of_next(step, field)
                if not named and is_new_key(call, field, self._keys):
                    continue  # the same, unless the key says that it refers to the other thing
            rare = is_rare_value and (fit.is_chosen or value not in self._from_clients)
            if named or rare or (offer.created and fit.is_key and self._is_fresh(offer)):
                link = Link(offer.at, offer.source, at, field, None, fit.edge, offer.created)
                yield _Guess(link, value, is_member, named, rare, same_user)

    def _is_fresh(self, offer: Offer) -> bool:
        """Whether its call is the latest of its operation, or its user's latest."""
        call, visit = self._calls[offer.at]
        return offer.at in (self._latest[call.operation, visit.user], self._latest[call.operation])

    def _parents_of_next(self, step: Step, field: str) -> set[int]:
        """For the first field of `/deployments/name/{}/{}`, what that deployment was made from."""
        first, last = fields.field_name(field), last_parameter(step.operation)
        if not field.startswith("/path/") or f"{{{first}}}/{{{last}}}" not in step.operation:
            return set()
        found = set[int]()
        for offer in self._creations_of(str(step.path.get(last or ""))):
            maker, source = self._calls[offer.at][0].step, offer.source.removeprefix(SENT)
            parents = looked_up_under(maker.operation, source, step.operation, f"/path/{last}")
            if parents is not None and has_same_parents(maker, step, parents):
                found.update(self._sources.get(offer.at, ()))
        return found

    def _guess_pieces(self, at: int, field: str, text: str) -> Iterator[list[_Guess]]:
        """Created ids within a text, such as the 7 of `/books/7`, and a resource name's parent."""
        parents = self._guess_parent(at, field, text)
        yield parents
        for span, before in pieces_among(text, self._offers):
            if parents and span[0] < len(parents[0].value):
                continue
            value, guesses = text[slice(*span)], []
            rare = is_rare(value) and value not in self._from_clients
            for offer in self._creations_of(value):
                call, visit = self._calls[offer.at]
                source = offer.source.removeprefix(SENT)
                is_id = source != offer.source or guess_meaning(call.operation, source).is_key
                things = collection_of(call.operation).things
                named = is_id and not offer.is_aside and not things.isdisjoint(stems(before))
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
