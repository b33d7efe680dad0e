"""Asks an API whether it answers, with the header that keeps the request out of the results."""

import re
import socket
from urllib.parse import quote

from restmeter.errors import RestmeterError
from restmeter.experiment.container import RECORDER_PORT, Container
from restmeter.experiment.variables import HOST
from restmeter.ingest.traffic.restgym_rows import PROBE

_ANSWER_TIMEOUT_S = 10
_RUNTIME = "/opt/restmeter/runtime"
# It waits a while for the port itself, since Podman keeps a process for minutes after each exec.
_IN_PYTHON = f"""import socket, sys, time
for _ in range(30):
    try:
        s = socket.create_connection(({HOST!r}, {RECORDER_PORT}), {_ANSWER_TIMEOUT_S})
    except ConnectionRefusedError:
        time.sleep(0.1)
        continue
    s.sendall(sys.argv[1].encode())
    sys.stdout.buffer.write(s.makefile('rb').readline())
    break
"""
_IN_BASH = (
    f'exec 3<>/dev/tcp/{HOST}/{RECORDER_PORT} && printf %s "$0" >&3 && '
    f'read -r -t {_ANSWER_TIMEOUT_S} line <&3 && echo "$line"'
)
ATTACHED_PYTHON = [f"{_RUNTIME}/ld.so", "--library-path", f"{_RUNTIME}/lib", f"{_RUNTIME}/python"]
# An attached image has the first. RESTgym's have the others. Each says first that it could start.
_CLIENTS = (
    [*ATTACHED_PYTHON, "-I", "-uc", f"print('asking'); {_IN_PYTHON}"],
    ["bash", "-c", f"echo asking; {_IN_BASH}"],
    ["python3", "-I", "-uc", f"print('asking'); {_IN_PYTHON}"],
)


def probe_port(port: int, path: str) -> int | None:
    """Send a probe to a port of this machine. Returns the status, or None without an answer."""
    try:
        with socket.create_connection((HOST, port), _ANSWER_TIMEOUT_S) as connection:
            connection.sendall(_request(port, path).encode())
            with connection.makefile("rb") as answer:
                return _parse_status(answer.readline(1024))
    except OSError:
        return None


class ContainerProbe:
    """Asks from within the API's container, which has no port that could be reached from here.

    It lasts for one run, and remembers which of `_CLIENTS` the image can start.
    """

    def __init__(self, container: Container, path: str) -> None:
        self._container, self._request = container, _request(RECORDER_PORT, path)
        self._clients = list(_CLIENTS)
        self._misses = 0

    def ask(self) -> int | None:
        """Send a probe. Returns the status, or None without an answer."""
        for client in self._clients:
            output = self._container.execute([*client, self._request])
            if output.startswith(b"asking"):
                self._clients, self._misses = [client], 0
                return _parse_status(output)
        self._misses += 1  # once may be the container ending just now
        if self._misses > 2 and self._container.status() is None:
            raise RestmeterError(
                "cannot ask the API whether it is ready: its image has neither bash nor python3. "
                "Make the image with restmeter attach."
            )
        return None


def _request(port: int, path: str) -> str:
    target = quote(path, safe="/?&=%:@+,;")
    return (
        f"GET {target} HTTP/1.1\r\nHost: {HOST}:{port}\r\n{PROBE}: 1\r\nConnection: close\r\n\r\n"
    )


def _parse_status(answer: bytes) -> int | None:
    found = re.search(rb"^HTTP/\S+ (\d{3})", answer, re.MULTILINE)
    return int(found[1]) if found else None
