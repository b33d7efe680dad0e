"""Finds the source files that several modules' reports have in common.

Two packages of a monorepo may each have a `src/index.ts`, while an aggregate report lists one of
them as `packages/a/src/index.ts`. Paths alone do not tell, so a file's lines are compared too.
"""

import posixpath
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from restmeter.ingest.coverage.modules import JACOCO, Module
from restmeter.ingest.coverage.reports import is_absolute
from restmeter.ingest.facts import Note

# A folder of such a name says how a report was made, and not of which project.
_OUTPUT_FOLDER = re.compile(
    r"(?:coverage|cov|lcov|cobertura|target|build|site|out|reports?|testresults|unit|e2e|it"
    r"|integration|functional|tests?|shard|run|dump|node|worker|replica)(?:[-_.]?(?:tests?|\d*))"
    r"|[\d._-]*Z?|[\da-f-]{36}",
    re.IGNORECASE,
)
# The lines of such a file depend on the program that it is compiled into.
_COMPILED = re.compile(r"\.(?:[ch](?:pp|xx|\+\+)?|cc|hh|inl|rs)$")
_BEYOND_CHANCE = 20  # lines

Place = tuple[str, str, str]  # package, class and file


class _File(NamedTuple):
    owner: "_Listing"
    path: str
    place: Place  # as it is stored


class _Listing:
    """The files in a module's last report, and what is known of where their paths start."""

    def __init__(self, module: Module) -> None:
        self.module, self.is_jacoco = module, module.kind in JACOCO
        self.root = root if is_absolute(root := module.dumps[-1].root) else ""
        folders = module.name.split("/")[:-1]
        self.project = "/".join(each for each in folders if not _OUTPUT_FOLDER.fullmatch(each))
        self.places: dict[str, Place] = {}
        self.shapes: dict[str, set[int | str]] = defaultdict(set)  # lines, and JaCoCo's methods
        for piece in module.latest[0]:
            for kind, package, name, path, line, label in piece.units:
                if path and (kind == "LINE" or (kind == "METHOD" and self.is_jacoco)):
                    self.places.setdefault(path, (package, name, path))
                    self.shapes[path].add(label or line)
        if all(f"/{posixpath.basename(self.project)}/" in f"/{path}" for path in self.places):
            self.project = ""  # its paths start above the project, and so tell it themselves

    def whole_path(self, path: str) -> str:
        return path if is_absolute(path) else posixpath.join(self.root, path)


def place_files(modules: list[Module], notes: list[Note]) -> list[dict[str, Place | None]]:
    """For each module, where each of its files is stored. Files that are one get one place.

    None is for a file that an earlier module has in another format, which names its branches and
    methods differently.
    """
    known: dict[str, list[_File]] = defaultdict(list)  # by the last part of the path
    taken: set[str] = set()
    share_root = cache(_share_root)
    results: list[dict[str, Place | None]] = []
    doubts: list[Note] = []
    for listing in map(_Listing, modules):
        places: dict[str, Place | None] = {}
        matched: set[Place] = set()
        for path, place in listing.places.items():
            namesakes = known[posixpath.basename(path)]
            twins = [
                file
                for file in namesakes
                if file.owner is not listing
                and file.place not in matched
                and _is_same(listing, path, file, share_root(listing, file.owner))
            ]
            if twins:
                twin = max(twins, key=lambda file: _names_project(listing, path, file))
                matched.add(twin.place)
                is_same_kind = twin.owner.module.kind == listing.module.kind
                places[path] = twin.place if is_same_kind else None
                if is_same_kind and listing.shapes[path] != twin.owner.shapes[twin.path]:
                    doubts += [] if _COMPILED.search(path) else [_doubt_note(listing, twin)]
                continue
            stored = path
            for prefix in (listing.project, listing.module.name, str(len(results) + 1)):
                stored = f"{prefix}/{path.lstrip('/')}" if stored in taken and prefix else stored
            taken.add(stored)
            places[path] = place = (*place[:2], stored)
            namesakes.append(_File(listing, path, place))
        results.append(places)
    notes += doubts[:1]
    return results


def _is_same(listing: _Listing, path: str, other: _File, share_root: bool) -> bool:
    owner = other.owner
    shorter, longer = sorted((path, other.path), key=len)
    if not f"/{longer}".endswith(f"/{shorter.lstrip('/')}"):
        return False
    is_alike = listing.shapes[path] == owner.shapes[other.path]
    if listing.is_jacoco and owner.is_jacoco:
        return is_alike
    is_alike = is_alike or listing.module.kind != owner.module.kind  # formats list different lines
    whole = listing.whole_path(path)
    if is_absolute(whole) and whole == owner.whole_path(other.path):  # unless in two containers
        return is_alike or share_root or bool(_COMPILED.search(path))
    if path == other.path:
        return share_root
    return is_alike and (not _lie_apart(listing, owner) or _names_project(listing, path, other))


def _lie_apart(one: _Listing, other: _Listing) -> bool:
    pairs = ((one.project, other.project), (one.root, other.root))
    return any(a and b and a != b for a, b in pairs)


def _share_root(one: _Listing, other: _Listing) -> bool:
    """Whether a path stands for the same file in both reports."""
    shared = one.places.keys() & other.places.keys()
    fewest = min(len(one.places), len(other.places))
    alike = [path for path in shared if one.shapes[path] == other.shapes[path]]
    if _lie_apart(one, other):
        lines = sum(len(one.shapes[path]) for path in alike)
        return len(alike) == len(shared) > fewest / 2 and lines >= _BEYOND_CHANCE
    return bool(alike) or len(shared) == fewest or one.module.kind != other.module.kind


def _names_project(listing: _Listing, path: str, other: _File) -> bool:
    """Whether the longer of two paths leads through the project that the shorter one starts in."""
    (inner, shorter), (_, longer) = sorted(
        [(listing, path), (other.owner, other.path)], key=lambda side: len(side[1])
    )
    folders = (inner.project, inner.root, inner.module.name)
    return any(f"/{longer}".endswith(f"/{posixpath.basename(each)}/{shorter}") for each in folders)


def _doubt_note(listing: _Listing, other: _File) -> Note:
    message = (
        f"{other.owner.module.dumps[-1].path} and {listing.module.dumps[-1].path} list different "
        f"lines for {other.path}, which counts as one file. If these are two files, put each "
        "report into a folder that is named after its module."
    )
    return Note("inconsistent-coverage", message)
