"""Infers which response value feeds which later parameter.

Equal values prove little, since small ids collide. A link also needs names that fit, a value that
chance would not give, or the same link again and again with different values.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from restmeter.suites import fields
from restmeter.suites.calls import Call
from restmeter.suites.scenarios.naming import guess_meaning
from restmeter.suites.scenarios.users import Visit, is_starred

_MAX_FIELDS = 500  # read from one message
_MAX_OFFERS = 12  # remembered for one value, of those that created it and of the rest
_MIN_AGREEING, _MIN_SHARE = 3, 0.8
_RARE_VALUE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*\d)\S{8,}")
_LIST_INDEX = re.compile(r"/\d+(?=/|$)")


class Edge(NamedTuple):
    """A kind of link. A position in a list is written `*`."""

    producer: str
    source: str
    consumer: str
    field: str


class Link(NamedTuple):
    """One value that went from a response's `source` into a `field` of a later request."""

    producer: int  # a position among the calls
    source: str
    consumer: int
    field: str
    edge: Edge


class _Offer(NamedTuple):
    """A place in a response that held a value, which later requests may have taken."""

    at: int
    source: str
    created: bool  # rather than looked up, or repeated from the request
    echoed: bool


class _Guess(NamedTuple):
    """A possible link, with the evidence for it."""

    link: Link
    value: str
    named: bool
    rare: bool
    created: bool
    same_user: bool


def find_links(calls: Sequence[tuple[Call, Visit]]) -> list[Link]:
    """Find the earlier responses that requests took values from.

    There is at most one link for each field of each call.
    """
    uses: Counter[tuple[str, str]] = Counter()
    guessed = list(_guesses(calls, uses))
    agreeing: defaultdict[Edge, list[str]] = defaultdict(list)
    for guesses in guessed:
        for edge, value in {guess.link.edge: guess.value for guess in guesses}.items():
            agreeing[edge].append(value)
    share = {edge: len(seen) / uses[edge.consumer, edge.field] for edge, seen in agreeing.items()}
    agreed = {
        edge
        for edge, seen in agreeing.items()
        if len(set(seen)) >= _MIN_AGREEING and share[edge] >= _MIN_SHARE
    }

    def weight(guess: _Guess) -> tuple[object, ...]:
        evidence = (guess.named or guess.rare, guess.created, guess.named)
        return *evidence, round(share[guess.link.edge], 1), guess.same_user, guess.link.producer

    sound = ([g for g in gs if g.named or g.rare or g.link.edge in agreed] for gs in guessed)
    return [max(guesses, key=weight).link for guesses in sound if guesses]


def _guesses(
    calls: Sequence[tuple[Call, Visit]], uses: Counter[tuple[str, str]]
) -> Iterator[list[_Guess]]:
    """For each request field, the earlier responses that it could have come from."""
    offers: dict[tuple[str, bool], deque[_Offer]] = {}
    latest: dict[tuple[str, str | None], int] = {}  # by operation and user
    latest_of_all: dict[str, int] = {}
    from_clients: set[str] = set()  # sent before any response held them
    for at, (call, visit) in enumerate(calls):
        operation = call.step.operation
        sent = _values_as_text(iter(fields.request_fields(call.step).items()))
        for field, value in sent.items():
            uses[operation, _LIST_INDEX.sub("/*", field)] += 1
            known = [*offers.get((value, True), ()), *offers.get((value, False), ())]
            if not known:
                from_clients.add(value)
            rare = value not in from_clients and bool(_RARE_VALUE.fullmatch(value))
            guesses = []
            for offer in known:
                producer, user = calls[offer.at][0].step.operation, calls[offer.at][1].user
                given, same_user = guess_meaning(producer, offer.source), user == visit.user
                named = given.feeds(guess_meaning(operation, field), field.startswith("/path/"))
                is_fresh = offer.at in (latest[producer, user], latest_of_all[producer])
                if offer.created:
                    plausible = named or rare or (given.is_key and is_fresh)
                else:  # what someone else looked up tells this user nothing
                    plausible = same_user and (named or (rare and not offer.echoed))
                if plausible:
                    source, target = (_LIST_INDEX.sub("/*", p) for p in (offer.source, field))
                    edge = Edge(producer, source, operation, target)
                    link = Link(offer.at, offer.source, at, field, edge)
                    guesses.append(_Guess(link, value, named, rare, offer.created, same_user))
            if guesses:
                yield guesses
        latest[operation, visit.user] = latest_of_all[operation] = at
        for value, offer in _offers(at, call, sent):
            offers.setdefault((value, offer.created), deque(maxlen=_MAX_OFFERS)).append(offer)


def _offers(at: int, call: Call, sent: dict[str, str]) -> Iterator[tuple[str, _Offer]]:
    """The values that a call's response gave to its client, each with its place."""
    operation, response = call.step.operation, call.response()
    writes = operation.startswith(("POST ", "PUT "))
    repeated = {(guess_meaning(operation, field).words, value) for field, value in sent.items()}
    in_path = {value for field, value in sent.items() if field.startswith("/path/")}
    given = _values_as_text(fields.walk(response["body"], "/body"))
    headers = _values_as_text(fields.walk(response["header"], "/header"))
    given |= {source: value for source, value in headers.items() if _RARE_VALUE.fullmatch(value)}
    for source, value in given.items():
        name = guess_meaning(operation, source)
        echoed = (name.words, value) in repeated or (value in in_path and call.status != 201)
        if echoed and not (writes and call.status == 201):
            continue  # the client knew it already
        created = writes and not echoed and not _LIST_INDEX.search(source)
        yield value, _Offer(at, source, created, echoed)


def _values_as_text(leaves: Iterator[tuple[str, Any]]) -> dict[str, str]:
    """The fields that could link two calls.

    They are text, since a number in a body is text in a path.
    """
    texts = ((p, str(v)) for p, v in islice(leaves, _MAX_FIELDS) if type(v) in (str, int))
    return {pointer: text for pointer, text in texts if len(text) <= 500 and not is_starred(text)}
