"""Judges whether a path in two modules' reports stands for one file, and how surely.

Two packages of a monorepo may each have a `src/index.ts`, while an aggregate report lists one of
them as `packages/a/src/index.ts`. Paths alone do not tell, so a file's lines are compared too.
"""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from restmeter.ingest.coverage.layout import is_output, label_of, project_of
from restmeter.ingest.coverage.modules import JACOCO, Module
from restmeter.ingest.coverage.reports import is_absolute

# The lines of such a file depend on the program that it is compiled into.
COMPILED = re.compile(r"\.(?:[ch](?:pp|xx|\+\+)?|cc|hh|inl|rs)$")

_BEYOND_CHANCE = 20  # lines
_NEARLY_ALL = 0.75  # of a report's files

Place = tuple[str, str, str]  # package, class and file


class Verdict(NamedTuple):
    """Whether two files are one. Unless it is sure, the user is told."""

    is_one: bool
    is_sure: bool = True


class Listing:
    """The files in a module's last report, and what is known of where their paths start."""

    def __init__(self, module: Module) -> None:
        self.module, self.is_jacoco = module, module.kind in JACOCO
        self.root = root if is_absolute(root := module.dumps[-1].root) else ""
        self.project, self.label = project_of(module.folders), label_of(module.name)
        self.prefix = self.project or self.label
        self.is_in_package = bool(self.project) and is_output(module.folders[-1])
        self.places: dict[str, Place] = {}
        self.lines: dict[str, set[int]] = defaultdict(set)
        self.methods: dict[str, set[str]] = defaultdict(set)  # only JaCoCo's
        for piece in module.latest[0]:
            for kind, package, name, path, line, label in piece.units:
                if path and kind == "LINE":
                    self.lines[path].add(line)
                elif path and kind == "METHOD" and self.is_jacoco:
                    self.methods[path].add(label)
                else:
                    continue
                self.places.setdefault(path, (package, name, path))
        own_folder = f"/{posixpath.basename(self.prefix)}/"
        self.names_itself = any(own_folder in self.whole_path(path) for path in self.places)
        if all(own_folder in f"/{path}" for path in self.places):
            self.project = ""  # its paths start above the project, and so tell it themselves

    def whole_path(self, path: str) -> str:
        return path if is_absolute(path) else posixpath.join(self.root, path)


class Overlap:
    """The paths that two listings share. It lasts while their files are placed."""

    def __init__(self, one: Listing, other: Listing) -> None:
        self._one, self._other = one, other
        self._shared = one.places.keys() & other.places.keys()
        self._alike = {path for path in self._shared if one.lines[path] == other.lines[path]}
        self._formats_differ = one.module.kind != other.module.kind
        self._roots_differ = _differ(one.root, other.root)
        self._lie_apart = self._roots_differ or _differ(one.project, other.project)
        self._of_equal_paths = self._judge_equal_paths()

    def judge(self, path: str, other_path: str) -> Verdict:
        """Whether a file of the first listing is one of the second."""
        one, other = self._one, self._other
        shorter, longer = sorted((path, other_path), key=len)
        if not f"/{longer}".endswith(f"/{shorter.lstrip('/')}"):
            return Verdict(is_one=False)
        is_alike = one.lines[path] == other.lines[other_path]
        if one.is_jacoco and other.is_jacoco:
            return Verdict(is_alike and one.methods[path] == other.methods[other_path])
        is_alike = is_alike or self._formats_differ  # formats may list different lines
        whole = one.whole_path(path)
        if is_absolute(whole) and whole == other.whole_path(other_path):
            if COMPILED.search(path) or (one.names_itself and other.names_itself):
                return Verdict(is_one=True)
            if path != other_path:
                return Verdict(is_alike)
            if self._alike == self._shared and not self._of_equal_paths.is_one:
                return Verdict(is_one=True, is_sure=False)  # two containers may each have an /app
        if path == other_path:
            return self._of_equal_paths
        return Verdict(is_alike and (not self._lie_apart or self.names_project(path, other_path)))

    def names_project(self, path: str, other_path: str) -> bool:
        """Whether the longer path leads through the project that the shorter one starts in."""
        inner = self._one if len(path) <= len(other_path) else self._other
        shorter, longer = sorted((path, other_path), key=len)
        folders = map(posixpath.basename, (inner.project, inner.root, inner.module.name))
        return any(f"/{longer}".endswith(f"/{folder}/{shorter}") for folder in folders)

    def _judge_equal_paths(self) -> Verdict:
        one, other, shared, alike = self._one, self._other, self._shared, self._alike
        fewest = min(len(one.places), len(other.places))
        is_telling = sum(len(one.lines[path]) for path in alike) >= _BEYOND_CHANCE
        is_mostly_alike = len(alike) > fewest / 2
        if is_telling and alike == shared and len(shared) > _NEARLY_ALL * fewest:
            return Verdict(is_one=True)
        if not self._lie_apart:
            is_one_project = one.prefix == other.prefix and one.label == other.label
            if len(shared) == fewest or (is_one_project and (alike or self._formats_differ)):
                return Verdict(is_one=True)
            if is_mostly_alike:
                return Verdict(is_one=True, is_sure=False)
        if alike != shared:
            return Verdict(is_one=False, is_sure=not (is_telling and is_mostly_alike))
        if self._roots_differ or (self._lie_apart and one.is_in_package and other.is_in_package):
            return Verdict(is_one=False, is_sure=not is_telling)
        return Verdict(is_telling, is_sure=False)


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other
