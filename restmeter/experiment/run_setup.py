"""Sets up a run's API and tool, each a container or a plain command, so that they can meet."""

import socket
import sys
import threading
from collections import deque
from contextlib import ExitStack, closing
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from restmeter.errors import RestmeterError
from restmeter.experiment import images, probes, run_log, specifications
from restmeter.experiment.container import RECORDER_PORT, Container, create_own_network
from restmeter.experiment.definition import Attempt, Program
from restmeter.experiment.engine import connect
from restmeter.experiment.processes import Process
from restmeter.experiment.running_program import RunningProgram
from restmeter.experiment.variables import HOST, command_and_environment, run_variables
from restmeter.formats.scratch import ScratchFolder
from restmeter.proxy_addons.reflection import ASKED

_ABANDON_GRACE_S = 10
_ports_lock = threading.Lock()
_recent_ports: deque[int] = deque(maxlen=256)


class RunSetup:
    """Makes the API and the tool of one attempt, with their ports and their network.

    Whatever it makes is removed when `stack` closes.
    """

    def __init__(self, attempt: Attempt, stack: ExitStack) -> None:
        _refuse_unreachable_pair(attempt)
        self._attempt, self._stack = attempt, stack
        self._port: int | None = None  # the recorder's, on this machine
        self._api_port = RECORDER_PORT
        self._api_container: Container | None = None
        self.digests: dict[str, Any] = {"api": None, "tool": None}
        for role, program in (("api", attempt.api), ("tool", attempt.tool)):
            if program.is_container:
                if not any(self.digests.values()):
                    self._client = stack.enter_context(closing(connect()))
                self.digests[role] = images.digests(self._client, program)

    def api(self) -> RunningProgram:
        """Make the API, not yet started. A plain command is put behind `restmeter record`."""
        attempt, api = self._attempt, self._attempt.api
        if not api.is_container:
            self._api_port = _free_port()
            scratch = self._stack.enter_context(ScratchFolder())
            self._address_file = scratch / "address"
            # PORT too, since that is where many frameworks listen by themselves.
            known = run_variables(attempt, api, PORT=self._api_port, API_PORT=self._api_port)
            return self._process(api, known, self._recorder_command())
        network: dict[str, Any] = {"network_mode": "none"}
        if api.outbound_network or attempt.tool.outbound_network:
            network = {"network": create_own_network(self._client, attempt, self._stack)}
        if not attempt.tool.is_container:
            network["ports"] = {f"{RECORDER_PORT}/tcp": (HOST, _free_port())}
            self._port = network["ports"][f"{RECORDER_PORT}/tcp"][1]
        self._api_container = self._container("api", api, run_variables(attempt, api), network)
        self._container_probe = probes.ContainerProbe(self._api_container, api.ready_path)
        return self._api_container

    def probe(self) -> int | None:
        """Ask the API the way that the tool will. Returns the status, or None if it is silent."""
        attempt = self._attempt
        if self._api_container and attempt.tool.is_container:
            return self._container_probe.ask()
        if not self._port and self._address_file.exists():
            self._port = urlsplit(self._address_file.read_text()).port
        return probes.probe_port(self._port, attempt.api.ready_path) if self._port else None

    def tool(self) -> RunningProgram:
        """Make the tool, not yet started. The API must have answered, so that its port is known."""
        attempt, tool = self._attempt, self._attempt.tool
        known = run_variables(attempt, tool, PORT=self._port or RECORDER_PORT)
        if not tool.is_container:
            return self._process(tool, known, [])
        network = {
            "network_mode": f"container:{self._api_container.id}" if self._api_container else "host"
        }
        return self._container("tool", tool, known, network)

    def _recorder_command(self) -> list[str]:
        attempt, api = self._attempt, self._attempt.api
        return [
            *(sys.executable, "-P", "-m", "restmeter", "record", f"--listen={HOST}:0"),
            f"--target=http://localhost:{self._api_port}",
            f"--out={attempt.folder}",
            f"--address-file={self._address_file}",
            f"--name={api.name}/{attempt.tool.name}/{attempt.run}",
            f"--budget={attempt.experiment.budget_s:f}s",
            *(f"--classes={path}" for path in api.classes),
            *(f"--code={path}" for path in api.code),
            *(f"--code-include={glob}" for glob in api.code_include),
            *(f"--code-exclude={glob}" for glob in api.code_exclude),
            *["--per-request"] * api.per_request,
            *[f"--spec={ASKED}"] * api.reflection,
            *([f"--auth={api.auth}"] if api.auth else []),
            "--",
        ]

    def _process(self, program: Program, known: dict[str, str], prefix: list[str]) -> Process:
        command, environment = command_and_environment(program, known)
        process = Process(self._attempt, program, [*prefix, *command], environment)
        self._stack.callback(process.stop, _ABANDON_GRACE_S)
        return process

    def _container(
        self, role: str, program: Program, known: dict[str, str], network: dict[str, Any]
    ) -> Container:
        attempt, stack = self._attempt, self._stack
        specs = (
            stack.enter_context(specifications.folder_to_mount(attempt)) if role == "tool" else None
        )
        image = self.digests[role]["id"]
        box = Container(self._client, attempt, program, stack)
        box.create(image, *command_and_environment(program, known), specs, network)
        graceful = partial(run_log.dumps_on_sigterm, attempt.folder)
        stack.callback(lambda: box.stop(_ABANDON_GRACE_S if graceful() else 1))
        return box


def _refuse_unreachable_pair(attempt: Attempt) -> None:
    """Refuse to pair a plain command with a container that has no network.

    A container that meets a plain command is not cut off, so that must be asked for.
    """
    api, tool = attempt.api, attempt.tool
    boxed, plain = (api, tool) if api.is_container else (tool, api)
    if api.is_container != tool.is_container and not boxed.outbound_network:
        raise RestmeterError(
            f"{boxed.name} is a container without a network, so it cannot meet {plain.name}, a "
            f"plain command. Set outbound_network = true for {boxed.name}, give {plain.name} an "
            "image, or skip the pair."
        )


def _free_port() -> int:
    """Find a free port.

    It is not one that was just given to another run, whose API may not be listening yet.
    """
    with _ports_lock:
        while True:
            with socket.socket() as listener:
                listener.bind((HOST, 0))
                port: int = listener.getsockname()[1]
            if port not in _recent_ports:
                _recent_ports.append(port)
                return port
