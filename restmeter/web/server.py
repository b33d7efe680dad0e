"""Listens on loopback, prints the address, and serves until it is told to end."""

import errno
import logging
import os
import secrets
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import uvicorn

from restmeter.config.addresses import LOOPBACK, parse_address
from restmeter.config.settings import PathLike, Settings
from restmeter.errors import RestmeterError
from restmeter.ingest.remote_runs import local_paths
from restmeter.web.app import make_app
from restmeter.web.jobs import Jobs
from restmeter.web.live import LiveStudy
from restmeter.web.responder import Responder
from restmeter.web.snapshot import StudyOptions
from restmeter.web.source_files import SourceFiles
from restmeter.web.sql_box import Limits, SqlBox
from restmeter.web.visit import Services

log = logging.getLogger("restmeter")

_USUAL_PORT = 8787


class Site(NamedTuple):
    """A server that listens already, and answers once it is `run`."""

    address: str  # with the token
    server: uvicorn.Server
    listener: socket.socket

    def run(self) -> None:
        """Serve until a signal comes, or `server.should_exit` is set."""
        self.server.run([self.listener])


@contextmanager
def open_site(
    sources: Sequence[PathLike],
    options: Any,
    *,
    listen: str | None = None,
    code: Sequence[Path] = (),
    baselines: tuple[str, ...] = (),
    missing: str | None = None,
    limits: Limits | None = None,
) -> Iterator[Site]:
    """Begin to read the sources and to keep the jobs' schedule, for as long as the block lasts."""
    settings = Settings(options)
    jobs = Jobs(settings)  # first, since it makes the folder of their runs
    live = LiveStudy(
        local_paths(sources, settings.remotes), StudyOptions(settings, baselines, missing)
    )
    token = secrets.token_urlsafe(24)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(listen))
        # Without this, a body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stack.callback(_tell_of_running_jobs, jobs)
        sql_box = stack.enter_context(closing(SqlBox(limits or Limits())))
        services = Services(jobs, sql_box, SourceFiles(code))
        stack.callback(live.close)
        stack.enter_context(jobs.keeping_schedule())
        config = uvicorn.Config(
            make_app(Responder(live, services, token)),
            log_config=None,
            log_level="critical",
            access_log=False,  # it would print the token
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            http="h11",
            loop="asyncio",
            timeout_graceful_shutdown=1,
        )
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        live.start()
        yield Site(f"http://{host}:{port}/?token={token}", uvicorn.Server(config), listener)


def _listen(listen: str | None) -> socket.socket:
    """At the given address, or else at the usual port or any that is free."""
    host, port = parse_address(listen or str(_USUAL_PORT), example=_USUAL_PORT)
    if host not in LOOPBACK:
        raise RestmeterError(
            f"--listen is {listen!r}, but the pages show secrets and start programs, so they are "
            "served on loopback only. From another machine, use: "
            f"ssh -L {port}:localhost:{port} HOST"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            ("127.0.0.1" if host == "localhost" else host, port), family=family
        )
    except OSError as error:
        if listen is None and error.errno == errno.EADDRINUSE:
            return _listen("0")
        raise RestmeterError(
            f"cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}. "
            "Choose another --listen."
        ) from None


def _tell_of_running_jobs(jobs: Jobs) -> None:
    for execution in jobs.running():
        log.info("The job %s goes on. To watch or stop it, start this again.", execution.job)
