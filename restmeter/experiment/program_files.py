"""Finds the files that a program's run depends on."""

import ast
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from restmeter.experiment.definition import Api, Program, Tool
from restmeter.experiment.ready_made.recipes import RECIPES
from restmeter.openapi.bundling import referenced_files

_BETWEEN_PATHS = re.compile(r"[\s=:;,@'\"<>|&()]+")


def files_of(program: Program, command: Sequence[str], api: Api, tool: Tool) -> list[Path]:
    """What a plain command names in a run of this pair, its modules, and what its table names."""
    if program.is_container:
        return []

    def for_pair(word: str) -> str:
        return word.replace("${API}", api.name).replace("${TOOL}", tool.name)

    command = list(map(for_pair, command))
    words = [*command, *map(for_pair, program.env.values())]
    pieces = [*words, *(piece for word in words for piece in _BETWEEN_PATHS.split(word))]
    if isinstance(program, Tool) and program.use:
        pieces += filter(None, [RECIPES[program.use].settings_file])
    found = [program.folder / p for p in pieces if os.path.isfile(program.folder / p)]  # noqa: PTH113
    for option, value in pairwise(command):
        if option == "-m":
            found += _module_files(program.folder, value)
        elif option in ("-cp", "-classpath", "--class-path"):
            places = (program.folder / entry.removesuffix("*") for entry in value.split(os.pathsep))
            found += filter(Path.is_dir, places)
    if isinstance(program, Api):
        found += [*program.classes, *program.code, *filter(None, [program.auth])]
    return _with_imports(found)


def executable_of(command: Sequence[str]) -> Path | None:
    """The program that a command finds on the PATH, if it names one in that way."""
    found = shutil.which(command[0]) if command and os.sep not in command[0] else None
    return Path(found) if found else None


def specification_files(api: Api) -> list[Path]:
    """Its specifications, and the files that their `$ref`s lead to."""
    return sorted({*api.spec_files, *(referenced_files(api.spec) if api.spec else ())})


def _with_imports(paths: list[Path]) -> list[Path]:
    """The paths, and the modules that the Python scripts among them import from beside them."""
    found = dict.fromkeys(Path(os.path.normpath(path)) for path in paths)
    waiting = list(found)
    while waiting:
        script = waiting.pop()
        for name in _imported_names(script) if script.suffix == ".py" else ():
            new = [path for path in _module_files(script.parent, name) if path not in found]
            found |= dict.fromkeys(new)
            waiting += new
    return list(found)


def _imported_names(script: Path) -> Iterator[str]:
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(script.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module


def _module_files(folder: Path, module: str) -> list[Path]:
    top = module.partition(".")[0]
    places = [folder / f"{top}.py", folder / top] if top.isidentifier() else []
    return [path for path in places if path.is_file() or any(path.glob("*.py"))]
