"""Tells the application's own frames from those of libraries and generated code."""

import re
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from functools import cache

from restmeter.faults.libraries import (
    installed_package,
    is_generated,
    is_library,
    is_uncommon_package,
    posix_path,
)
from restmeter.faults.traces import Frame, Trace

_SUFFIXES = {
    "python": r"py",
    "node": r"[cm]?[jt]sx?",
    "go": r"go",
    ".net": r"cs|fs|vb",
    "java": r"java|kt|scala|groovy|class",
}


class Application:
    """The code of one API, as far as it is known. One serves the labelling of a run.

    `measured` lists the source files of its coverage reports, and decides for their languages.
    `named` is the setting `application_code`. Without either, all but known libraries is its own.
    """

    def __init__(self, measured: Collection[str] = (), named: Collection[str] = ()) -> None:
        self._named = tuple(map(posix_path, named))
        self._measured = {
            language: _without_libraries(language, files)
            for language, suffixes in _SUFFIXES.items()
            if (files := [f for f in measured if re.search(rf"\.(?:{suffixes})$", f)])
        }
        self._is_own: Callable[[Frame], bool] = cache(self._decide)

    def innermost_frame(self, trace: Trace) -> Frame | None:
        """The first frame of its own, from the root exception outwards."""
        if frame := next(filter(self._is_own, trace.frames_from_root()), None):
            return frame
        if self._measured or self._named:
            return None
        return _frame_of_installed_api(trace)

    def _decide(self, frame: Frame) -> bool:
        if is_generated(frame):
            return False
        if measured := self._measured.get(frame.language):
            return any(_is_same_file(frame, name, measured) for name in _source_names(frame))
        if self._named:
            return any(_is_named(frame, pattern) for pattern in self._named)
        return not is_library(frame)


def _frame_of_installed_api(trace: Trace) -> Frame | None:
    """The innermost frame of the uncommon package that a common one called last.

    The packages that this in turn called are its libraries.
    """
    called: list[tuple[str, Frame]] = []
    for frame in trace.frames_from_root():
        if package := installed_package(frame):
            if is_uncommon_package(frame):
                called.append((package, frame))
            elif called:
                break
    return next((frame for package, frame in called if package == called[-1][0]), None)


def _without_libraries(language: str, files: list[str]) -> dict[str, list[str]]:
    """The files, without suffixes and by their last names.

    A fat jar is measured with its libraries. They go, unless the API itself looks like one.
    """
    stems = [posix_path(file).rpartition(".")[0] for file in files]
    own = [
        stem
        for stem, file in zip(stems, files, strict=True)
        if not is_library(Frame(language, stem.replace("/", ".") * (language == "java"), file, 0))
    ]
    by_name: dict[str, list[str]] = {}
    for stem in own or stems:
        by_name.setdefault(stem.rpartition("/")[2], []).append("/" + stem.removeprefix("./"))
    return by_name


def _source_names(frame: Frame) -> list[str]:
    """What a coverage report may call the frame's source, without the suffix."""
    stem = posix_path(frame.file).rpartition(".")[0]
    if frame.language != "java":
        return [f"/{stem}"]
    folder, _, owner = frame.function.rpartition(".")[0].replace(".", "/").rpartition("/")
    return [f"/{folder}/{name}".replace("//", "/") for name in (stem, owner.partition("$")[0])]


def _is_same_file(frame: Frame, name: str, measured: dict[str, list[str]]) -> bool:
    """Reports and traces start their paths in different places, so only the ends are compared."""
    for path in measured.get(name.rpartition("/")[2], ()):
        if path.endswith(name) or path == f"/{name}":
            return True
        if frame.language != "java":
            # A measured `utils.py` is not a library's, nor is a measured `/ci/app/utils.py`.
            is_inside = name.endswith(path) and path.count("/") > 1
            is_uncommon = is_inside and is_uncommon_package(frame)
            if is_uncommon or not is_library(frame):
                return True
    return False


def _is_named(frame: Frame, pattern: str) -> bool:
    """Whether the frame lies in this package, namespace, folder or file, or fits this glob."""
    file, part = f"/{posix_path(frame.file)}/", pattern.removeprefix("./").strip("/")
    if any(character in pattern for character in "*?["):
        return fnmatchcase(frame.function, pattern) or fnmatchcase(file, f"*/{part}/")
    if frame.language in ("java", ".net", "go") and re.match(
        rf"{re.escape(part.rstrip('.'))}[./$]", frame.function
    ):
        return True
    for folder in (part, part.replace(".", "/")):
        # A project's folder also holds what is installed in it.
        if (at := file.rfind(f"/{folder}/")) >= 0:
            return not is_library(frame._replace(function="", file=file[at + len(folder) + 1 : -1]))
    return False
