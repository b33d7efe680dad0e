"""Chooses the tests that a change to the code concerns, from an earlier replay's lines."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from restmeter import queries
from restmeter.errors import RestmeterError
from restmeter.formats.diffs import ChangedFile
from restmeter.ingest.facts import Details
from restmeter.metrics.changed_lines import listed_files
from restmeter.metrics.measured_names import measured_name
from restmeter.metrics.request_code import require_request_lines
from restmeter.metrics.session import Session
from restmeter.suites.replay.anchors import Anchors, Unclear
from restmeter.suites.replay.plans import Test

# Unless coverage measures them, these are taken to be no part of the running API.
_NOT_PART_OF_API = re.compile(
    r"\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|^(?:\.\./)*(?:docs?|\.github)/|(?:^|/)(?:tests?|__tests__)/"
    r"|(?:^|/)(?:README|LICEN[CS]E|CHANGE(?:LOG|S)|AUTHORS|NOTICE|CODEOWNERS)(?:\.txt)?$"
    r"|(?:^|/)(?:\.gitignore|\.editorconfig|restmeter\.toml)$"
)
# What running the API and its tests leaves behind, where git has not been told to ignore it.
_LEFTOVER = re.compile(
    r"\.(?:log|pid|db|sqlite3?|duckdb|pyc)$|(?:^|/)(?:\.\w[^/]*|target|build|dist|node_modules)/"
)
_JVM_SOURCES = (".java", ".kt", ".scala", ".groovy")


@dataclass
class Selection:
    """Which tests to run. If there are `doubts`, that is all of them."""

    names: set[str] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)
    unreached: list[dict[str, Any]] = field(default_factory=list)  # stretches of the new text
    expected_operations: list[str] = field(default_factory=list)  # that these tests had covered


def select_tests(
    earlier: Session, change: Sequence[ChangedFile], tests: Sequence[Test], own: Collection[Path]
) -> Selection:
    """The tests that ran a changed line, and those that are new or edited.

    `own` are the replay's own files and folders, whose changes are none of the API's.
    """
    database = earlier.database(details=Details.LINES)
    require_request_lines(database, "--earlier")
    known = {row["test"]: row for row in database.records(queries.read("select/earlier_tests"))}
    if known.keys().isdisjoint(test.name for test in tests):
        raise RestmeterError(
            f"{earlier.sources[0]} holds none of these tests. Give --earlier a replay of the same "
            "suite with --per-request."
        )
    as_before = {t.name for t in tests if known.get(t.name, {}).get("digests") == [t.digest]}
    selection = Selection({test.name for test in tests} - as_before)
    measured = listed_files(database)
    edited = _edited_files(change, measured, own, selection.doubts)
    lines: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    names = [name for name, _ in edited]
    for row in database.records(queries.read("select/earlier_lines"), {"files": names}):
        lines[row["file"]][row["line"]] = row
    for name, file in edited:
        _select_for_file(file, lines[name], known, selection)
    covered = (known[name]["covered"] for name in selection.names & as_before)
    selection.expected_operations = sorted(set().union(*covered))
    return selection


def _edited_files(
    change: Sequence[ChangedFile], measured: set[str], own: Collection[Path], doubts: list[str]
) -> list[tuple[str, ChangedFile]]:
    """The measured files that were edited, by their names in reports. Others raise doubts."""
    suffixes = {Path(name).suffix for name in measured}
    places = [path.resolve() for path in own]
    edited = []
    for file in change:
        if name := measured_name(file.old_path, measured):
            if file.old_path == file.new_path:
                edited.append((name, file))
            else:
                doubts.append(f"{file.old_path} was {'moved' if file.new_path else 'deleted'}")
        elif any(Path(file.path).resolve().is_relative_to(place) for place in places) or (
            file.is_untracked and _is_leftover(Path(file.path), suffixes)
        ):
            continue
        elif not _NOT_PART_OF_API.search(file.path):
            is_what = "is not measured (a dependency or a setting?)"
            doubts.append(f"{file.path} {is_what if file.old_path else 'is new'}")
    return edited


def _is_leftover(path: Path, source_suffixes: set[str]) -> bool:
    """Whether an untracked file is a result, such as a run or a baseline, and no new source."""
    is_loose = len(path.parts) == 1 and path.suffix not in source_suffixes
    is_of_run = any((folder / "run.json").exists() for folder in path.parents[:-1])
    return is_loose or is_of_run or bool(_LEFTOVER.search(path.as_posix()))


def _select_for_file(
    file: ChangedFile,
    lines: dict[int, dict[str, Any]],
    known: dict[str, dict[str, Any]],
    selection: Selection,
) -> None:
    anchors = Anchors(file, lines.keys())
    for edit in file.edits:
        first = min(edit.added or edit.removed)
        try:
            found = [lines[number] for number in anchors.of(edit)]
            if any(line["at_start"] for line in found):
                raise Unclear("is code that runs at the start")
            if any(line["in_background"] for line in found):
                raise Unclear("is code that runs between requests")
        except Unclear as reason:
            selection.doubts.append(f"{file.path}:{first} {reason}")
            continue
        names = {name for line in found for name in line["tests"]}
        if found and edit.added and not names:
            stretch = {"file": file.path, "first_line": first, "last_line": max(edit.added)}
            selection.unreached.append(stretch)
        if found and file.path.endswith(_JVM_SOURCES):
            names |= _may_have_thrown(
                {each for line in found for each in line["operations"]}, known
            )
        selection.names |= names


def _may_have_thrown(operations: set[str], known: dict[str, dict[str, Any]]) -> set[str]:
    """JaCoCo misses a line that ends in an exception. These tests may have run it all the same.

    They got an error from one of the `operations` that are known to run the line. If there is
    none, they are all that got a 5XX.
    """
    if not operations:
        return {name for name, test in known.items() if test["got_5xx"]}
    return {
        name for name, test in known.items() if operations.intersection(test["error_endpoints"])
    }
