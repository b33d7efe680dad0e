"""The runtimes that `--code` can measure, and which of them an API has."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..folder import RecordingError
from .go.runtime import Go, is_go_program
from .jvm.runtime import Jvm
from .node.runtime import Node
from .python.runtime import Python
from .runtime import Coverage, Runtime
from .sources import Sources

RUNTIMES: list[type[Runtime]] = [Python, Node, Go]


def choose_runtime(
    coverage: Coverage, command: Sequence[str], environment: Mapping[str, str]
) -> Runtime:
    """The runtime that the command names, among those that have sources, or else the commonest."""
    if not coverage.code:
        return Jvm(coverage)
    program = Path(shutil.which(command[0], path=environment.get("PATH")) or command[0])
    if any(map(is_go_program, coverage.code)):
        return Go(coverage)
    sources = Sources(coverage.code, coverage.code_filter)
    files = {each: list(sources.files(each.suffixes).values()) for each in RUNTIMES}
    sizes = {each: sum(map(sources.filter.counts, names)) for each, names in files.items()}
    present = [each for each in RUNTIMES if sizes[each]] or [e for e in RUNTIMES if files[e]]
    if not present:
        raise RecordingError(
            f"--code is {sources}, which holds no Python, JavaScript, TypeScript or Go files. "
            "Give the folder of the API's sources. For a JVM, use --classes."
        )
    named = [each for each in present if is_named_in(each, [*command, *_script_words(program)])]
    if not named and Go in present and is_go_program(program):
        named = [Go]
    return max(named or present, key=sizes.__getitem__)(coverage)


def is_named_in(runtime: type[Runtime], command: Sequence[str]) -> bool:
    words = (word for text in command for word in re.split(r"[\s;&|\"']+", text))
    return any(re.fullmatch(runtime.programs, word.rpartition("/")[2]) for word in words)


def _script_words(program: Path) -> list[str]:
    """Of a script, its interpreter and its last line, which in a shell's starts the server."""
    with suppress(OSError), program.open("rb") as file:
        if file.read(2) == b"#!":
            lines = file.read(1 << 16).decode(errors="replace").strip().split("\n")
            return [lines[0], lines[-1]]
    return []
