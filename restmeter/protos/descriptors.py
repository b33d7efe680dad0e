"""Makes one set of descriptors from `.proto` files, folders of them and descriptor sets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_bytes
from restmeter.protos.compiling import compile_files
from restmeter.protos.sources import is_proto_source

_MOST_BYTES = 256 << 20
# Google's mix-ins. An API imports one for its messages, and need not serve it.
_MIX_INS = ("google.longrunning", "google.iam.v1", "google.cloud.location")


def read_descriptors(paths: Sequence[Path], *, is_reflected: bool = False) -> FileDescriptorSet:
    """All the files that the paths describe, each after its imports and without comments.

    A set that `is_reflected` has only the services that its server lists, so all of them count.
    """
    sources = [path for path in paths if is_proto_source(path)]
    files = compile_files(sources) if sources else []
    for in_set in (_read_set(path) for path in paths if path not in sources):
        if not is_reflected:
            _drop_imported_mix_ins(in_set)
        files += in_set
    try:
        descriptors = FileDescriptorSet(file=_in_order(files))
        pool_of(descriptors)
    except (TypeError, ValueError) as error:
        raise RestmeterError(f"{paths[0]} does not describe a whole API: {error}.") from None
    for file in descriptors.file:
        file.ClearField("source_code_info")
    return descriptors


def _in_order(files: Iterable[FileDescriptorProto]) -> list[FileDescriptorProto]:
    """The first file of each name, after those that it imports. Google's own are added."""
    by_name: dict[str, FileDescriptorProto] = {}
    for file in files:
        if file.name not in by_name or (file.service and not by_name[file.name].service):
            by_name[file.name] = file
    seen: set[str] = set()

    def after_imports(name: str) -> Iterator[FileDescriptorProto]:
        if name not in seen:
            seen.add(name)
            file = by_name.get(name) or googles_file(name)
            for imported in file.dependency:
                yield from after_imports(imported)
            yield file

    return [file for name in sorted(by_name) for file in after_imports(name)]


def pool_of(descriptors: FileDescriptorSet) -> descriptor_pool.DescriptorPool:
    """A pool of its own, so that two APIs may use the same names."""
    pool = descriptor_pool.DescriptorPool()
    for file in descriptors.file:
        pool.Add(file)
    return pool


def googles_file(name: str) -> FileDescriptorProto:
    """One of the common files that the libraries bring, without its services."""
    try:
        if not re.fullmatch(r"google(?:/\w+)+\.proto", name):
            raise ImportError(name)
        module = import_module(name.removesuffix(".proto").replace("/", ".") + "_pb2")
    except ImportError:
        raise ValueError(
            f"it imports {name}, but lacks it. Make the set with protoc's --include_imports"
        ) from None
    file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    file.ClearField("service")
    return file


def _read_set(path: Path) -> list[FileDescriptorProto]:
    try:
        files = list(FileDescriptorSet.FromString(read_bytes(path, _MOST_BYTES)).file)
    except DecodeError:
        files = []
    if not files or not all(isinstance(file.name, str) and file.name for file in files):
        raise RestmeterError(
            f"{path} is not a descriptor set, or is damaged. Make one with: "
            "protoc --include_imports --descriptor_set_out=api.binpb api.proto"
        )
    return files


def _drop_imported_mix_ins(files: Sequence[FileDescriptorProto]) -> None:
    imported = {name for file in files for name in file.dependency}
    for file in files:
        if file.name in imported and file.package in _MIX_INS:
            file.ClearField("service")
