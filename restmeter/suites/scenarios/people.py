"""Learns what the users of a run are called, which ids they have, and who is an administrator.

A request that names a user can then name the test account that plays that user.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from restmeter.openapi.credentials import basic_login, token_claims
from restmeter.protos.method_names import MethodName
from restmeter.suites import fields, logins
from restmeter.suites.calls import Call
from restmeter.suites.scenarios.naming import (
    ACCOUNT_WORDS,
    OWNER_WORDS,
    SELF_WORDS,
    collection_of,
    guess_meaning,
    is_adding,
    is_made_at,
    is_namespace,
    picks_own_thing,
    segments_of,
    stems,
)
from restmeter.suites.scenarios.users import Visits, is_starred
from restmeter.suites.scenarios.values import is_rare, linkable_values, pieces_among

_ADMIN_FLAG = re.compile(r"(?:is_?)?(?:admin|administrator|super_?user|staff)", re.IGNORECASE)
_ROLE_FIELD = re.compile(r"roles?|authorities|authority|groups?|scopes?|type", re.IGNORECASE)
_PRINCIPAL = re.compile(r"([A-Za-z]+):([^:/\s]+)")  # such as account:ann
_ORDINARY_WORD = re.compile(r"admin\w*|root|user|test|guest|default|demo|.{0,2}|\d+", re.IGNORECASE)
_OLD_PASSWORD = re.compile(r"current|old|existing|previous", re.IGNORECASE)


class Mention(NamedTuple):
    """A part of a request's field that is a fact about a user."""

    field: str
    span: tuple[int, int] | None  # None for all of the field
    user: str
    fact: str


class People:
    """The users of one run that sent credentials.

    `who_am_i` is a call that told its user their own facts, and `at_login` has the facts that a
    login's answer gave.
    """

    def __init__(self, visits: Visits) -> None:
        self.admins: set[str] = set()
        self.who_am_i: Call | None = None
        self.at_login: set[str] = set()
        self.users = {visit.user for call, visit in visits.calls if call.credential and visit.user}
        self._owners: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by value
        self._facts: dict[str, set[str]] = defaultdict(set)  # which are known, by user
        self._passwords: dict[str, set[str]] = defaultdict(set)
        self._read_logins(visits)
        signed = [(c, v.user) for c, v in visits.calls if c.credential and v.user and c.passed]
        for call, user in signed:
            if _asks_who_am_i(call) and self._read_document(user, call.response()["body"]):
                self.who_am_i = self.who_am_i or call
        for credential, user in {call.credential or "": user for call, user in signed}.items():
            if basic := basic_login(credential):
                self._add(user, "login", basic[0])
                self._passwords[user].add(basic[1])
            self._read_document(user, token_claims(credential), only_new=True)
        self._read_owner_fields(signed, {*visits.sign_ups.values()})
        self.admins = self.admins & self.users or _privileged_users(visits)
        if self.admins == self.users:  # so there is nobody to tell them from
            self.admins = set()

    def values(self) -> set[str]:
        """Every name and id of a user."""
        return set(self._owners)

    def mentions(self, call: Call, user: str | None, sent: Mapping[str, str]) -> Iterator[Mention]:
        """Where the fields `sent` name a user, or hold the password of the call's own `user`."""
        if not self.users:
            return
        passwords = logins.password_fields(fields.request_fields(call.step))
        for field in passwords:
            is_own = sent.get(field) in self._passwords.get(user or "", ())
            is_old = _OLD_PASSWORD.search(fields.field_name(field))
            if user in self.users and (is_old or (is_own and "new" not in field.lower())):
                yield Mention(field, None, user, "password")
        for field, value in sent.items():
            if field in passwords or _names_new_account(call, field):
                continue
            if owner := self._owner_of(call, user, field, value):
                yield Mention(field, None, *owner)
                continue
            for span, before in pieces_among(value, self._owners):
                for owner in self._owners.get(piece := value[slice(*span)], ())[:1]:
                    if stems(before) & ACCOUNT_WORDS or is_rare(piece) or "@" in piece:
                        yield Mention(field, span, *owner)

    def _owner_of(
        self, call: Call, user: str | None, field: str, value: str
    ) -> tuple[str, str] | None:
        owners = self._owners.get(value, [])
        if not owners:
            return None
        meaning = guess_meaning(call.step.operation, field)
        things = meaning.things
        if field.startswith("/path/") or picks_own_thing(call.step.operation, field):
            things |= collection_of(call.step.operation, fields.field_name(field)).things
        is_for_account = bool(things & (OWNER_WORDS | stems("username login email")))
        for owner in sorted(owners, key=lambda owner: owner[0] != user):
            if owner[1] == "id":
                is_id = meaning.is_key or field.startswith("/path/") or things <= OWNER_WORDS
                is_id = is_id and not is_namespace(call.step.operation, field)
                fits = is_rare(value) or (is_for_account and is_id)
            else:
                is_title = set(meaning.words) <= stems("name title") or field.startswith("/path/")
                is_telling = "@" in value or not (_ORDINARY_WORD.fullmatch(value) or is_title)
                fits = is_for_account or is_telling
            if fits:
                return owner
        return None

    def _add(self, user: str | None, fact: str, value: object) -> None:
        if user in self.users and not is_starred(text := str(value)):
            if all(other != user for other, _ in self._owners[text]):
                self._owners[text].append((user, fact))
            self._facts[user].add(fact)
            if fact != "id" and logins.is_admin_name(text.partition("@")[0]):
                self.admins.add(user)

    def _read_logins(self, visits: Visits) -> None:
        sign_ups = [(visits.calls[at][0], user) for at, user in visits.sign_ups.items()]
        for call, user in [*visits.logins, *sign_ups]:
            sent = fields.request_fields(call.step)
            for fact, name in logins.account_names(sent).items():
                self._add(user, fact, name)
            if user:
                self._passwords[user].update(sent[p] for p in logins.password_fields(sent)[:1])
                self._read_document(user, call.response()["body"])
        for call, _ in visits.logins[:1]:
            self.at_login = set(logins.facts_in(call.response()["body"]))

    def _read_document(self, user: str, document: Any, *, only_new: bool = False) -> bool:
        """Take in what describes a user's own account, and say whether it had any fact."""
        facts = logins.facts_in(document)
        for fact, (_, value) in facts.items():
            if not (only_new and fact in self._facts[user]):
                self._add(user, fact, value)
        for pointer, value in fields.walk(document):
            name = fields.field_name(pointer)
            is_flagged = value is True and _ADMIN_FLAG.fullmatch(name)
            if is_flagged or (_ROLE_FIELD.fullmatch(name) and logins.is_admin_name(str(value))):
                self.admins.add(user)
        return bool(facts)

    def _read_owner_fields(self, signed: list[tuple[Call, str]], made: set[str | None]) -> None:
        """Fill in what no login told, from the owner that all things of a user's making have."""
        seen: dict[tuple[str, str, str], set[tuple[str, str]]] = {}
        for call, user in signed:
            if not {"id", "login"} <= self._facts[user] and _adds_to_top_collection(call):
                for pointer, found in _owner_fields(call, made).items():
                    key = user, call.step.operation, pointer
                    seen[key] = seen.get(key, found) & found
        candidates = [(key[0], *found.pop()) for key, found in seen.items() if len(found) == 1]
        for user, fact, value in candidates:
            is_shared = any(v == value and other != user for other, _, v in candidates)
            if fact not in self._facts[user] and value not in self._owners and not is_shared:
                self._add(user, fact, value)


