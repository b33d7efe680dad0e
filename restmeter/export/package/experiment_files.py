"""Chooses the files of the experiment that go into a package.

A results folder may be somebody else's, so its experiment.json cannot bring in just any file: only
those inside the folder of a real experiment, wherever their links lead, and no hidden one.
"""

import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from restmeter.errors import RestmeterError, warn
from restmeter.formats.command_secrets import masked_command
from restmeter.formats.documents import load_toml
from restmeter.formats.hashes import hashes_by_name, is_code
from restmeter.ingest.experiment_record import NAME, ExperimentRecord, read_record
from restmeter.metrics.session import Session
from restmeter.output.text import in_short, one_line
from restmeter.proxy_addons.redaction.secret_names import is_secret

_HIDDEN_BUT_NEEDED = (".dockerignore", ".containerignore", ".mvn")
_MOST_NAMED = 10  # of one folder
_SECRET = "it holds credentials"
_KEY_SUFFIXES = (".jks", ".key", ".p12", ".pem", ".pfx")
_RECORDED_HASHES = """
    select regexp_extract(fact, ' (.*)', 1) as name, list(distinct value) as hashes,
        bool_or(starts_with(fact, 'specification')) as is_specification
    from main.provenance where regexp_matches(fact, '^(file|specification) ') group by all"""


@dataclass
class ExperimentFiles:
    """What one package gets of its experiment. Names are paths from the experiment's folder."""

    start: str | None = None  # what `restmeter run` is given there. None without an experiment
    packed: dict[str, Path] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # each with the reason
    changed: list[str] = field(default_factory=list)  # since some run recorded their hash

    def copy_to(self, folder: Path) -> None:
        for name, path in self.packed.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)
            (folder / name).chmod(0o755 if os.access(path, os.X_OK) else 0o644)


def choose(session: Session) -> ExperimentFiles:
    """The files of the experiment that the sources came from. Warnings tell of every doubt."""
    if not (found := _find_record(session.sources)):
        return ExperimentFiles()
    results, record, source = found
    root = source if source.is_dir() else source.parent
    programs = dict(_programs(source))
    auth_files = (root / str(own["auth"]) for own in programs.values() if "auth" in own)
    secrets = {*record.secret_files, *(Path(os.path.realpath(path)) for path in auth_files)}
    chosen = ExperimentFiles(_name(source, root))
    chosen.left_out = {_name(path, root): _SECRET for path in sorted(secrets)}
    rows = session.select(_RECORDED_HASHES).to_pylist()
    recorded = {row["name"]: row["hashes"] for row in rows}
    harmless = {chosen.start, "restmeter.toml", *(r["name"] for r in rows if r["is_specification"])}
    for path in _files_among([*filter(Path.is_file, [source]), *record.files], root, results):
        reason = _reason_against(path, root, secrets)
        if not reason and _name(path, root) not in harmless:
            reason = _reason_by_name(path)
        if reason:
            chosen.left_out[_name(path, root)] = reason
        else:
            chosen.packed[_name(path, root)] = path
    # A run records a folder of code as a whole.
    hashed_as = {
        name: recorded.keys() & {name, *map(str, PurePosixPath(name).parents)}
        for name in chosen.packed
    }
    now = hashes_by_name((root / name for name in set().union(*hashed_as.values())), root)
    chosen.changed = [name for name, digest in now.items() if recorded.get(name) != [digest]]
    harmless |= {name for name, own in hashed_as.items() if own and is_code(PurePosixPath(name))}
    _tell_of(chosen, [name for name in chosen.packed if name not in harmless])
    _warn_of_setup(source, programs, record.settings, session.settings.file)
    return chosen


def _find_record(sources: Iterable[Path]) -> tuple[Path, ExperimentRecord, Path] | None:
    """The results folder, its record and its experiment, if the sources have just one."""
    records = {}
    for source in map(Path.resolve, sources):
        # A source is a results folder, its study, or the folder of an API, a tool or a run in it.
        for folder in [source, *source.parents[:3]] if source.is_dir() else [source.parent]:
            if record := read_record(folder):
                records[folder] = record
                break
    experiments = {record.source for record in records.values()}
    if len(experiments) > 1:
        why = "the sources are of several experiments. Export each one by itself"
    elif not (experiment := next(iter(experiments), None)):
        why = f"no {NAME} beside the sources names one. `restmeter run` writes that file"
    elif not _is_experiment(experiment):
        why = f"{one_line(str(experiment))}, which {NAME} names, is gone or is no experiment"
    else:
        return *next(iter(records.items())), experiment
    warn("the package holds no experiment, since %s.", why)
    return None


