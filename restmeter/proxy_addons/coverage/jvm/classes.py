"""The class files that `--classes` stands for."""

from __future__ import annotations

import io
import logging
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...folder import RecordingError
from ..code_filter import CodeFilter, matches
from .own_jars import Project

_APPLICATION_FOLDERS = ("BOOT-INF/classes/", "WEB-INF/classes/")
_LIBRARY_FOLDERS = ("BOOT-INF/lib/", "WEB-INF/lib/")
_ARCHIVES = (".jar", ".war")
_log = logging.getLogger("restmeter")


class _Part(NamedTuple):
    """A jar or a folder, and its class files by their paths."""

    place: str
    files: dict[str, bytes]


class Classes:
    """The API's class files, read once. Raises RecordingError if they cannot be.

    A glob that ends in `.jar` chooses among the jars inside a fat jar. `filter` has the others.
    """

    def __init__(self, paths: Sequence[Path], code_filter: CodeFilter) -> None:
        globs = code_filter.include, code_filter.exclude
        self.filter = CodeFilter(*([g for g in each if not g.endswith(".jar")] for each in globs))
        self._jars = CodeFilter(*([g for g in each if g.endswith(".jar")] for each in globs))
        self._parts: list[_Part] = []
        self._inner_jars: list[str] = []
        self._libraries: list[str] = []
        self._related: list[str] = []  # those of the libraries that look like the project's own
        for path in paths:
            before = len(self._parts)
            try:
                self._read(path)
            except OSError as error:
                raise _unreadable(f"{error.filename or path}: {error.strerror}") from error
            if len(self._parts) == before:
                raise _unreadable(f"{path} holds no class files")

    @property
    def names(self) -> set[str]:
        """Their names, such as `com/shop/Cart`."""
        return {name[: -len(".class")] for part in self._parts for name in part.files}

    def announce(self) -> None:
        """Say which jars and folders count, and which do not."""
        counts = (f"{len(part.files):,} in {part.place}" for part in self._parts)
        _log.info("Code coverage counts these classes: %s.", ", ".join(counts))
        if self._libraries:
            _log.info(
                "Left out as libraries: %d of the inner jars%s. To count one: --code-include %s",
                len(self._libraries),
                f", among them the related {', '.join(self._related)}" if self._related else "",
                (self._related or self._libraries)[0],
            )
        for glob in (*self._jars.include, *self._jars.exclude):
            if not any(matches([glob], name) for name in self._inner_jars):
                _log.warning("%s matches none of the jars inside --classes.", glob)

    def pack(self, archive: Path) -> None:
        """Write them all into a zip file, each under its number and its place."""
        files = (
            (f"{part.place}!{name}", data)
            for part in self._parts
            for name, data in part.files.items()
        )
        with zipfile.ZipFile(archive, "w") as packed:
            for number, (place, data) in enumerate(files):
                packed.writestr(f"{number} {place.encode(errors='replace').decode()}", data)

    def _read(self, path: Path) -> None:
        if path.is_dir():
            names = sorted(
                Path(folder, name).relative_to(path).as_posix()
                for folder, _, files in os.walk(path, followlinks=True)
                for name in files
            )
            before = len(self._parts)
            self._read_entries(str(path), names, lambda name: (path / name).read_bytes())
            for name in names if len(self._parts) == before else ():
                if name.endswith(_ARCHIVES):
                    self._read(path / name)
        elif path.suffix == ".class":
            self._parts.append(_Part(str(path), {path.name: path.read_bytes()}))
        else:
            try:
                with zipfile.ZipFile(path) as archive:
                    self._read_entries(str(path), archive.namelist(), archive.read)
            except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
                raise _unreadable(f"{path} is not a readable jar or war: {error}") from error

    def _read_entries(self, place: str, names: list[str], read: Callable[[str], bytes]) -> None:
        """Take the classes of a jar or a folder. Of a fat jar, the launcher is left out."""
        folders = (*_APPLICATION_FOLDERS, *_LIBRARY_FOLDERS)
        inner = next((f for f in folders if any(name.startswith(f) for name in names)), "")
        root = inner.replace("/lib/", "/classes/")
        classes = [name for name in names if name.startswith(root) and name.endswith(".class")]
        classes.sort(key=lambda name: "META-INF/versions/" in name)  # the base build goes first
        files = {name[len(root) :]: read(name) for name in classes}
        if files:
            self._parts.append(_Part(place, files))
        if jars := [n for n in names if n.startswith(_LIBRARY_FOLDERS) and n.endswith(".jar")]:
            project = Project.of(names, list(files), read)
            for name in jars:
                self._read_inner_jar(name, read(name), project)

    def _read_inner_jar(self, name: str, data: bytes, project: Project) -> None:
        self._inner_jars.append(name)
        short = name.rpartition("/")[2]
        try:
            jar = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:  # then the JVM runs nothing of it either
            return
        entries = jar.namelist()
        is_wanted = matches(self._jars.include, name) or project.owns(name, entries)
        if is_wanted and not matches(self._jars.exclude, name):
            self._read_entries(short, entries, jar.read)
        else:
            self._libraries.append(short)
            self._related += [short] * project.is_related(entries)


def _unreadable(cause: str) -> RecordingError:
    return RecordingError(f"cannot read the classes: {cause}. Check --classes.")
