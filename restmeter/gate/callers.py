"""Sorts requests by who sent them, in terms that hold from run to run, as accounts do not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from restmeter.formats.messages import headers_by_name, query_fields
from restmeter.gate.behaviour import Example
from restmeter.gate.exchanges import Exchange, Segments
from restmeter.openapi.credentials import (
    Place,
    basic_login,
    sent_credentials,
    token_claims,
    user_credential,
)

NOBODY = "without credentials"
UNKNOWN = "with credentials that work nowhere else"
STRANGER = "for another account's resource"
ACCOUNT = "with an account"  # for what nobody else is seen to own
HIDDEN = "with hidden credentials"  # they are starred, or the log has no headers

_STARS = "***"


class _Ownership(NamedTuple):
    resource: Segments = ()  # the path up to its last id, if its owner was not yet known
    owner: str | None = None
    is_created: bool = False  # by its owner, in this run
    older: Segments = ()  # its path, if it was there before the run


class _Call(NamedTuple):
    operation: str
    credential: str | None
    thing: _Ownership
    succeeded: bool


class _ShownThings:
    """Who last read or made each URL of a run. A 404 may hide it from those who may not see it."""

    def __init__(self) -> None:
        self._read: dict[str, tuple[int, str]] = {}  # when, and with which credential
        self._changed: dict[Segments, int] = {}  # when

    def add(self, exchange: Exchange, credential: str | None) -> None:
        if exchange.succeeded and exchange.method != "GET" and exchange.status != 201:
            self._changed[exchange.segments] = exchange.example[1]
        elif exchange.succeeded and credential and credential != _STARS:
            self._read[exchange.target] = exchange.example[1], credential

    def is_hidden_from(self, exchange: Exchange, credential: str | None) -> bool:
        """Whether another account read or made it, with no write to it or above it since."""
        if exchange.target not in self._read:
            return False
        (seq, reader), path = self._read[exchange.target], exchange.segments
        changes = (self._changed.get(path[:end], 0) for end in range(2, len(path) + 1))
        return _may_differ(reader, credential) and max(changes, default=0) < seq


class Callers:
    """The successes and the refusals of one run. Give it the exchanges in order."""

    def __init__(self, declared: Collection[Place]) -> None:
        self._declared = declared
        self._calls: Counter[_Call] = Counter()
        self._examples: dict[_Call, Example] = {}
        self._owners: dict[Segments, str] = {}
        self._created: set[Segments] = set()
        self._works_on: dict[str, set[str]] = defaultdict(set)  # by credential
        self._doubtful: dict[str, list[_Call]] = defaultdict(list)  # each 401 that may be an expiry
        self._previous: Exchange | None = None
        self._maybe_hidden: _Call | None = None  # a 404, unless the same request then succeeds
        self._shown = _ShownThings()

    def add(self, exchange: Exchange, operation: str) -> None:
        """Count an exchange, unless its failure says nothing of its credentials."""
        credential = self._credential(exchange)
        previous, self._previous = self._previous, exchange
        repeated = previous if previous and _is_repeat(exchange, previous) else None
        thing = _Ownership()
        if credential and credential != _STARS:
            thing = self._ownership(exchange, operation, _account(credential))
        # Once the wrong account has deleted or created a thing, its owner no longer can. That is
        # the only sign of it where the log does not show whose the thing is.
        is_too_late = exchange.status == 409 or exchange.deletes
        is_unclear = credential == _STARS or (
            not thing.is_created and thing.owner not in (None, _account(credential or ""))
        )
        hidden, self._maybe_hidden = self._maybe_hidden, None
        if (
            hidden
            and repeated
            and exchange.succeeded
            and _may_differ(hidden.credential, credential)
        ):
            self._calls[hidden] += 1
        if repeated and repeated.succeeded and is_too_late and is_unclear:
            succeeded = True
        elif exchange.status == 404 and not self._shown.is_hidden_from(exchange, credential):
            self._maybe_hidden = _Call(operation, credential, thing, False)
            self._examples.setdefault(self._maybe_hidden, exchange.example)
            return
        elif exchange.succeeded or exchange.status in (401, 403, 404):
            succeeded = exchange.succeeded
        else:
            return
        self._shown.add(exchange, credential)
        call = _Call(operation, credential, thing, succeeded)
        self._examples.setdefault(call, exchange.example)
        may_have_expired = credential == _STARS or credential in self._works_on
        if credential and exchange.status == 401 and may_have_expired:
            self._doubtful[credential].append(call)
            return
        self._calls[call] += 1
        if credential and succeeded:
            self._works_on[credential].add(operation)
            doubtful = self._doubtful.pop(credential, [])
            # Credentials that work later had not expired. Stars may be anyone's, so there the same
            # request must follow at once.
            if credential == _STARS:
                doubtful = doubtful[-1:] if repeated and repeated.status == 401 else []
            self._calls.update(doubtful)

    def counts(self) -> Iterator[tuple[str, str, bool, int, Example]]:
        """An operation, a kind of caller, whether it succeeded, how often, and an example.

        The account that created a thing is left out: that it is let in is never news.
        """
        unrefused = self._first_unrefused()
        for call, times in self._calls.items():
            thing, is_lone = call.thing, self._works_only_there(call)
            owner = unrefused.get(thing.older) or thing.owner or self._owners.get(thing.resource)
            if call.credential is None or call.credential == _STARS:
                caller = HIDDEN if call.credential else NOBODY
            elif owner == _account(call.credential) and call.credential in self._works_on:
                # A lone credential may have the owner's name, with a wrong password or signature.
                if thing.is_created and (thing.resource or not is_lone):
                    continue
                caller = UNKNOWN if is_lone else ACCOUNT
            else:
                caller = UNKNOWN if is_lone else STRANGER if owner else ACCOUNT
            yield call.operation, caller, call.succeeded, times, self._examples[call]

    def _first_unrefused(self) -> dict[Segments, str]:
        """For each thing from before the run, the first account let in to it and never refused.

        That is likelier its owner than a guest who happened to read it first.
        """
        visits = [
            (call.thing.older, _account(call.credential), call.succeeded)
            for call in self._calls
            if call.thing.older and call.credential
        ]
        refused = {(path, account) for path, account, succeeded in visits if not succeeded}
        return {path: who for path, who, _ in reversed(visits) if (path, who) not in refused}

    def _works_only_there(self, call: _Call) -> bool:
        return self._works_on.get(call.credential or "", set()) <= {call.operation}

    def _credential(self, exchange: Exchange) -> str | None:
        if exchange.request_headers is None:
            return _STARS
        query = query_fields(exchange.target.encode()) if "?" in exchange.target else {}
        headers = _parsed_headers(exchange.request_headers)
        found = user_credential(sent_credentials(headers, query, self._declared))
        return _STARS if found and _STARS in found else found

    def _ownership(self, exchange: Exchange, operation: str, account: str) -> _Ownership:
        """Whose thing a request acts on: its creator's, or else the first that was let in to it."""
        path = exchange.segments
        starts = (path[:length] for length in range(len(path), 0, -1))
        owned = next((start for start in starts if start in self._owners), ())
        resource: Segments = ()
        if not owned and "}" in operation:
            resource = path[: len(path) - operation.rpartition("}")[2].rstrip("/").count("/")]
        creates = (exchange.method, exchange.status) == ("PUT", 201)
        is_created = creates or owned in self._created
        older = () if is_created else owned or resource
        found = _Ownership(resource, self._owners.get(owned), is_created, older)
        if exchange.succeeded:
            made = [resource or path] * creates
            if exchange.method == "POST":
                made += [(*path, name) for name in exchange.answered_ids()]
            self._created.update(made)
            self._owners.update(dict.fromkeys(filter(None, [resource, *made]), account))
        return found


_parsed_headers = lru_cache(maxsize=256)(headers_by_name)


def _may_differ(one: str | None, other: str | None) -> bool:
    """Whether two credentials may be those of different callers."""
    return _STARS in (one, other) or _account(one or "") != _account(other or "")


def _is_repeat(exchange: Exchange, previous: Exchange) -> bool:
    return (exchange.method, exchange.target) == (previous.method, previous.target)


@lru_cache(maxsize=1024)
def _account(credential: str) -> str:
    """What stays when a user logs in again: the name of Basic, or the subject of a JWT."""
    name, _ = basic_login(credential) or (token_claims(credential).get("sub", ""), "")
    return str(name) or credential