def _names_new_account(call: Call, field: str) -> bool:
    """Whether a call made the account that a field names, as `POST /users/ann` may."""
    collection = collection_of(call.step.operation)
    is_made = is_made_at(call.step.operation, call.status, field)
    return is_made and not collection.parents and bool(collection.things & ACCOUNT_WORDS)


def _asks_who_am_i(call: Call) -> bool:
    last = "".join(segments_of(call.step.operation)[-1:])
    if isinstance(name := call.step.operation, MethodName):
        if call.step.body:
            return False
        last = " ".join(name.words) if stems(*name.words) & SELF_WORDS else name.noun
    is_singular = stems(last) <= ACCOUNT_WORDS and not last.endswith(("s", "people"))
    is_about_self = is_singular or bool(stems(last) & SELF_WORDS)
    return call.step.verb == "GET" and not call.step.path and bool(last) and is_about_self


def _adds_to_top_collection(call: Call) -> bool:
    """Whether a call made something that lies within no other thing, and so is its user's own."""
    adds = is_adding(call.step.operation, call.status)
    collection = collection_of(call.step.operation)
    return adds and not collection.parents and not collection.things & ACCOUNT_WORDS


def _owner_fields(call: Call, made: set[str | None]) -> dict[str, set[tuple[str, str]]]:
    """By field, the facts that may be those of a new thing's owner. `made` has those signed up."""
    operation, found = call.step.operation, defaultdict(set)
    sent = linkable_values(fields.request_fields(call.step).items())
    given = linkable_values(fields.walk(call.response()["body"], "/body"))
    for pointer, value in (sent | given).items():
        meaning, place = guess_meaning(operation, pointer), re.sub(r"/\d+$", "", pointer)
        principal = _PRINCIPAL.fullmatch(value)
        if meaning.is_key and meaning.things & stems("user owner author creator"):
            found[place].add(("id", value))
        elif value in sent.values():
            continue
        elif principal and stems(principal[1]) & ACCOUNT_WORDS:
            found[place].add(("login", principal[2]))
        elif f"account {value}" in made:
            found[place].add(("login", value))
    return found


def _privileged_users(visits: Visits) -> set[str]:
    """Those who may do what another user never may, and are kept from nothing themselves.

    Only requests that name no thing count, since any user is kept from another's things.
    """
    allowed, forbidden = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for call, visit in visits.calls:
        step = call.step
        is_own = step.path or stems(step.operation) & SELF_WORDS
        if call.credential and visit.user and call.status != 401 and not is_own:
            sent = fields.request_fields(step) if call.status == 403 else ()
            if not any(guess_meaning(step.operation, field).is_key for field in sent):
                (allowed if call.passed else forbidden)[step.operation].add(visit.user)
    barred = {op: users - allowed[op] for op, users in forbidden.items() if allowed[op]}
    privileged = {user for op, users in barred.items() if users for user in allowed[op]}
    return privileged.difference(*barred.values())
