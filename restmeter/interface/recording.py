"""`restmeter.record`: a recording that lasts as long as a `with` block."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from restmeter.config.settings import PathLike
from restmeter.errors import RestmeterError, warn
from restmeter.formats.scratch import ScratchFolder
from restmeter.interface.arguments import checked_arguments
from restmeter.interface.proxy_process import ProxyProcess

if TYPE_CHECKING:
    from restmeter.study import Study


class Recording:
    """What `record` gives: the proxy's `url`, the run folder `out`, and afterwards its `study`."""

    def __init__(self, url: str, out: Path, scratch: ScratchFolder | None) -> None:
        self.url, self.out = url, out
        self._scratch = scratch
        self._is_over = False

    @cached_property
    def study(self) -> "Study":
        """The run, once the block has ended. For other options, open `Study(recording.out, …)`."""
        from restmeter.study import Study

        if not self._is_over:
            raise RestmeterError(
                "the recording is still under way. Use its study after the `with` block, or "
                "Study(recording.out) for the requests so far."
            )
        study = Study(self.out)
        vars(study)["_scratch"] = self._scratch  # a temporary run lasts as long as its study
        return study


@contextmanager
def record(
    target: str,
    *,
    out: PathLike | None = None,
    listen: str = "127.0.0.1:0",
    name: str | None = None,
    budget: str | timedelta | None = None,
    timeout: str | timedelta | None = None,
    insecure: bool = False,
    ca_file: PathLike | None = None,
    server_log: PathLike | None = None,
    spec: str | None = None,
    script: PathLike | Sequence[PathLike] = (),
    max_body: str | int = "1MB",
    keep_host: bool = False,
    redact: bool = False,
    auth: PathLike | None = None,
    auth_user: str | None = None,
    command: Sequence[PathLike] = (),
    code: PathLike | Sequence[PathLike] = (),
    classes: PathLike | Sequence[PathLike] = (),
    code_include: str | Sequence[str] = (),
    code_exclude: str | Sequence[str] = (),
    per_request: bool = False,
    interval: str | timedelta = "5s",
    jacoco: str | None = None,
    jacoco_agent: PathLike | None = None,
    jacoco_cli: PathLike | None = None,
) -> Iterator[Recording]:
    """Log every request that is sent to `recording.url` inside the block, and pass it to `target`.

    The arguments are the options of `restmeter record`. The proxy takes a free port, and without
    `out` the run is temporary. However the block ends, the run is then whole.
    """
    settings = checked_arguments(dict(locals()))
    settings["scripts"] = settings.pop("script")
    scratch = ScratchFolder() if out is None else None
    folder = settings["out"] = scratch.path / "run" if scratch else settings["out"].absolute()
    proxy, recording = ProxyProcess(settings), None
    try:
        recording = Recording(proxy.await_url(), folder, scratch)
        yield recording
    except BaseException:
        if (problem := proxy.stop()) and recording:
            warn("%s", problem)  # the block's own exception is the one to raise
        raise
    else:
        if problem := proxy.stop():
            raise RestmeterError(problem)
    finally:
        if recording:
            recording._is_over = True
