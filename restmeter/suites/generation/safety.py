"""Keeps tests from destroying the test accounts, and the data that all tests share.

A step that would delete an account, end its session or change its login acts on an account that
the test signs up for that purpose. Operations and fields are known by their English names.
"""

from dataclasses import replace

from restmeter.protos.method_names import MethodName
from restmeter.suites import chains
from restmeter.suites.fields import child_pointer, field_name, request_fields
from restmeter.suites.generation.method_inputs import names_host
from restmeter.suites.logins import is_login, is_logout, password_fields
from restmeter.suites.model import ADMIN, NEW, AccountFact, Binding, Role, Step, Steps
from restmeter.suites.scenarios.naming import (
    ACCOUNT_WORDS,
    SELF_WORDS,
    guess_meaning,
    last_parameter,
    picking_fields,
    picks_thing,
    segments_of,
    stems,
)

_EVERYONE = "everyone"  # as a victim: it cannot be told whose account it is
_ACCOUNTS = ACCOUNT_WORDS | SELF_WORDS
_ACCESS = stems("session token apikey credential password auth login")
_LOCKS_OUT = stems(
    "deactivate disable ban suspend lock revoke rotate regenerate close erase delete remove "
    "reset anonymize anonymise email username role totp mfa fa rename promote demote"
)
_LOGIN_FIELDS = stems(
    "email username login active enabled disabled locked blocked banned suspended deleted status "
    "role superuser admin staff permission"
)
_WIPES = stems("reset flush wipe truncate purge clear clean drop shutdown restart")
_ALL_DATA = stems("db database all data admin test testing api v system")
_DELETES = _WIPES | stems("delete remove destroy erase prune")
_SETTINGS = stems(
    "setting config configuration policy flag feature security jwt sso saml ldap license "
    "maintenance"
)
# A gRPC API often serves its own administration too.
_CLUSTER = stems("cluster raft maintenance")
_OTHER_SERVERS = stems("cluster raft peer remote replica replication")
_MEMBERSHIP = stems("member node peer replica leader leadership voter")
_UPKEEP = stems(
    "admin debug defragment defrag restore migrate failover drain upgrade downgrade reload kill "
    "stop halt terminate quit exit"
)
_SWITCHES = stems("enable disable")


def protect_accounts(steps: Steps, sign_up: Step | None) -> Steps | None:
    """A test that leaves the accounts whole, or None if there can be none."""
    harmless = [n for n, step in enumerate(steps[:-1], 1) if not victim_of(step, steps)]
    if len(fewer := chains.only(steps, [*harmless, len(steps)])) < len(steps):
        steps = (*fewer[:-1], replace(fewer[-1], may_be_refused=True))
    victims = {victim_of(step, steps) for step in steps} - {None, NEW}
    if not victims:
        return steps
    if len(victims) > 1 or not isinstance(victim := victims.pop(), int) or not sign_up:
        return None
    return chains.after(sign_up, tuple(chains.recast(step, {victim: NEW}) for step in steps))


def may_harm_others(step: Step) -> bool:
    """Whether a made-up request may change the server's settings, or a thing that was there before.

    Its path names nothing that the test made.
    """
    if not step.is_write:
        return False
    if isinstance(name := step.operation, MethodName):
        is_settings = stems(*name.words, *name.service) & _SETTINGS
        is_change = step.verb in ("DELETE", "PATCH") or stems(*name.words) & _DELETES
        return bool(is_settings or is_change)
    names = [segment for segment in segments_of(step.operation) if "{" not in segment]
    if step.verb == "DELETE" or stems(*names[-2:]) & _SETTINGS:
        return True
    if step.verb == "POST":  # an action, as in `/tasks/delete` or `?action=purge`
        said = [*names[-1:], *(value for value in step.query.values() if isinstance(value, str))]
        return bool(stems(*said) & _DELETES) and not step.bind
    # A PUT gives the last parameter a value of its own, and so makes a new thing.
    guessed = step.path.keys() - {last_parameter(step.operation) if step.verb == "PUT" else None}
    return any(guess_meaning(step.operation, child_pointer("/path", n)).is_key for n in guessed)


def may_harm_server(step: Step) -> bool:
    """Whether a made-up gRPC call may act on the server itself, or make it connect to another."""
    name = step.operation
    if not isinstance(name, MethodName) or not step.is_write:
        return False
    is_of_server = not picking_fields(step) and stems(*name.words, *name.service) & _UPKEEP
    texts = (field for field, value in request_fields(step).items() if isinstance(value, str))
    may_connect = stems(*name.words) & _OTHER_SERVERS or any(map(names_host, texts))
    return bool(is_of_server or may_connect or stems(*name.service) & _CLUSTER)