def _is_experiment(source: Path) -> bool:
    if source.is_dir():
        return (source / "apis").is_dir() and (source / "tools").is_dir()
    with suppress(RestmeterError):
        if source.is_file():
            table = load_toml(source)
            return "checkout" in table or {"apis", "tools"} <= table.keys()
    return False


def _programs(source: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each API's and tool's table. The file is not checked, since it may name what is gone."""
    table = load_toml(source) if source.is_file() else {}
    for kind in ("apis", "tools"):
        for name, own in table[kind].items() if isinstance(table.get(kind), dict) else ():
            if isinstance(own, dict):
                yield f"{kind}.{name}", own


def _files_among(paths: Iterable[Path], root: Path, results: Path) -> Iterator[Path]:
    """The paths, with each folder inside `root` replaced by what it holds. Links stay closed."""
    for path in paths:
        if path.is_dir() and not path.is_symlink() and not _reason_by_place(path, root):
            if path != results:
                yield from _files_among(sorted(path.iterdir()), root, results)
        else:
            yield path


def _reason_against(path: Path, root: Path, secrets: Iterable[Path]) -> str | None:
    """Why a file stays out of the package, if it does."""
    target = Path(os.path.realpath(path))
    is_file = target.is_file()
    if any(
        target.is_relative_to(s) or (is_file and s.exists() and s.samefile(target)) for s in secrets
    ):
        return _SECRET
    if reason := _reason_by_place(path, root) or _reason_by_place(target, root):
        return reason
    if not (is_file and os.access(target, os.R_OK)):
        return "it is gone, or is no readable file"
    return None


def _reason_by_name(path: Path) -> str | None:
    is_suspect = path.suffix in _KEY_SUFFIXES or (is_secret(path.stem) and not is_code(path))
    return "its name suggests credentials" if is_suspect else None


def _reason_by_place(path: Path, root: Path) -> str | None:
    if not path.is_relative_to(root):
        return "it lies outside the experiment's folder"
    parts = path.relative_to(root).parts
    if any(part.startswith(".") and part not in _HIDDEN_BUT_NEEDED for part in parts):
        return "it is hidden"
    if any("\\" in part or not part.isprintable() for part in parts):
        return "its name is not portable"
    return None


def _tell_of(chosen: ExperimentFiles, doubtful: list[str]) -> None:
    logging.getLogger("restmeter").info("The experiment's files: %s.", in_short(chosen.packed))
    for reason in dict.fromkeys(r for r in chosen.left_out.values() if r != _SECRET):
        names = (one_line(name) for name, own in chosen.left_out.items() if own == reason)
        warn("the package lacks each of these, since %s: %s.", reason, in_short(names))
    if chosen.changed:
        warn(
            "these files are not as some run recorded them, but are packed as they are now: %s.",
            in_short(chosen.changed),
        )
    if doubtful := _by_folder(doubtful):
        warn(
            "these files are not code that a packed run recorded, so see that they may be "
            "shared: %s.",
            in_short(doubtful, len(doubtful)),
        )


def _by_folder(names: list[str]) -> list[str]:
    """The names, with a count for each folder that has many, as an image's context may."""
    groups = defaultdict(list)
    for name in names:
        groups["/".join(PurePosixPath(name).parent.parts[:2])].append(name)
    return [
        entry
        for folder, own in groups.items()
        for entry in ([f"{len(own)} in {folder}/"] if folder and own[_MOST_NAMED:] else own)
    ]


def _warn_of_setup(
    source: Path, programs: dict[str, dict[str, Any]], settings: Path | None, followed: Path
) -> None:
    if with_values := [name for name, own in programs.items() if own.get("env")]:
        warn(
            "%s has `env` values for %s, and the package holds them. If one is a secret, use "
            "`pass_env` for it, and export again.",
            *(source, in_short(map(one_line, with_values))),
        )
    if with_secrets := [name for name, own in programs.items() if _has_credentials(own)]:
        warn(
            "%s seems to have credentials in the arguments of %s, and the package holds them. "
            "Take them out, and export again.",
            *(source, in_short(map(one_line, with_secrets))),
        )
    if settings and settings != followed.resolve():
        warn(
            "the experiment has settings that this export does not follow. If its numbers should, "
            "add: --config %s",
            one_line(str(settings)),
        )


def _has_credentials(table: dict[str, Any]) -> bool:
    by_api = table.get("api_args")
    commands = [table.get("command"), table.get("args")]
    for command in [*commands, *(by_api.values() if isinstance(by_api, dict) else ())]:
        words = list(map(str, command)) if isinstance(command, list) else str(command).split()
        if masked_command(words) != words:
            return True
    return False


def _name(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()
