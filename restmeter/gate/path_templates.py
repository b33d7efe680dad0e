"""Tells the ids in paths from the words of routes, where no specification does.

An id need not look like one: `team-a` is known by what the API did with it. A word beside ids, such
as the `me` of `/users/me`, stays a route of its own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from restmeter.gate.behaviour import ID
from restmeter.gate.exchanges import Exchange, Segments, ids_in

_WORD = re.compile(r"(?!anon_)[A-Za-z_.$~-][A-Za-z_.:-]{0,39}")
_NUMBERED_WORD = re.compile(r"[A-Za-z]+\d|[a-z]*\d[a-z]{2,}")  # oauth2, 2fa, but also user7
_VERSION = re.compile(r"v\d{1,2}(?:\.\d+)*(?:(?:alpha|beta)\d*)?")
_PLURAL = re.compile(r"[A-Za-z_-]{2,}[^su]s")
_ALIKE_IN_A_COLLECTION, _ALIKE_ANYWHERE = 3, 20
_MOST_READ = 200  # bodies of one method and path
_LARGE, _MOST_LARGE_BYTES = 64 << 10, 32 << 20

_Answer = tuple[str, int, frozenset[str]]  # a method, a path's length and the response's fields


@dataclass
class _Place:
    """What was seen at one position of the paths that begin alike."""

    words: set[str] = field(default_factory=set)  # that are routes
    has_ids: bool = False


class PathTemplates:
    """The routes of one API. Give it the exchanges, then `settle`, and then ask for names."""

    def __init__(self) -> None:
        self._answers: dict[Segments, set[_Answer]] = defaultdict(set)  # of the successful paths
        self._own: set[Segments] = set()  # the paths whose end is shown to be an id
        self._ids: set[str] = set()  # that any body holds
        self._read: Counter[tuple[str, Segments]] = Counter()
        self._large_bytes = 0
        self._places: dict[Segments, _Place] = defaultdict(_Place)

    def add(self, exchange: Exchange) -> None:
        """Learn from a successful request."""
        path = exchange.segments
        self._read[exchange.method, path] += 1
        if self._read[exchange.method, path] > _MOST_READ:
            return
        self._large_bytes += exchange.size if exchange.size > _LARGE else 0
        ids, answer = set[str](), None
        if exchange.size <= _LARGE or self._large_bytes <= _MOST_LARGE_BYTES:
            ids, answer = exchange.answered_ids(), exchange.answer
            self._ids.update(ids, ids_in(exchange.sent))
        first = answer[0] if isinstance(answer, list) and answer else answer
        fields = frozenset(first if isinstance(first, dict) else ())
        self._answers[path].add((exchange.method, len(path), fields))
        is_created = (exchange.method, exchange.status) == ("PUT", 201)
        if path and (is_created or (path[-1] in ids and not isinstance(answer, list))):
            self._own.add(path)

    def settle(self, known: Iterable[str] = ()) -> None:
        """Decide on each position. The operations that a baseline has `known` keep their routes."""
        before: dict[Segments, set[str]] = defaultdict(set)
        for operation in known:
            parts = tuple(filter(None, operation.partition(" ")[2].split("/")))
            for depth, part in enumerate(parts):
                before[parts[:depth]].add(part)
        for start, parts_there in before.items():
            self._places[start] = _Place(parts_there - {ID}, ID in parts_there)
        pending: list[tuple[Segments, list[Segments]]] = [((), list(self._answers))]
        while pending:
            start, paths = pending.pop()
            by_part = defaultdict(list)
            for path in paths:
                if len(path) > len(start):
                    by_part[path[len(start)]].append(path)
            place = self._places[start]
            ids = self._ids_among(by_part, start, place) - place.words
            place.words |= by_part.keys() - ids
            place.has_ids |= bool(ids)
            pending += [((*start, word), by_part[word]) for word in by_part.keys() - ids]
            if ids:
                pending.append(((*start, ID), [path for part in ids for path in by_part[part]]))

    def name(self, method: str, path: Segments) -> str:
        """The operation of a request, such as `GET /buckets/{}`."""
        parts: Segments = ()
        for part in path:
            place = self._places.get(parts) or _Place()
            may_be_id = place.has_ids or _is_collection(parts) or _looks_like_id(part, parts)
            parts = (*parts, ID if may_be_id and part not in place.words else part)
        return f"{method} /{'/'.join(parts)}"

    def _ids_among(
        self, by_part: dict[str, list[Segments]], start: Segments, place: _Place
    ) -> set[str]:
        """Which of the parts that follow `start` in successful paths are ids."""
        depth = len(start) + 1
        ids = {
            part
            for part, paths in by_part.items()
            if _looks_like_id(part, start) or any(path[:depth] in self._own for path in paths)
        }
        if place.has_ids and not ids:  # so a response that loses its id is still compared
            return set(by_part)
        are_all_values = len(by_part) > 1 and by_part.keys() <= self._ids
        if ids or _is_collection(start) or are_all_values:
            ids |= by_part.keys() & self._ids
        alike = defaultdict(set)
        for part, paths in by_part.items():
            for answer in {answer for path in paths for answer in self._answers[path]}:
                alike[answer].add(part)
        # At the top, many resources may answer in one envelope.
        for parts in () if is_api_prefix(start) else alike.values():
            is_likely = _is_collection(start) or not ids.isdisjoint(parts)
            if len(parts - ids) >= (_ALIKE_IN_A_COLLECTION if is_likely else _ALIKE_ANYWHERE):
                ids |= parts
        return ids


def is_api_prefix(start: Iterable[str]) -> bool:
    """Whether these first parts of a path name no resource yet, as in `/api/v1`."""
    return all(part in ("api", "rest") or _VERSION.fullmatch(part) for part in start)


def _is_collection(start: Segments) -> bool:
    return bool(start and _PLURAL.fullmatch(start[-1]))


def _looks_like_id(part: str, start: Segments) -> bool:
    if _NUMBERED_WORD.fullmatch(part) or _VERSION.fullmatch(part):
        return _is_collection(start) and not (len(start) == 1 and _VERSION.fullmatch(part))
    capitals = sum(map(str.isupper, part))
    is_token = len(part) >= 12 and len(part) / 3 <= capitals and not part.isupper()
    return is_token or not _WORD.fullmatch(part)
