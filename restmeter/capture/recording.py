"""Checks what the user asked to record, and runs the proxy."""

import re
import shlex
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from restmeter.capture.sampling import plan_sampling
from restmeter.config.addresses import LOOPBACK, parse_address
from restmeter.config.auth_file import read_account
from restmeter.config.durations import parse_duration
from restmeter.config.names import parse_run_name
from restmeter.config.sizes import parse_max_body
from restmeter.errors import RestmeterError
from restmeter.proxy_addons.api_output import OutputSink
from restmeter.proxy_addons.file_follower import check_followable, is_log_of_run
from restmeter.proxy_addons.folder import RecordingError
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.reflection import ASKED


def record(
    target: str,
    *,
    listen: str,
    max_body: str,
    listening: Callable[[str, Path], None],
    out: Path | None = None,
    scripts: Sequence[Path] = (),
    name: str | None = None,
    budget: str | None = None,
    timeout: str | None = None,
    insecure: bool = False,
    ca_file: Path | None = None,
    keep_host: bool = False,
    auth: Path | None = None,
    auth_user: str | None = None,
    command: Sequence[str] = (),
    server_log: Path | None = None,
    spec: Sequence[str] = (),
    make_redactor: Callable[[str | None], Callable[[Row], Row]] | None = None,
    redacted_output: Callable[[Path], OutputSink] | None = None,
    **sampling: Any,
) -> tuple[Path, int | None, int]:
    """Record until a signal says to stop, or the command ends.

    Returns the run folder, the number of requests (None if the API never listened) and the
    command's exit status. `make_redactor` is given the API's name, and every row passes through
    what it returns. The API's output then goes to what `redacted_output` opens, or is not kept.
    """
    host, port = parse_address(listen)
    origin = _parse_target(target, host, port)
    names = {} if name is None else parse_run_name(name, for_folders=True)._asdict()
    facts: dict[str, object] = dict(names)
    if budget is not None:
        facts["budget_s"] = parse_duration(budget, "--budget")
    seconds = None if timeout is None else parse_duration(timeout, "--timeout")
    cap, reflection = parse_max_body(max_body), asks_for_reflection(spec)
    if ca_file:
        _check_certificates(ca_file, insecure)
    folder = out or Path("results", *(names.values() or _default_run_name(origin)))
    if server_log:
        _check_server_log(server_log, folder, may_be_missing=bool(command))

    account = read_account(auth, auth_user)
    coverage = plan_sampling(command, **sampling)

    from restmeter.proxy_addons.assembly import run
    from restmeter.proxy_addons.launcher import Proxy
    from restmeter.proxy_addons.recorder import Recorder

    recorder = Recorder(folder, facts, cap)
    if make_redactor:
        recorder.redact(make_redactor(names.get("api")), redacted_output)
    proxy = Proxy(origin, host, port, scripts, seconds, insecure, ca_file, keep_host)
    try:
        status = run(
            proxy,
            recorder,
            lambda url: listening(url, folder),
            coverage=coverage,
            account=account,
            command=command,
            server_log=server_log,
            reflection=reflection,
        )
    except RecordingError as error:
        raise RestmeterError(str(error)) from error
    return folder, recorder.log.count if recorder.log else None, status


def asks_for_reflection(spec: Sequence[str]) -> bool:
    """Check the values of `--spec`, of which a recording takes only one."""
    for value in spec:
        if value != ASKED:
            raise RestmeterError(
                f"--spec is {value!r}, but a recording takes only --spec {ASKED}, which asks a "
                "gRPC server. Give files to the commands that read the run, as in: "
                f"restmeter metrics results/ --spec {shlex.quote(value)}"
            )
    return bool(spec)


def _parse_target(target: str, host: str, port: int) -> str:
    """The scheme, host and port of `--target`. The proxy listens at `host` and `port`."""
    from mitmproxy.net import server_spec

    try:
        url = urlsplit(target)
        origin = f"{url.scheme}://{url.netloc}"
        scheme, address = server_spec.parse(origin, "http")
        if scheme not in ("http", "https") or url.username:
            raise ValueError(target)
    except ValueError:
        raise RestmeterError(
            f"--target is {target!r}, but must be the API's scheme, host and port, "
            "as in http://localhost:8080."
        ) from None
    if url.path.strip("/") or url.query:
        raise RestmeterError(
            f"--target is {target!r}, but requests are passed on with their paths unchanged. "
            f"Try --target {origin}, and put the rest in the URL that your testing tool calls."
        )
    local = {*LOOPBACK, "0.0.0.0", "::"}
    if address[1] == port and (address[0] == host or {address[0], host} <= local):
        raise RestmeterError(
            f"--target {origin} is the address that the proxy itself would listen on. "
            "Choose another port with --listen."
        )
    return origin


def _default_run_name(origin: str) -> list[str]:
    api = re.sub(r"[^\w.]+", "-", urlsplit(origin).netloc).strip("-")
    return [api, "unknown", time.strftime("%Y%m%d-%H%M%S", time.gmtime())]


def _check_server_log(path: Path, folder: Path, may_be_missing: bool) -> None:
    if is_log_of_run(path, folder):
        raise RestmeterError(
            f"--server-log is {path}, which is the run's own log. "
            "Name the file that the API writes, and keep that outside the run folder."
        )
    try:
        check_followable(path, may_be_missing)
    except RecordingError as error:
        raise RestmeterError(str(error)) from None


def _check_certificates(ca_file: Path, insecure: bool) -> None:
    import ssl

    if insecure:
        raise RestmeterError("--insecure would make --ca-file useless. Give only one of them.")
    try:
        ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise RestmeterError(
            f"{ca_file} holds no readable certificate. --ca-file takes a PEM file."
        ) from error
