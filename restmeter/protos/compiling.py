"""Compiles `.proto` files with the protoc that grpcio-tools brings."""

import re
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.formats.scratch import ScratchFolder
from restmeter.output.text import in_short
from restmeter.protos.proto_text import imports_in, without_extensions
from restmeter.protos.sources import files_with_services, with_imports

_MOST_ERRORS = 3
_GOOGLE_PACKAGES = ("api", "cloud/location", "iam", "logging/type", "longrunning", "rpc", "type")
_NOT_FOUND = re.compile(r"(?m)^(.*): File not found")


class _Refused(Exception):
    """What protoc said."""


def compile_files(paths: Sequence[Path]) -> list[FileDescriptorProto]:
    """The files and their imports. Only those that `files_with_services` names keep their services.

    An import that is missing is done without, if it only defines options.
    """
    wanted = files_with_services(paths)
    names = with_imports(wanted, [path for path in paths if path.is_dir()])
    counted = [name for name, file in names.items() if file in wanted]
    texts = {name: read_text(file) for name, file in names.items()}
    try:
        files = _run_protoc(texts, counted)
    except _Refused as refusal:
        if not _NOT_FOUND.search(str(refusal)):
            raise RestmeterError(_quoted(str(refusal), names)) from None
        files = _run_without_missing_imports(texts, counted, names)
    for file in files:
        if file.name not in counted:
            file.ClearField("service")
    return files


def _run_without_missing_imports(
    texts: dict[str, str], counted: list[str], names: dict[str, Path]
) -> list[FileDescriptorProto]:
    importers = {
        imported: names[name]
        for name, text in texts.items()
        for imported in imports_in(text)
        if imported not in texts and not _is_installed(imported)
    }
    try:
        bare = {name: without_extensions(text, set(importers)) for name, text in texts.items()}
        return _run_protoc(bare, counted)
    except _Refused as refusal:
        if not importers:
            raise RestmeterError(_quoted(str(refusal), names)) from None
        raise RestmeterError(
            f"{next(iter(importers.values()))} needs imports that are neither beside it nor in a "
            f"folder above: {in_short(importers, 5)}. Add a folder that holds them: --spec FOLDER"
        ) from None


def _run_protoc(texts: dict[str, str], counted: list[str]) -> list[FileDescriptorProto]:
    """It works on copies, which are UTF-8 and lie where their imports expect them."""
    with ScratchFolder() as folder:
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8", "replace")
        options = ["--include_imports", "--descriptor_set_out=.set", "-I."]
        options += [f"-I{name}={place}" for name, place in _googles_files().items()]
        done = subprocess.run(
            [sys.executable, "-P", "-m", "grpc_tools.protoc", *options, *counted],
            cwd=folder,
            capture_output=True,
        )
        if done.returncode:
            raise _Refused(done.stderr.decode(errors="replace"))
        return list(FileDescriptorSet.FromString((folder / ".set").read_bytes()).file)


@cache
def _googles_files() -> dict[str, Path]:
    """Where google/api/annotations.proto and its like are installed. protoc has protobuf's own."""
    spec = find_spec("google.rpc")
    folder = Path(next(iter((spec and spec.submodule_search_locations) or ()))).parent
    return {
        file.relative_to(folder.parent).as_posix().replace("_proto.proto", ".proto"): file
        for package in _GOOGLE_PACKAGES
        for file in (folder / package).rglob("*.proto")
    }


def _is_installed(name: str) -> bool:
    return name.startswith("google/protobuf/") or name in _googles_files()


def _quoted(errors: str, names: dict[str, Path]) -> str:
    lines = (line.partition(":") for line in errors.splitlines() if "warning" not in line.lower())
    shown = [f"{names.get(name, name)}{colon}{rest}" for name, colon, rest in lines]
    return "protoc refuses " + " ".join(shown[:_MOST_ERRORS])
