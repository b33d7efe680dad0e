"""The /specifications/ folder of a tool's container, with the file names that RESTgym uses."""

import json
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from restmeter.config.settings import Settings
from restmeter.errors import muting_this_thread
from restmeter.experiment.definition import Api, Attempt
from restmeter.formats.documents import load_document
from restmeter.openapi import load_specification, servers
from restmeter.openapi.bundling import referenced_files
from restmeter.protos.sources import files_with_services, is_proto_source, with_imports
from restmeter.proxy_addons.reflection import DESCRIPTORS

MOUNT_POINT = "/specifications"


def path_for_tool(attempt: Attempt) -> Path | None:
    """${SPEC} on this machine: the OpenAPI file, or else what describes the API's gRPC methods."""
    reflected = attempt.folder / DESCRIPTORS if attempt.api.reflection else None
    return next(iter(attempt.api.spec_files), reflected)


def base_path(attempt: Attempt) -> str:
    """${BASE_PATH}: that of the settings, or else the one that most operations are under."""
    experiment, api = attempt.experiment, attempt.api
    with muting_this_thread():
        if said := Settings({"config": experiment.settings}).for_api(api.name).base_paths:
            return servers.base_path(f"//host/{said[0]}")
        operations = load_specification(api.spec).operations if api.spec else ()
    firsts = Counter(next(iter(operation.base_paths), "") for operation in operations)
    return firsts.most_common(1)[0][0] if firsts else ""


def path_in_container(api: Api) -> str:
    if not api.spec and not api.protos:
        return f"{MOUNT_POINT}/{DESCRIPTORS}"
    if not api.spec:
        names = {file: name for name, file in _grpc_files(api).items()}
        return f"{MOUNT_POINT}/{names.get(api.protos[0], '')}".rstrip("/")  # a folder is all of it
    as_json, as_yaml = _restgym_file_names(api)
    return f"{MOUNT_POINT}/{as_json if api.spec.suffix == '.json' else as_yaml}"


@contextmanager
def folder_to_mount(attempt: Attempt) -> Iterator[Path | None]:
    """Fill a folder with the API's specification for the block, or yield None if it has none.

    It lies beside the run, since an engine that can mount the run's folder can mount this too.
    """
    if not path_for_tool(attempt):
        yield None
        return
    target = attempt.folder.with_name(f".{attempt.run}.specifications")
    try:
        target.mkdir(parents=True, exist_ok=True)
        if attempt.api.spec:
            _write_json_and_yaml(target, attempt.api, attempt.api.spec)
        _write_grpc_files(target, attempt)
        for path in (target, *target.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        yield target
    finally:
        shutil.rmtree(target, ignore_errors=True)


def remove_folders(results: Path, runs: Collection[str] | None) -> None:
    """Remove the folders that a killed runner left, of these runs or of all."""
    for path in results.glob("*/*/.*.specifications"):
        if runs is None or path.stem[1:] in runs:
            shutil.rmtree(path, ignore_errors=True)


def _restgym_file_names(api: Api) -> tuple[str, str]:
    return f"{api.name}-openapi.json", f"{api.name}.yaml"


def _write_json_and_yaml(target: Path, api: Api, spec: Path) -> None:
    as_json, as_yaml = _restgym_file_names(api)
    stems = (api.name, f"{api.name}-openapi", f"{api.name}-swagger")
    names = [f"{stem}.{suffix}" for stem in stems for suffix in ("json", "yaml")]
    # RESTgym's APIs come in several forms, and each tool must get the one that it gets there.
    twins = [spec.with_name(name) for name in names] if spec.name in names else []
    for path in (spec, *twins):
        _copy_with_references(path, target)
    shutil.copyfile(spec, target / Path(path_in_container(api)).name)
    if not (target / as_json).exists():
        (target / as_json).write_text(json.dumps(load_document(spec), default=str))
    present_yaml = target / f"{api.name}-openapi.yaml"
    if not (target / as_yaml).exists():
        if present_yaml.exists():
            shutil.copyfile(present_yaml, target / as_yaml)
        else:
            (target / as_yaml).write_text(yaml.safe_dump(load_document(spec), sort_keys=False))
    if not present_yaml.exists():
        shutil.copyfile(target / as_yaml, present_yaml)


def _grpc_files(api: Api) -> dict[str, Path]:
    """The descriptor sets, and the `.proto` files under the names by which they are imported."""
    files = {path.name: path for path in api.protos if not is_proto_source(path)}
    if sources := list(filter(is_proto_source, api.protos)):
        files |= with_imports(files_with_services(sources), list(filter(Path.is_dir, sources)))
    return files


def _write_grpc_files(target: Path, attempt: Attempt) -> None:
    """Copy what was named, and add one descriptor set that has all of it, with its imports."""
    for name, file in _grpc_files(attempt.api).items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target / name)
    if attempt.api.protos:
        from restmeter.protos.descriptors import read_descriptors

        (target / DESCRIPTORS).write_bytes(read_descriptors(attempt.api.protos).SerializeToString())
    elif attempt.api.reflection:
        shutil.copyfile(attempt.folder / DESCRIPTORS, target / DESCRIPTORS)


def _copy_with_references(spec: Path, target: Path) -> None:
    """Copy a specification, if it exists, and those of its files that lie in its folder."""
    folder = spec.parent.resolve()
    copies = {f.relative_to(folder): f for f in referenced_files(spec) if folder in f.parents}
    for name, file in (copies | {Path(spec.name): spec}).items():
        if file.is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / name)
