"""Writes experiment.json, which tells a results folder's readers what it is the result of."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from restmeter.experiment import program_files
from restmeter.experiment.builds import Build, files_read_by
from restmeter.experiment.checkout import RESTGYM_CONFIG
from restmeter.experiment.definition import Api, Experiment
from restmeter.formats.hashes import own_files_in
from restmeter.ingest import experiment_record
from restmeter.output.files import replacing


def write_record(experiment: Experiment) -> None:
    """Write it for the whole experiment, whichever part of it is about to be run."""

    def names(paths: Iterable[Path | None]) -> list[str]:
        found = (os.path.relpath(path, experiment.results) for path in paths if path)
        return list(dict.fromkeys(found))

    secret = names(path for api in experiment.apis for path in (api.auth, _attached_login(api)))
    own = [experiment.source if experiment.source.is_file() else None, experiment.settings]
    files = names([*own, *_files_of_checkout(experiment), *_files_of_programs(experiment)])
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


def _files_of_programs(experiment: Experiment) -> Iterator[Path]:
    """What it takes to build and start them again."""
    for api in experiment.apis:
        yield from program_files.specification_files(api)
    for program in (*experiment.apis, *experiment.tools):
        if program.dockerfile and program.context:
            wanted = Build("", program.dockerfile, program.context)
            yield from files_read_by(wanted, experiment.results)
    named = dict.fromkeys(
        path
        for api, tool in product(experiment.apis, experiment.tools)
        for program, words in ((api, api.command), (tool, (*tool.command, *tool.args_for(api))))
        for path in program_files.files_of(program, words, api, tool)
    )
    for path in named:
        is_own_folder = path.is_dir() and path.is_relative_to(experiment.folder)
        yield from own_files_in(path, but=experiment.results) if is_own_folder else [path]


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
