"""`restmeter.replay`: the command's work, with its results as a frame."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import timedelta
from typing import TYPE_CHECKING

from restmeter.config.settings import PathLike
from restmeter.errors import RestmeterError
from restmeter.formats.scratch import ScratchFolder
from restmeter.interface.arguments import checked_arguments

if TYPE_CHECKING:
    import polars as pl


def replay(
    source: PathLike,
    *,
    target: str,
    out: PathLike | None = None,
    auth: PathLike | None = None,
    server_log: PathLike | None = None,
    log_wait: str | timedelta = "50ms",
    concurrency: int = 1,
    rate: float | None = None,
    timeout: str | timedelta = "10s",
    budget: str | timedelta | None = None,
    allow_remote: bool = False,
    name: str | None = None,
    spec: PathLike | Sequence[PathLike] | None = None,
    api: str | None = None,
    host: str | Sequence[str] = (),
    faults: bool = False,
    operations: str | Sequence[str] = (),
    command: Sequence[PathLike] = (),
    code: PathLike | Sequence[PathLike] = (),
    classes: PathLike | Sequence[PathLike] = (),
    jacoco: str | None = None,
    code_include: str | Sequence[str] = (),
    code_exclude: str | Sequence[str] = (),
    per_request: bool = False,
    diff: PathLike | None = None,
    earlier: PathLike | None = None,
    minimize: PathLike | None = None,
) -> "pl.DataFrame":
    """Run a suite against an API, or send a source's requests again. Returns one row per test.

    The arguments are the options of `restmeter replay`. A failed test raises nothing: see the
    column `result`. Without `out`, the run is not kept.
    """
    options = checked_arguments(dict(locals()))

    import polars as pl

    from restmeter.suites.replay import running

    if server_log and not options["server_log"].is_file():
        raise RestmeterError(f"server_log names {server_log}, which is not a file.")
    with ExitStack() as stack:
        if out is None:
            options["out"] = stack.enter_context(ScratchFolder()) / "run"
        return pl.DataFrame(running.replay(**options))
