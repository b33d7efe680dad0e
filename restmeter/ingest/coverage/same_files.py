"""Gives each source file of several modules' reports one place, whichever of them list it."""

import posixpath
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from restmeter.ingest.coverage.doubts import different_lines_note, same_path_note
from restmeter.ingest.coverage.listings import COMPILED, Listing, Overlap, Place
from restmeter.ingest.coverage.modules import Module
from restmeter.ingest.facts import Note


class Placement(NamedTuple):
    """Where a module's file is stored."""

    place: Place
    # An earlier module has it in another format, which names branches and methods differently.
    is_lines_only: bool = False


class _File(NamedTuple):
    owner: Listing  # the first to list it
    path: str


def place_files(modules: list[Module], notes: list[Note]) -> list[dict[str, Placement]]:
    """For each module, where each of its files is stored. Files that are one get one place."""
    matches = _match_files([Listing(module) for module in modules], notes)
    places = _distinct_places(list(dict.fromkeys(f for each in matches for f in each.values())))
    return [
        {
            path: Placement(places[file], file.owner.module.kind != module.kind)
            for path, file in files.items()
        }
        for module, files in zip(modules, matches, strict=True)
    ]


def _match_files(listings: list[Listing], notes: list[Note]) -> list[dict[str, _File]]:
    """For each listing, the file that each of its paths stands for."""
    known: dict[str, list[_File]] = defaultdict(list)  # by the last part of the path
    overlap = cache(Overlap)
    results = []
    doubts: dict[Listing, Note] = {}
    for listing in listings:
        files: dict[str, _File] = {}
        matched: set[_File] = set()
        for path in listing.places:
            namesakes = known[posixpath.basename(path)]
            verdicts = {
                file: overlap(listing, file.owner).judge(path, file.path)
                for file in namesakes
                if file.owner is not listing and file not in matched
            }
            twin = max(
                (file for file, verdict in verdicts.items() if verdict.is_one),
                key=lambda f: (overlap(listing, f.owner).names_project(path, f.path), verdicts[f]),
                default=None,
            )
            for file in [twin] if twin else verdicts:
                pair = file.owner.module, listing.module
                if not verdicts[file].is_sure:
                    doubts.setdefault(listing, same_path_note(*pair, path, is_one=bool(twin)))
                elif twin and _lines_differ(listing, path, twin):
                    doubts.setdefault(listing, different_lines_note(*pair, twin.path))
            files[path] = twin or _File(listing, path)
            matched.add(files[path])
            namesakes += [] if twin else [files[path]]
        results.append(files)
    notes += doubts.values()
    return results


def _lines_differ(listing: Listing, path: str, twin: _File) -> bool:
    return listing.lines[path] != twin.owner.lines[twin.path] and not COMPILED.search(path)


def _distinct_places(files: list[_File]) -> dict[_File, Place]:
    """Different files of one path each get their module's name before it."""
    uses = Counter(file.path for file in files)
    taken = {path for path, count in uses.items() if count == 1}
    places: dict[_File, Place] = {}
    for file in files:
        owner, stored = file
        if uses[file.path] > 1:
            prefixes = (owner.prefix, owner.module.name, f"{owner.module.name}/{len(places)}")
            paths = [f"{each}/{stored.lstrip('/')}" if each else stored for each in prefixes]
            taken.add(stored := next((path for path in paths if path not in taken), paths[-1]))
        places[file] = (*owner.places[file.path][:2], stored)
    return places
