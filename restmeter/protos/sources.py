"""Tells `.proto` files and descriptor sets from other specifications, and finds their imports."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_binary, read_text, unpacked_name
from restmeter.protos.proto_text import has_service, imports_in, package_of

_SET_SUFFIXES = (".binpb", ".protoset", ".pb", ".desc", ".dsc", ".fds")
_SET_START = re.compile(rb"\n[\x80-\xff]{0,4}[\x01-\x7f]\n[\x80-\xff]?[\x01-\x7f][ -~]+\.proto")
_OTHER_PEOPLES = {"node_modules", "site-packages", "third_party", "vendor"}


def is_proto_source(path: Path) -> bool:
    """Whether this is a `.proto` file, or a folder to look for some in."""
    return path.is_dir() or unpacked_name(path).lower().endswith(".proto")


def _is_descriptor_set(path: Path) -> bool:
    if not path.is_file():
        return False
    if unpacked_name(path).lower().endswith(_SET_SUFFIXES):
        return True
    with open_binary(path) as file:
        return bool(_SET_START.match(file.read(1000)))


def describes_grpc(path: Path) -> bool:
    """Whether a specification is one of gRPC, and so no OpenAPI file."""
    return is_proto_source(path) or _is_descriptor_set(path)


def files_with_services(paths: Sequence[Path]) -> list[Path]:
    """The files whose methods count: those that are named, or else those in the folders."""
    if named := [path for path in paths if not path.is_dir()]:
        return list(dict.fromkeys(path.resolve() for path in named))
    found = [
        file.resolve()
        for folder in paths
        for file in _files_below(folder)
        if not any(
            part in _OTHER_PEOPLES or part.startswith(".")
            for part in file.relative_to(folder).parts
        )
        and has_service(read_text(file))
    ]
    if not found:
        raise RestmeterError(
            f"{paths[0]} is a folder, and no .proto file in it has a service. Give --spec a file, "
            "or use --apis for a folder of OpenAPI specifications."
        )
    return list({read_text(file): file for file in reversed(found)}.values())  # without copies


def with_imports(files: Sequence[Path], folders: Sequence[Path]) -> dict[str, Path]:
    """The files and all that they import, each under the name that protoc is to know it by.

    An import is looked for beside its file and in the folders above, then anywhere in `folders`,
    and last by its package, for files that were copied out of their folders. One that is not
    found is left to protoc, which has Google's and reports the others.
    """
    others = [file.resolve() for folder in folders for file in _files_below(folder)]
    names: dict[str, Path] = {}
    waiting = list(files)
    for file in waiting:  # which grows
        for name in imports_in(read_text(file)):
            parts = PurePosixPath(name).parts
            if name in names or name.startswith(("/", "google/protobuf/")) or ".." in parts:
                continue
            above = (folder / name for folder in file.parents if folder / name != file)
            below = (each for each in (*files, *others) if each.parts[-len(parts) :] == parts)
            moved = (each for each in (file.parent / Path(name).name, *others) if each != file)
            by_package = (each for each in moved if _belongs_at(each, parts))
            if found := next(filter(Path.is_file, chain(above, below, by_package)), None):
                names[name] = found.resolve()
                waiting += [] if names[name] in waiting else [names[name]]
    for file in files:
        if file not in names.values():
            name = re.sub(r"^\W|[^\w.-]", "_", unpacked_name(file), flags=re.ASCII)
            names[name if name not in names else f"{len(names)}/{name}"] = file
    return names


def _belongs_at(file: Path, parts: Sequence[str]) -> bool:
    """Whether its package and name spell this path, as `a.v1` and `b.proto` do `a/v1/b.proto`."""
    is_named = file.name in parts[-1:] and file.is_file()
    return is_named and package_of(read_text(file)) == ".".join(parts[:-1])


def _files_below(folder: Path) -> Iterator[Path]:
    return filter(Path.is_file, sorted(folder.rglob("*.proto")))
