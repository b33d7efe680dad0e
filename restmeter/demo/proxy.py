"""Runs `restmeter record` the way a user would: as a process of its own."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.formats.scratch import ScratchFolder

_PROXY_TIMEOUT_S = 120


@contextmanager
def recording(
    target: str, folder: Path, name: str, log: Path, server_log: Path | None = None
) -> Iterator[str]:
    """Record into `folder` while the block lasts. Yields the proxy's URL.

    The proxy writes its messages to `log`, and follows the API's `server_log`.
    """
    # -P: a file in the user's folder must not stand in for a module of the same name.
    command = [sys.executable, "-P", "-m", "restmeter", "record", "--target", target]
    command += ["--listen", "127.0.0.1:0", "--out", str(folder), "--name", name]
    if server_log:
        command += ["--server-log", str(server_log)]
    scratch = ScratchFolder()
    address_file = scratch.path / "address"
    command += ["--address-file", str(address_file)]
    with log.open("wb") as file:
        proxy = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        with scratch:
            url = _await_address(proxy, address_file, log)
        yield url
    finally:
        proxy.terminate()
        try:
            proxy.wait(_PROXY_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            proxy.kill()
            proxy.wait()
    if proxy.returncode != 0:
        raise _proxy_error(f"ended with status {proxy.returncode}", log)


def _await_address(proxy: subprocess.Popen[bytes], address_file: Path, log: Path) -> str:
    deadline = time.monotonic() + _PROXY_TIMEOUT_S
    while proxy.poll() is None and time.monotonic() < deadline:
        if address_file.exists():
            return address_file.read_text()
        time.sleep(0.02)
    raise _proxy_error("did not start", log)


def _proxy_error(what: str, log: Path) -> RestmeterError:
    said = log.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
    return RestmeterError(f"the demo's proxy {what}. The last line of {log} is: {said}")
