"""An operation's path: the shapes that requests for it have, and where its parameters lie."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from restmeter.openapi.extents import ANY, ONE, SEVERAL, extent_in_braces
from restmeter.openapi.templates import (
    ANY_SEGMENTS,
    BRACES,
    EMPTY,
    Segment,
    bare_name,
    fits,
    fold_case,
    parse_segment,
    split_key,
)

Shape = tuple[Segment, ...]
UNNAMED = "*"  # the name under which the value of a wildcard goes
_WILDCARD = re.compile(r"(?<![^/])\*\*?(?![^/])|^/?\$default$")
_HOLE = re.compile(f"({BRACES.pattern}|{_WILDCARD.pattern})")


class Hole(NamedTuple):
    """A parameter or a wildcard in a template."""

    name: str
    extent: str  # as in `extents`
    is_matrix: bool = False  # sent as `;name=value`
    is_declared: bool = False  # the extent comes from the declaration, and not from the template


class Part(NamedTuple):
    """What a template has between two slashes. It may stand for several segments of a request."""

    literals: tuple[str, ...]  # around the holes, as written
    holes: tuple[Hole, ...]

    @property
    def segment(self) -> Segment:
        return _segment_of_literals(self.literals)

    def shape(self, *, spanning: bool) -> Shape:
        """Its segments. Without `spanning`, a hole that may take several takes one."""
        return _shape_of_part(self, spanning)


@lru_cache(maxsize=16384)
def _segment_of_literals(literals: tuple[str, ...]) -> Segment:
    return parse_segment(ONE.join(literals))


@lru_cache(maxsize=16384)  # a study builds its matchers anew for each run
def _shape_of_part(part: Part, spanning: bool) -> Shape:
    pairs = zip(part.holes, part.literals[1:], strict=True)
    marked = part.literals[0] + "".join(hole.extent + text for hole, text in pairs)
    return tuple(s for piece in marked.split("/") for s in _segments(piece, spanning))


def _segments(marked: str, spanning: bool) -> list[Segment]:
    if spanning and marked == ANY:
        return [ANY_SEGMENTS]
    marked = marked.replace(ANY, SEVERAL)
    if spanning:
        marked = re.sub(f"^{SEVERAL}", f"/{ONE}", marked)
        marked = re.sub(f"{SEVERAL}$", f"{ONE}/", marked).replace(SEVERAL, f"{ONE}//{ONE}")
    pieces = marked.replace(SEVERAL, ONE).split("/")
    return [parse_segment(p) if p or len(pieces) == 1 else ANY_SEGMENTS for p in pieces]


@dataclass(frozen=True)
class Route:
    """The path of a key of `paths`, read together with the declarations of its parameters."""

    parts: tuple[Part, ...]

    @classmethod
    def parse(cls, key: str, declared: Mapping[str, Hole] | None = None) -> Self:
        """Read a key. What its braces say of a parameter comes before what is `declared`."""
        pieces = _HOLE.split(split_key(key)[0])
        holes = iter([_read_hole(text, declared or {}) for text in pieces[1::2]])
        texts = ONE.join(pieces[::2]).removeprefix("/").split("/")
        literals = (tuple(text.split(ONE)) for text in texts)
        return cls(tuple(Part(each, tuple(next(holes) for _ in each[1:])) for each in literals))

    @property
    def holes(self) -> list[Hole]:
        return [hole for part in self.parts for hole in part.holes]

    @property
    def spans(self) -> bool:
        """Whether the number of its segments is open."""
        return any(SEVERAL in hole.extent or ANY in hole.extent for hole in self.holes)

    def shape(self, *, spanning: bool = False) -> Shape:
        """The segments of a request for it. Only with `spanning` is their number open."""
        return tuple(s for part in self.parts for s in part.shape(spanning=spanning))

    def locate(self, sent: Sequence[bytes]) -> list[tuple[Part, int, int]]:
        """Each part that is not empty, with where it starts and ends among a request's segments.

        `sent` has no empty segments, and may begin with a base path.
        """
        parts = [part for part in self.parts if part.segment != EMPTY]
        folded = [fold_case(text) for text in sent]
        for spanning in (True, False) if self.spans else (False,):
            shapes = [part.shape(spanning=spanning) for part in parts]
            shape = [tuple(map(fold_case, segment)) for each in shapes for segment in each]
            if (starts := _align(shape, folded)) is not None:
                return list(_group_by_part(parts, shapes, starts))
        first = max(0, len(sent) - len(parts))
        return [(part, at, at + 1) for at, part in enumerate(parts, first) if at < len(sent)]


def _read_hole(text: str, declared: Mapping[str, Hole]) -> Hole:
    if not text.startswith("{"):
        return Hole(UNNAMED, ONE if text == "*" else ANY)
    hole = Hole(bare_name(text) or UNNAMED, extent_in_braces(text), text.startswith("{;"))
    return declared.get(hole.name, hole) if hole.extent == ONE and not hole.is_matrix else hole


def _group_by_part(
    parts: list[Part], shapes: list[Shape], starts: list[int]
) -> Iterator[tuple[Part, int, int]]:
    at = 0
    for part, shape in zip(parts, shapes, strict=True):
        yield part, starts[at], starts[at + len(shape)]
        at += len(shape)


def _align(shape: Sequence[Segment], sent: Sequence[bytes]) -> list[int] | None:
    """Where each segment of a shape starts in `sent`, and then where the last one ends.

    The last stretch of fixed segments lies at the end, and each other one as early as it fits.
    """
    stretches: list[list[Segment]] = [[]]
    for segment in shape:
        if segment == ANY_SEGMENTS:
            stretches.append([])
        else:
            stretches[-1].append(segment)
    starts, position = list[int](), 0
    for stretch in stretches:
        last = len(sent) - len(stretch)
        places = range(max(position, last) if stretch is stretches[-1] else position, last + 1)
        fitting = (at for at in places if all(map(fits, stretch, sent[at : at + len(stretch)])))
        if (start := next(fitting, None)) is None:
            return None
        position = start + len(stretch)
        starts += range(start, position + 1)
    return starts
