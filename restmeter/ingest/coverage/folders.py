"""Finds the files that may be coverage reports, also in the modules of a Maven or npm project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.ingest.coverage import dump_log
from restmeter.ingest.facts import Note
from restmeter.proxy_addons.coverage import request_log

SUFFIX = re.compile(
    r"(?:\.(?:csv|xml|lcov|info|dat|coverprofile)|(?:(?<=cover)|(?<=coverage))\.out)"
    r"(?:\.(?:gz|xz|zst))?$",
    re.IGNORECASE,
)

_MAX_DEPTH = 8
_NEVER_REPORTS = (".exec", ".html", ".tmp", ".part", dump_log.NAME, request_log.NAME)
# A report in one of these is another project's, or an input of a test.
_FOREIGN = re.compile(
    r"/(?:node_modules|site-packages|test-classes)$|/(?:src/[^/]+|build)/resources$"
    r"|/(?:tests?|__tests__|spec)/(?:.+/)?(?:resources|fixtures|testdata)$"
)


def candidate_files(path: Path, notes: list[Note]) -> dict[str, Path]:
    """The files that may be reports, by their path from `path` on.

    Dumps that were never rendered get a note.
    """
    if path.is_file():
        return {path.name: path}
    try:
        names = names_below(str(path), notes)
    except OSError as error:
        raise RestmeterError(
            f"cannot read coverage from {path}: {error.strerror}. Check the path and its rights."
        ) from None
    rendered = {SUFFIX.sub("", name) for name in names}
    raw = [name for name in names if name.endswith(".exec") and name[:-5] not in rendered]
    # Maven and Gradle render a module's dump into another folder, under the same name or their own.
    if any("/" in name and "jacoco" in name.lower() and SUFFIX.search(name) for name in names):
        raw = [name for name in raw if "/" not in name]
    if raw:
        message = (
            f"{path} has .exec dumps without a report ({len(raw)}, from {raw[0]} on), which are "
            "left out. To count them: restmeter render SOURCE --classes PATH"
        )
        notes.append(Note("unrendered-coverage", message))
    if any(name.startswith("covmeta.") for name in names):
        message = (
            f"{path} has Go's binary counters, which are left out. To count them, make a profile "
            f"in another folder: go tool covdata textfmt -i={path} -o=cover.out"
        )
        notes.append(Note("unrendered-coverage", message))
    return {name: path / name for name in names if not name.endswith(_NEVER_REPORTS)}


def names_below(folder: str, notes: list[Note]) -> list[str]:
    """The paths, from `folder` on, of all files that bear on its coverage. Raises OSError."""
    return sorted(_walk(folder, "", notes))


def _walk(folder: str, prefix: str, notes: list[Note]) -> Iterator[str]:
    """At the top any file may be a report. Further down lie sources, so the suffix decides."""
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if entry.name[0] != "."]
    for entry in entries:
        if entry.is_file():
            if not prefix or SUFFIX.search(entry.name) or entry.name.endswith(".exec"):
                yield prefix + entry.name
        elif entry.is_dir() and prefix.count("/") < _MAX_DEPTH:
            if _FOREIGN.search(f"/{prefix}{entry.name}"):
                continue
            if entry.is_symlink() and _leads_back(entry.path, prefix):
                continue
            try:
                yield from _walk(entry.path, f"{prefix}{entry.name}/", notes)
            except OSError as error:
                message = f"{entry.path} cannot be searched for reports ({error.strerror})."
                notes.append(Note("damaged-coverage", message))


def _leads_back(link: str, prefix: str) -> bool:
    """Whether a link leads to a folder that is searched anyway, or to one above that."""
    top, target = Path(link).parents[prefix.count("/")].resolve(), Path(link).resolve()
    return target.is_relative_to(top) or top.is_relative_to(target)
