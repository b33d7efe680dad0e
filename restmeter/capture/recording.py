"""Checks what the user asked to record, and runs the proxy."""

import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from restmeter.config.durations import parse_duration
from restmeter.errors import RestmeterError
from restmeter.proxy_addons.folder import RecordingError

if TYPE_CHECKING:
    from restmeter.proxy_addons.assembly import Coverage

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_LARGEST_BODY = 256 << 20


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
    auth: Path | None = None,
    auth_user: str | None = None,
    command: Sequence[str] = (),
    redact: bool = False,
    **sampling: Any,
) -> tuple[Path, int | None, int]:
    """Record until a signal says to stop, or the command ends.

    Returns the run folder, the number of requests (None if the API never listened) and the
    command's exit status.
    """
    host, port = parse_address(listen)
    origin = _origin(target, host, port)
    names = _names(name) if name is not None else {}
    facts: dict[str, object] = dict(names)
    if budget is not None:
        facts["budget_s"] = parse_duration(budget, "--budget")
    seconds = None if timeout is None else parse_duration(timeout, "--timeout")
    cap = parse_size(max_body)
    if ca_file:
        _check_certificates(ca_file, insecure)
    folder = out or Path("results", *(names.values() or _made_up_names(origin)))

    account = read_account(auth, auth_user)
    coverage = _coverage(command, **sampling)

    from restmeter.proxy_addons.assembly import run
    from restmeter.proxy_addons.launcher import Proxy
    from restmeter.proxy_addons.recorder import Recorder

    recorder = Recorder(folder, facts, cap)
    if redact:
        from restmeter.anonymize.live import live_redactor

        recorder.redact(live_redactor(names.get("api")))
    proxy = Proxy(origin, host, port, scripts, seconds, insecure, ca_file)
    try:
        status = run(
            proxy,
            recorder,
            lambda url: listening(url, folder),
            coverage=coverage,
            account=account,
            command=command,
        )
    except RecordingError as error:
        raise RestmeterError(str(error)) from error
    return folder, recorder.log.count if recorder.log else None, status


def read_account(auth: Path | None, user: str | None) -> dict[str, Any] | None:
    if auth is None:
        if user is not None:
            raise RestmeterError("--auth-user names a user of an auth file. Add --auth FILE.")
        return None
    from restmeter.config.auth_file import load_auth

    return load_auth(auth, user)


def _coverage(
    command: Sequence[str],
    classes: Sequence[Path] = (),
    jacoco: str | None = None,
    interval: str = "5s",
    jacoco_agent: Path | None = None,
    jacoco_cli: Path | None = None,
) -> "Coverage | None":
    seconds = parse_duration(interval, "--interval")
    agent = None if jacoco is None else parse_address(jacoco, "--jacoco", 6300)
    if not classes:
        if agent or jacoco_agent or jacoco_cli:
            raise RestmeterError(
                "code coverage needs the API's class files. Add --classes with its jar or folder."
            )
        return None
    from restmeter.proxy_addons.assembly import Coverage, has_agent

    adds_agent = bool(command) and not has_agent(command, os.environ)
    if not adds_agent and not agent:
        raise RestmeterError(
            "--classes needs --jacoco HOST:PORT, where the API's JaCoCo agent listens. Or end with "
            "-- and a command that starts the API without an agent, and restmeter adds one."
        )
    if not adds_agent and jacoco_agent:
        raise RestmeterError("the API has its own JaCoCo agent. Leave out --jacoco-agent.")
    if agent and (agent[1] == 0 or (adds_agent and agent[0] not in _LOOPBACK)):
        raise RestmeterError(
            f"--jacoco is {jacoco!r}, but needs a port above 0, and an agent that restmeter adds "
            "listens only on loopback. Try 127.0.0.1:6300."
        )
    from restmeter.capture.jacoco import agent_jar, cli_jar

    jar = agent_jar(jacoco_agent) if adds_agent else None
    return Coverage(classes, seconds, cli_jar(jacoco_cli), jar, agent)


def parse_address(text: str, option: str = "--listen", example: int = 9090) -> tuple[str, int]:
    match = re.fullmatch(r"(?:(?:\[([^\]]+)\]|([^:/\s]*)):)?([0-9]{1,5})", text)
    if not match or int(match[3]) > 65535:
        raise RestmeterError(
            f"{option} is {text!r}, but must be HOST:PORT, as in 127.0.0.1:{example}."
        )
    return match[1] or match[2] or "127.0.0.1", int(match[3])


def _origin(target: str, host: str, port: int) -> str:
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
    local = {*_LOOPBACK, "0.0.0.0", "::"}
    if address[1] == port and (address[0] == host or {address[0], host} <= local):
        raise RestmeterError(
            f"--target {origin} is the address that the proxy itself would listen on. "
            "Choose another port with --listen."
        )
    return origin


def _names(name: str) -> dict[str, str]:
    parts = name.split("/")
    if len(parts) != 3 or any(part.strip() in ("", ".", "..") for part in parts):
        raise RestmeterError(
            f"--name is {name!r}, but must be API/TOOL/RUN, as in petstore/schemathesis/1."
        )
    return dict(zip(("api", "tool", "run"), parts, strict=True))


def _made_up_names(origin: str) -> list[str]:
    api = re.sub(r"[^\w.]+", "-", urlsplit(origin).netloc).strip("-")
    return [api, "unknown", time.strftime("%Y%m%d-%H%M%S", time.gmtime())]


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,12})\s*(?:([kmg])i?)?b?", text.strip().lower())
    if match and (size := int(match[1]) * _BYTES[match[2] or ""]) <= _LARGEST_BODY:
        return size
    raise RestmeterError(f"--max-body is {text!r}, but must be a size up to 256MB, such as 64kB.")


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
