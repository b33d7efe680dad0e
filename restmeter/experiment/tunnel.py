"""Joins a container and a plain command that share no network, through the engine's own socket.

That works with any engine, be it rootless or in a virtual machine, and opens no way out.
"""

import io
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from docker.utils.socket import STDOUT, frames_iter

from restmeter.errors import RestmeterError
from restmeter.experiment import images, tunnel_end
from restmeter.experiment.container import RECORDER_PORT, own_host_name
from restmeter.experiment.definition import Attempt, Program
from restmeter.experiment.engine import (
    ROLE_LABEL,
    Engine,
    explaining_engine_errors,
    output_in_image,
    remove_container,
    run_labels,
)
from restmeter.experiment.probes import ATTACHED_PYTHON

PYTHON_IMAGE = "python:3.12-slim"  # for a tool whose own image has no Python
_pythons: dict[str, list[str] | None] = {}  # by image id


def is_needed(client: Engine, results: Path, api: Program, tool: Program) -> bool:
    """Whether a pair meets by a tunnel. A container with a network may have a direct way."""
    if api.is_container == tool.is_container:
        return False
    if api.is_container and not api.outbound_network:
        return True
    if api.is_container:  # its port can be published, but not every engine forwards that to here
        python = _python_in(client, results, images.image_name(api))
        return bool(python) and not client.shares_our_network
    return not (tool.outbound_network and client.shares_our_network)


def image_and_python(
    client: Engine, results: Path, api: Program, tool: Program
) -> tuple[str, list[str]]:
    """The image that the container's end runs in, and its Python. Raises if there is none."""
    image = images.image_name(api if api.is_container else tool)
    if python := _python_in(client, results, image):
        return image, python
    if api.is_container:
        raise RestmeterError(
            f"{tool.name} is a plain command, and cannot reach {api.name}, whose image has neither "
            f"a network nor python3. Set outbound_network = true for {api.name}."
        )
    try:
        with explaining_engine_errors():
            images.pull(client, PYTHON_IMAGE)
    except RestmeterError as error:
        direct = f", set outbound_network = true for {tool.name}" * client.shares_our_network
        raise RestmeterError(
            f"{tool.name} is a container, and needs python3 to reach {api.name}, a plain command. "
            f"Its image has none, and {PYTHON_IMAGE} cannot be pulled ({error}). Get that "
            f"image{direct}, or give {api.name} an image."
        ) from None
    return PYTHON_IMAGE, ["python3"]


def into_api(
    client: Engine, attempt: Attempt, container: str, stack: ExitStack
) -> tuple[int, tunnel_end.End]:
    """Lead a port of this machine, which is returned, to the recorder in the API's container."""
    _, python = image_and_python(client, attempt.experiment.results, attempt.api, attempt.tool)
    listener = stack.enter_context(tunnel_end.listen(0))
    stack.callback(_wake, listener)
    end = _open(client, container, python, "connect", RECORDER_PORT, stack)
    end.accept(listener)
    return listener.getsockname()[1], end


def out_of_container(
    client: Engine, attempt: Attempt, port: int, network: dict[str, Any], stack: ExitStack
) -> tuple[str, tunnel_end.End]:
    """Start a container, whose name is returned, in which `port` leads to that port here."""
    image, python = image_and_python(client, attempt.experiment.results, attempt.api, attempt.tool)
    name = f"restmeter-tunnel-{uuid.uuid4().hex[:12]}"
    stack.callback(remove_container, client, name)
    client.containers.create(
        image,
        [*python[1:], "-Ic", "import signal; signal.pause()"],
        entrypoint=python[:1],
        name=name,
        labels=run_labels(attempt) | {ROLE_LABEL: "tunnel"},
        use_config_proxy=False,
        **own_host_name(network),
    ).start()
    return name, _open(client, name, python, "listen", port, stack)


def _python_in(client: Engine, results: Path, image: str) -> list[str] | None:
    key = client.api.inspect_image(image)["Id"]
    if key not in _pythons:
        working = (
            python
            for python in (["python3"], ATTACHED_PYTHON)
            if output_in_image(client, results, key, [*python, "-Ic", "import socket"]) is not None
        )
        _pythons[key] = next(working, None)
    return _pythons[key]


def _open(
    client: Engine, container: str, python: list[str], role: str, port: int, stack: ExitStack
) -> tunnel_end.End:
    """Start the container's end in that `role`, and return ours, which lasts as `stack` does."""
    command = [*python, "-Ic", Path(tunnel_end.__file__).read_text(), role, str(port)]
    execution = client.api.exec_create(container, command, stdin=True)
    stream = client.api.exec_start(execution["Id"], socket=True)
    connection = getattr(stream, "_sock", stream)  # the SDK wraps a plain socket in a file
    connection.settimeout(None)
    stack.callback(stream.close)
    stack.callback(_wake, connection)
    complaints: list[bytes] = []
    incoming = io.BufferedReader(_Output(frames_iter(stream, tty=False), complaints.append))
    outgoing = connection.makefile("wb")
    outgoing.write(tunnel_end.GREETING)
    outgoing.flush()
    if incoming.readline() != tunnel_end.GREETING:
        said = b"".join(complaints).decode(errors="replace").strip().rpartition("\n")[2]
        raise RestmeterError(f"cannot lead port {port} into a container. {said}")
    end = tunnel_end.End(incoming, outgoing)
    threading.Thread(target=end.serve, args=[port], daemon=True).start()
    return end


def _wake(connection: socket.socket) -> None:
    """End the wait of a thread that reads from a socket, which closing it would not."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class _Output(io.RawIOBase):
    """The standard output among an engine's frames. Standard error goes to `on_error`."""

    def __init__(
        self, frames: Iterator[tuple[int, bytes]], on_error: Callable[[bytes], None]
    ) -> None:
        self._frames, self._on_error, self._rest = frames, on_error, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            kind, data = next(self._frames, (None, b""))
            if kind is None:
                return 0
            if kind == STDOUT:
                self._rest = data
            else:
                self._on_error(data)
        piece, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)
