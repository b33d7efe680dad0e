"""Reads from a gRPC method's English name what REST says with a verb and a path."""

import re
from itertools import takewhile

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_COMPOUND = re.compile(
    r"\b(?:(?:log|sign|check) (?:in|on|out|off|up)|look up|shut down|who am i)\b"
)
_WORDS_BY_VERB = {
    "GET": "get list read range search find fetch query lookup describe watch subscribe count "
    "check exists has is show view scan traverse download whoami",
    "POST": "create add insert new register signup grant open place submit make issue upload",
    "PUT": "put set upsert save store write",
    "PATCH": "update patch modify edit change rename replace mutate",
    "DELETE": "delete remove revoke destroy drop erase purge del unregister deregister",
}
_VERBS = {word: verb for verb, words in _WORDS_BY_VERB.items() for word in words.split()}
# These end the name of a read that has no verb, and end others too, as in `SetStatus`.
_REPORTS = {"status", "stats", "info", "version", "health", "ping", "me"}
_OTHER_VERB = re.compile(
    "clear|reset|flush|wipe|truncate|clean|prune|empty|sort|shuffle|merge|move|copy|share|archive"
    "|restore|import|sync|refresh|reload|block|allow|deny|white|black"
)
# Each action that takes a thing out of use, with those that bring it back.
_TAKING_AWAY = {
    "unload": "load reload",
    "disable": "enable",
    "deactivate": "activate reactivate",
    "close": "open reopen",
    "archive": "unarchive restore",
    "unpublish": "publish",
    "undeploy": "deploy",
    "uninstall": "install",
    "unmount": "mount",
    "detach": "attach",
    "disconnect": "connect",
    **dict.fromkeys(("stop", "halt", "shutdown"), "start"),
    **dict.fromkeys(("pause", "suspend"), "resume unpause unsuspend"),
    **dict.fromkeys(("cancel", "terminate", "abort", "kill", "evict", "expire", "deprecate"), ""),
}
_STARTS = {"start", "begin", "launch", "spawn", "enqueue"}
_WAITS = {"poll", "pull", "receive", "wait", "await", "watch", "subscribe", "listen"}
_FILLERS = {"batch", "bulk", "all", "stream", "service", "svc", "api", "grpc", "rpc", "v"}
_FILLERS |= {"experimental", "unstable", "atomic", "distributed", "async", "try"}
_JOINTS = {"and", "or", "modify"}  # they show that a read goes on to write
_PREPOSITIONS = {"by", "for", "from", "to", "with", "of", "in", "if", "and", "or"}


class MethodName(str):
    """The name of an operation that is a method: `POST /shop.v1.Shop/ListItems`.

    Its text could as well be a REST operation's, so only its type tells the two apart.
    """

    def __init__(self, name: str) -> None:
        service, _, method = name.rpartition("/")
        self.words = _words(method)
        self.service = _words(re.split("[./]", service)[-1])
        at = _place_of_verb(self.words)
        self.deed = self.words[at] if at is not None else ""  # the verb as it is written
        actions = (word for word in self.words if word in _TAKING_AWAY and not self.deed)
        self.takes_away = next(actions, "")  # the word that says so, as in `ModelUnload`
        is_report = not self.deed and len(self.words) == 1 and self.words[0] in _REPORTS
        self.verb = "GET" if is_report else _VERBS.get(self.deed, "POST")  # what REST would use
        self.noun = " ".join(self._noun_words(at))
        self.locks = self.words in (["lock"], ["acquire"], ["acquire", "lock"])
        # Such an action may well make its thing, as a PUT may.
        self.starts = not self.deed and not _STARTS.isdisjoint(self.words[:1])
        self.waits = not _WAITS.isdisjoint(self.words)  # it may be a long poll
        # In `UserGrantRole`, the user is there already.
        adds_part = bool(at and self.words[at + 1 :]) and not self._has_noun_last(at)
        self.creates = _VERBS.get(self.deed) == "POST" and not adds_part

    def undoes(self, other: str) -> bool:
        """Whether it brings back what another method takes away, as `LoadModel` does."""
        if not isinstance(other, MethodName) or not other.takes_away:
            return False
        return self.service == other.service and any(
            self.words == [back if word == other.takes_away else word for word in other.words]
            for back in _TAKING_AWAY[other.takes_away].split()
        )

    def _has_noun_last(self, verb_at: int | None) -> bool:
        """So have `GetItem`, `ArchiveItem`, `GetOrAddItem` and `AdminCreateItem`."""
        is_create = self.deed == "create" and self.words[-1] != self.deed
        return not verb_at or self.words[0] in _VERBS or is_create

    def _noun_words(self, verb_at: int | None) -> list[str]:
        """What it acts on: as in `CreateItem`, `LeaseGrant`, `ArchiveItem`, or else the service."""
        if verb_at is None and self.words[: len(self.service)] == self.service:
            return self.service
        words = self.words[:verb_at]
        if self.takes_away:
            at = self.words.index(self.takes_away)
            words = self.words[at + 1 :] or self.words[:at]
        elif self._has_noun_last(verb_at):
            words = self.words[(verb_at or 0) + 1 :]
        while words[1:] and (words[0] in _JOINTS or words[0] in _VERBS):  # `CreateOrUpdateItem`
            words = words[1:]
        named = list(takewhile(lambda word: word not in _PREPOSITIONS, words))
        return self.service if named in ([], ["range"]) else named


def verb_of(operation: str) -> str:
    """An operation's HTTP method or, for a gRPC method, the one that its name stands for."""
    return operation.verb if isinstance(operation, MethodName) else operation.partition(" ")[0]


def _words(name: str) -> list[str]:
    text = " ".join(_WORD.findall(name)).lower()
    words = _COMPOUND.sub(lambda found: found[0].replace(" ", ""), text).split()
    return [word for word in words if word not in _FILLERS] or words


def _place_of_verb(words: list[str]) -> int | None:
    """In doubt a write wins, as in `GetOrCreateUser` and `RangeDelete`, but not in `GetUpdate`."""
    if words and words[0] in _TAKING_AWAY and _JOINTS.isdisjoint(words):  # `CancelUpload`
        return None
    places = [at for at, word in enumerate(words) if word in _VERBS]
    writes = [at for at in places if _VERBS[words[at]] != "GET"]
    is_plain = words[:1] in (["get"], ["list"], ["watch"]) and _JOINTS.isdisjoint(words)
    # `MemberList` reads, but `ResetCount` does not.
    reads = [at for at in places if at == 0 or words[at:] in (["get"], ["list"])]
    # In `ClearWishList`, `SortList` and `GetAndReset`, some other verb may be the one that counts.
    if not _JOINTS.isdisjoint(words[1:2]) or (
        reads and reads[0] and _OTHER_VERB.fullmatch(words[0])
    ):
        reads = []
    reads = [at for at in reads if at <= 1]
    if writes and not is_plain:
        is_noun = writes[0] == len(words) - 1 > 0 and words[-1] in ("issue", "store", "place")
        return next(iter(reads if is_noun else writes), None)
    return next(iter(reads), None)
