"""Tells a project's own modules from its libraries, among the jars inside a fat jar or a war."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_POM = re.compile(r"META-INF/maven/([^/]+)/[^/]+/pom\.properties$")
_VERSION = re.compile(r"^(?:version=|Implementation-Version: *)(\S+)", re.MULTILINE)
_VERSION_IN_NAME = re.compile(r"-(\d.*?)(?:-plain)?\.jar$")
_APPLICATION_LAYER = re.compile(r'^- "application":\r?\n((?: +- .*\n?)*)', re.MULTILINE)
_DOMAIN = re.compile(r"[a-z]{2}|com|org|net|edu|gov|dev|app|info")


class Project(NamedTuple):
    """What a fat jar or a war says of the project that it was built from."""

    groups: frozenset[str]  # in Maven
    version: str | None
    package: str  # the one that its sister modules would be in too, or ""
    modules: str  # where Spring Boot lists them

    @classmethod
    def of(
        cls, names: Sequence[str], classes: Sequence[str], read: Callable[[str], bytes]
    ) -> Project:
        """`names` are all its entries, and `classes` the paths of its own classes."""

        def text_of(pattern: str) -> str:
            chosen = (name for name in names if re.search(pattern, name))
            return "\n".join(read(name).decode(errors="replace") for name in chosen)

        version = _VERSION.search(text_of(_POM.pattern) + "\n" + text_of(r"^META-INF/MANIFEST.MF$"))
        layer = _APPLICATION_LAYER.search(text_of(r"^\w+-INF/layers\.idx$"))
        return cls(
            _groups(names),
            version[1] if version else None,
            _shared_package(classes),
            layer[1] if layer else "",
        )

    def is_related(self, entries: Sequence[str]) -> bool:
        """Whether a jar with these entries has the project's Maven group, or mostly its package."""
        groups = _groups(entries)
        if any(f"{group}.".startswith(f"{own}.") for group in groups for own in self.groups):
            return True
        classes = [name for name in entries if name.endswith(".class")]
        inside = sum(name.startswith(f"{self.package}/") for name in classes)
        return bool(self.package) and inside > len(classes) / 2

    def owns(self, name: str, entries: Sequence[str]) -> bool:
        """Whether the jar at `name` was built with the project, and not released on its own."""
        if f'"{name}"' in self.modules:
            return True
        version = _VERSION_IN_NAME.search(name.rpartition("/")[2])
        is_apart = version and self.version and not name.endswith("SNAPSHOT.jar")
        if is_apart and not re.search(rf"-{re.escape(self.version or '')}(-\w+)?\.jar$", name):
            return False
        return self.is_related(entries)


def _groups(names: Sequence[str]) -> frozenset[str]:
    return frozenset(found[1] for name in names if (found := _POM.search(name)))


def _shared_package(classes: Sequence[str]) -> str:
    """The package above the one that holds the classes, unless that says too little, as `com`."""
    folders = [name.split("/")[:-1] for name in classes if "/" in name and "META-INF" not in name]
    top = list(os.path.commonprefix(folders))  # noqa: RUF071
    least = 2 if top and _DOMAIN.fullmatch(top[0]) else 1
    return "/".join(top[: max(least, len(top) - 1)]) if len(top) >= least else ""