def victim_of(step: Step, steps: Steps) -> Role | None:
    """The role whose account a step may put out of use, or None. `everyone` if it may be any."""
    if is_logout(step.operation):
        return step.role
    if not step.is_write or (step.signs_up and not _names_account(step)):
        return None
    if isinstance(step.operation, MethodName):
        return _victim_of_call(step, step.operation, steps)
    names = [segment for segment in segments_of(step.operation) if "{" not in segment]
    if not step.path and stems(*names[-2:]) & _WIPES and stems(*names) <= _WIPES | _ALL_DATA:
        return _EVERYONE
    if not _may_lock_out(step, names):
        return None
    in_path = [step.bind.get(child_pointer("/path", name)) for name in step.path]
    if any(isinstance(to, Binding) and _is_made(to, steps) for to in in_path):
        return None
    if named := _names_account(step):
        return named
    is_plural = (
        "".join(names[-1:]).endswith(("s", "people")) and stems(*names[-1:]) <= ACCOUNT_WORDS
    )
    if step.path or (is_plural and step.verb != "POST"):
        return _EVERYONE
    return None if is_plural else step.role


def _victim_of_call(step: Step, name: MethodName, steps: Steps) -> Role | None:
    """A method's name is read as the path `/noun/other-words`, and its picking fields as ids."""
    words, picking = stems(*name.words), picking_fields(step)
    wipes = words & (_WIPES | stems("compact")) and words <= _WIPES | _ALL_DATA | stems("compact")
    switches_access = words & _SWITCHES and words <= _SWITCHES | _ACCESS | stems("authentication")
    regroups = words & _MEMBERSHIP and stems(*name.service) & _CLUSTER
    if regroups or ((wipes or switches_access) and not picking):
        return _EVERYONE
    rest = [word for word in name.words if word not in (name.deed, *name.noun.split())]
    if name.creates or not _may_lock_out(step, [name.noun, *([" ".join(rest)] if rest else [])]):
        return None
    if any(isinstance(to := step.bind.get(f), Binding) and _is_made(to, steps) for f in picking):
        return None
    return _names_account(step) or (_EVERYONE if picking else step.role)


def _may_lock_out(step: Step, names: list[str]) -> bool:
    last, whole = stems(*names[-1:]), stems(*names)
    is_lock_out = last & _LOCKS_OUT and whole & (_ACCOUNTS | _ACCESS)
    if step.verb == "DELETE":
        is_own_key = last & stems("key") and whole & (_ACCOUNTS | stems("api access"))
        return bool(last & (_ACCOUNTS | _ACCESS) or is_own_key or is_lock_out)
    if is_login(step.operation) or not (step.role or step.bind):
        return False
    if last & stems("password") or is_lock_out:
        return True
    if step.verb == "POST" and last & _ACCESS:  # it makes one more token or session
        return False
    sent = request_fields(step) | dict.fromkeys(step.bind, "")
    in_body = [field for field in sent if field.startswith("/body/")]
    if step.role and password_fields(sent) and (not step.path or last_parameter(step.operation)):
        return step.verb != "POST" or bool(whole & (_ACCOUNTS | _ACCESS))
    changes_login = stems(*map(field_name, in_body)) & _LOGIN_FIELDS
    is_action = stems(*names[-2:-1]) & _ACCOUNTS and not names[-1].endswith("s")
    is_replaced = last & _ACCOUNTS and step.verb == "PUT"
    return bool(is_replaced or (changes_login and (last & _ACCOUNTS or is_action)))


def _names_account(step: Step) -> Role | None:
    """The account that a step's path names or, if it sends no credentials, any of its fields."""
    for field, taken in step.references():
        if isinstance(taken, AccountFact) and (picks_thing(step.operation, field) or not step.role):
            return taken.role
        if isinstance(taken, AccountFact) and step.role == ADMIN and not step.signs_up:
            return taken.role
    return None


def _is_made(binding: Binding, steps: Steps) -> bool:
    """Whether a value names something that the test itself created."""
    maker = steps[binding.step - 1]
    if maker.verb not in ("POST", "PUT") or stems(field_name(binding.source)) & stems("user owner"):
        return False
    # A PUT may as well have replaced what was there.
    return maker.verb == "POST" or maker.signs_up or not stems(maker.operation) & _ACCOUNTS
