"""Which files of a run folder hold what the server logged."""

from pathlib import Path

from restmeter.formats.files import COMPRESSED_SUFFIXES
from restmeter.proxy_addons.api_output import API_LOG, SERVER_LOG, TIMES_SUFFIX

TRACE_FILE = "logs/traces.jsonl"  # in place of the log, where that might hold secrets


def find_server_logs(folder: Path, api: str) -> tuple[Path, ...]:
    """The recorder's logs or, where it did not start the API, those that a runner kept."""
    if not (folder / "logs").is_dir():
        return ()
    names = [API_LOG, SERVER_LOG, TRACE_FILE]
    if not _existing(folder / API_LOG):
        names += [f"logs/{api}-stdout.log", f"logs/{api}-stderr.log"]
    return tuple(filter(None, (_existing(folder / name) for name in names)))


def find_times(log: Path) -> Path | None:
    """The file in which the recorder noted when each piece of this log arrived."""
    name = log.stem if log.suffix in COMPRESSED_SUFFIXES else log.name
    return _existing(log.with_name(name + TIMES_SUFFIX))


def _existing(path: Path) -> Path | None:
    forms = (path.with_name(path.name + suffix) for suffix in ("", *COMPRESSED_SUFFIXES))
    return next(filter(Path.is_file, forms), None)
