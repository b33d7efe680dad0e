"""Checks what the user asked to record, and runs the proxy."""

import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from restmeter.durations import parse_duration
from restmeter.errors import RestmeterError
from restmeter.proxy_addons.folder import RecordingError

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
) -> tuple[Path, int]:
    """Record until a signal says to stop. Returns the run folder and the number of requests."""
    host, port = _address(listen)
    origin = _origin(target, host, port)
    names = _names(name) if name is not None else {}
    facts: dict[str, object] = dict(names)
    if budget is not None:
        facts["budget_s"] = parse_duration(budget, "--budget")
    seconds = None if timeout is None else parse_duration(timeout, "--timeout")
    cap = _size(max_body)
    if ca_file:
        _check_certificates(ca_file, insecure)
    folder = out or Path("results", *(names.values() or _made_up_names(origin)))

    from restmeter.proxy_addons.launcher import Proxy, serve
    from restmeter.proxy_addons.recorder import Recorder

    recorder = Recorder(folder, facts, cap)
    proxy = Proxy(origin, host, port, scripts, seconds, insecure, ca_file)
    try:
        serve(proxy, recorder, lambda url: listening(url, folder))
    except RecordingError as error:
        raise RestmeterError(str(error)) from error
    return folder, recorder.log.count if recorder.log else 0


def _address(listen: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:(?:\[([^\]]+)\]|([^:/\s]*)):)?([0-9]{1,5})", listen)
    if not match or int(match[3]) > 65535:
        raise RestmeterError(
            f"--listen is {listen!r}, but must be HOST:PORT, as in 127.0.0.1:9090."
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
    local = {"localhost", "127.0.0.1", "::1", "0.0.0.0", "::"}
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


def _size(text: str) -> int:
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
