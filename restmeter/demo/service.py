"""The demo API's logic: people open rooms and call one another. Its bugs are there to be found."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

Json = dict[str, Any]
ACCOUNTS = {"alice": "alice-password", "bob": "bob-password"}
CHOICES = {
    "media": ("audio", "video", "text"),
    "language": ("en", "it", "zh"),
    "state": ("any", "idle", "busy"),
    "sort": ("id", "name", "capacity"),
    "order": ("asc", "desc"),
}
_COLLATIONS: dict[str, Callable[[str], str]] = {"en-GB": str.lower, "it": str.lower, "zh": str}
_CODECS = {"audio": {"opus", "t140"}, "video": {"opus", "vp8"}, "text": {"t140"}}


class Refusal(Exception):
    """A 4XX answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Request:
    """What an operation is called with. `user` is empty if nobody is logged in."""

    user: str = ""
    id: str = ""
    """The path's one parameter."""
    fields: Json = field(default_factory=dict)
    """The JSON body of a POST, otherwise the query."""

    def get(self, name: str, kind: type, default: Any = None) -> Any:
        """A field of this type. Without a default it is required."""
        value = self.fields.get(name, default)
        if type(value) is not kind or value == "":
            raise Refusal(400, f"{name} must be {'an integer' if kind is int else 'some text'}")
        if name in CHOICES and value not in CHOICES[name]:
            raise Refusal(400, f"{name} must be one of {', '.join(CHOICES[name])}")
        return value


class Service:
    """The accounts, rooms and calls of one server, kept in memory until it ends.

    It has one method for each `operationId` of the specification.
    """

    def __init__(self) -> None:
        self.passwords = dict(ACCOUNTS)
        self.tokens: dict[str, str] = {}
        self.rooms: dict[int, Json] = {}
        self.calls: dict[int, Json] = {}
        self.codecs: dict[int, str] = {}
        self.ids = count(1)

    def health(self, request: Request) -> Json:
        return {"status": "up"}

    def create_account(self, request: Request) -> Json:
        name, password = request.get("name", str), request.get("password", str)
        email = request.get("email", str)
        if name in self.passwords:
            raise Refusal(409, "that name is taken")
        organisation = email.split("@")[1]  # Bug: not every text is an address.
        self.passwords[name] = password
        return {"name": name, "email": email, "organisation": organisation}

    def log_in(self, request: Request) -> Json:
        name, password = request.get("name", str), request.get("password", str)
        if self.passwords.get(name) != password:
            raise Refusal(401, "wrong name or password")
        token = secrets.token_hex(16)
        self.tokens[token] = name
        return {"token": token}

    def search_rooms(self, request: Request) -> list[Json]:
        filters: list[str] = [name for name in ("media", "language") if name in request.fields]
        wanted = {name: request.get(name, str) for name in filters}
        state, sort = request.get("state", str, "any"), request.get("sort", str, "id")
        descending = request.get("order", str, "asc") == "desc"
        limit = int(request.get("limit", str, "20"))  # Bug: not every text is a number.
        if limit < 1:
            raise Refusal(400, "limit must be 1 or more")
        if state != "any":
            wanted["state"] = state
        found = [room for room in self.rooms.values() if wanted.items() <= room.items()]
        if sort == "name" and "language" in wanted:
            collate = _COLLATIONS[wanted["language"]]  # Bug: English goes by another key.
            return sorted(found, key=lambda room: collate(room[sort]), reverse=descending)[:limit]
        return sorted(found, key=lambda room: room[sort], reverse=descending)[:limit]

    def create_room(self, request: Request) -> Json:
        room: Json = {
            "name": request.get("name", str),
            "media": request.get("media", str, "audio"),
            "language": request.get("language", str, "en"),
            "capacity": request.get("capacity", int, 2),
        }
        if room["capacity"] < 2:
            raise Refusal(400, "capacity must be 2 or more")
        room |= {"id": next(self.ids), "owner": request.user, "state": "idle"}
        self.rooms[room["id"]] = room
        return room

    def get_room(self, request: Request) -> Json:
        return _find(self.rooms, request.id, "room")

    def delete_room(self, request: Request) -> None:
        del self.rooms[self._own_room(request.id, request.user)["id"]]

    def room_statistics(self, request: Request) -> Json:
        room = self.get_room(request)
        calls = [call for call in self.calls.values() if call["to_room"] == room["id"]]
        accepted = sum(call["state"] == "accepted" for call in calls)
        return {"calls": len(calls), "accepted": accepted / len(calls)}  # Bug: no calls yet.

    def create_call(self, request: Request) -> Json:
        caller = self._own_room(request.get("from_room", int), request.user)
        callee = _find(self.rooms, request.get("to_room", int), "room")
        if callee["owner"] == request.user:
            raise Refusal(409, "you cannot call yourself")
        call = {"id": next(self.ids), "from_room": caller["id"], "to_room": callee["id"]}
        self.calls[call["id"]] = call | {"callee": callee["owner"], "state": "ringing"}
        return self.calls[call["id"]]

    def incoming_calls(self, request: Request) -> list[Json]:
        mine = {"callee": request.user, "state": "ringing"}
        return [call for call in self.calls.values() if mine.items() <= call.items()]

    def accept_call(self, request: Request) -> Json:
        call = _find(self.calls, request.id, "call")
        callee = self._own_room(call["to_room"], request.user)
        if call["state"] != "ringing":
            raise Refusal(409, "that call is already accepted")
        caller = self.rooms[call["from_room"]]  # Bug: the caller may have closed the room.
        shared = _CODECS[caller["media"]] & _CODECS[callee["media"]]
        self.codecs[call["id"]] = min(shared)  # Bug: video and text have no codec in common.
        caller["state"] = callee["state"] = "busy"
        call["state"] = "accepted"
        return call

    def _own_room(self, number: int | str, user: str) -> Json:
        room = _find(self.rooms, number, "room")
        if room["owner"] != user:
            raise Refusal(403, "that room is not yours")
        return room


def _find(records: dict[int, Json], number: int | str, what: str) -> Json:
    try:
        return records[int(number)]
    except (KeyError, ValueError):
        raise Refusal(404, f"there is no such {what}") from None
