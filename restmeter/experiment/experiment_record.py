"""Writes experiment.json, which tells a results folder's readers what it is the result of."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from restmeter.experiment import program_files
from restmeter.experiment.builds import Build, files_read_by
from restmeter.experiment.checkout import RESTGYM_CONFIG
from restmeter.experiment.definition import Api, Experiment, Program, Tool
from restmeter.formats.hashes import code_in
from restmeter.ingest import experiment_record
from restmeter.output.files import replacing


def write_record(experiment: Experiment) -> None:
    """Write it for the whole experiment, whichever part of it is about to be run."""

    def names(paths: Iterable[Path | None]) -> list[str]:
        found = (os.path.relpath(path, experiment.results) for path in paths if path)
        return list(dict.fromkeys(found))

    secret = names(path for api in experiment.apis for path in (api.auth, _attached_login(api)))
    own = [experiment.source if experiment.source.is_file() else None, experiment.settings]
    programs = (*experiment.apis, *experiment.tools)
    used = (path for program in programs for path in _files_of(program, experiment.results))
    files = names([*own, *_files_of_checkout(experiment), *used])
    record = {
        "format": experiment_record.FORMAT,
        "source": names([experiment.source])[0],
        "skip": sorted(experiment.skip),
        "settings": next(iter(names([experiment.settings])), None),
        "files": [name for name in files if name not in secret],
        "secret_files": secret,
    }
    with replacing(experiment.results / experiment_record.NAME) as file:
        file.write(json.dumps(record, indent=2).encode() + b"\n")


def _files_of(program: Program, results: Path) -> Iterator[Path]:
    """What it takes to build and start a program again."""
    words = list(program.command)
    if isinstance(program, Tool):
        words += [*program.args, *(word for args in program.api_args.values() for word in args)]
    if isinstance(program, Api):
        yield from program_files.specification_files(program)
    if program.dockerfile and program.context:
        yield from files_read_by(Build("", program.dockerfile, program.context), results)
    for path in program_files.files_of(program, words):
        yield from code_in(path) if path.is_dir() else [path]


def _files_of_checkout(experiment: Experiment) -> Iterator[Path]:
    if experiment.apis_folder:
        root = experiment.apis_folder.parent
        yield from (root / RESTGYM_CONFIG, *root.glob("infrastructure"))
        yield from sorted(root.glob("*/*/restgym-*.y*ml"))
        yield from sorted(root.glob("apis/*/specifications"))


def _attached_login(api: Api) -> Path | None:
    """The settings of a context from `restmeter attach --auth`, which hold the account."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if api.context and json.loads((api.context / "app/settings.json").read_bytes())["account"]:
            return api.context / "app/settings.json"
    return None
