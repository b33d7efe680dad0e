"""An API or a tool that is a container."""

import math
import os
import time
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

from docker import DockerClient
from docker.errors import APIError, NotFound
from docker.types import DeviceRequest, Mount

from restmeter.experiment import specifications
from restmeter.experiment.container_output import STREAMS, ContainerOutput
from restmeter.experiment.definition import Attempt, Program
from restmeter.experiment.engine import remove_container, run_labels
from restmeter.experiment.run_log import log_path

RECORDER_PORT = 9090
_KILLED_STATUS = 137
_ALL_GPUS = "nvidia.com/gpu=all"


class Container:
    """The container of one run's API or tool, as a `RunningProgram`.

    It is removed, with its logs kept, when `stack` closes.
    """

    def __init__(
        self, client: DockerClient, attempt: Attempt, program: Program, stack: ExitStack
    ) -> None:
        self._client, self._attempt, self._program, self._stack = client, attempt, program, stack
        self._role = "api" if program is attempt.api else "tool"
        self._state: dict[str, Any] = {}
        self._api_output: ContainerOutput | None = None
        self._tool_logs: dict[str, BinaryIO] = {}
        self.id = f"restmeter-{self._role}-{uuid.uuid4().hex[:12]}"

    def create(
        self,
        image: str,
        command: list[str],
        environment: dict[str, str],
        specs: Path | None,
        network: dict[str, Any],
    ) -> None:
        """Create the container, with its limits and the run's folder mounted. It is not started."""
        attempt, program, info = self._attempt, self._program, self._client.info()
        inside = f"/results/{attempt.api.name}/{attempt.tool.name}/{attempt.run}"
        mounts = [Mount(inside, str(attempt.folder), "bind")]
        if specs:
            mounts.append(Mount(specifications.MOUNT_POINT, str(specs), "bind", read_only=True))
        self._open_logs()
        if self._role == "api" and not self._image_sets(image, "PYTHONUNBUFFERED"):
            environment = {"PYTHONUNBUFFERED": "1", **environment}
        self._stack.callback(remove_container, self._client, self.id)
        self._client.containers.create(
            image,
            command or None,
            name=self.id,
            environment=environment,
            labels=run_labels(attempt) | {"restmeter.role": self._role},
            mounts=mounts,
            user=self._choose_user(image, info),
            nano_cpus=round(min(max(program.cpus, program.max_cpus), info["NCPU"]) * 1e9),
            mem_limit=round(program.memory_limit_gb * 2**30),
            memswap_limit=round(program.memory_limit_gb * 2**30),
            privileged=program.privileged,
            security_opt=[] if program.privileged else ["no-new-privileges"],
            use_config_proxy=False,
            **self._gpu_options(),
            **network,
        )
        self._stack.callback(self.save_logs)

    def start(self) -> None:
        if self._api_output and _is_podman(self._client):
            self._api_output.listen()
        self._client.api.start(self.id)

    def status(self) -> int | None:
        try:
            self._state = self._client.api.inspect_container(self.id)["State"]
        except NotFound:
            self._state = {"Status": "removed", "ExitCode": _KILLED_STATUS}
        ended = self._state["Status"] in ("exited", "stopped", "dead", "removed")
        return self._state["ExitCode"] if ended else None

    def exit_remark(self) -> str:
        limit = f" (it ran out of its {self._program.memory_limit_gb:g} GB of memory)"
        return limit if self._state.get("OOMKilled") else ""

    def stop(self, grace_s: float) -> bool:
        if self.status() is not None or not self._state.get("Running"):
            return True
        began = time.monotonic()
        self._client.api.stop(self.id, timeout=math.ceil(grace_s))
        return time.monotonic() - began < grace_s or self.status() != _KILLED_STATUS

    def save_logs(self) -> None:
        if self._api_output:
            self._api_output.save(has_ended=self.status() is not None)
        for stream, file in self._tool_logs.items():
            with suppress(NotFound):
                out = stream == "stdout"
                pieces = self._client.api.logs(
                    self.id, stdout=out, stderr=not out, stream=True, follow=False
                )
                file.seek(0)
                file.writelines(pieces)
                file.flush()

    def execute(self, command: list[str]) -> bytes:
        """Run a command inside, and return its output, which is empty if it could not start."""
        try:
            execution = self._client.api.exec_create(self.id, command, stderr=False)
            return bytes(self._client.api.exec_start(execution["Id"]) or b"")
        except APIError:
            return b""

    def _open_logs(self) -> None:
        """Open the logs before the start, so that no container can put a link in their place."""
        paths = {stream: log_path(self._attempt, self._program, stream) for stream in STREAMS}
        if self._role == "api":
            self._api_output = ContainerOutput(self._client, self.id, paths)
            self._stack.enter_context(closing(self._api_output))
        else:
            for stream, path in paths.items():
                self._tool_logs[stream] = self._stack.enter_context(path.open("wb"))

    def _image_sets(self, image: str, variable: str) -> bool:
        entries = self._client.api.inspect_image(image)["Config"].get("Env") or ()
        return any(entry.partition("=")[0] == variable for entry in entries)

    def _choose_user(self, image: str, info: dict[str, Any]) -> str | None:
        """Choose the user to run as, or None for the image's own.

        An API that would run as root runs as us, as under RESTgym, so that the results are ours.
        """
        if self._client.api.inspect_image(image)["Config"].get("User") not in (None, "", "root"):
            for folder in (self._attempt.folder, self._attempt.folder / "logs"):
                self._stack.callback(folder.chmod, folder.stat().st_mode)
                folder.chmod(0o1777)
            return None
        rootless = any("rootless" in option for option in info.get("SecurityOptions") or ())
        return None if rootless or self._role == "tool" else f"{os.getuid()}:{os.getgid()}"

    def _gpu_options(self) -> dict[str, Any]:
        if not self._program.gpu:
            return {}
        if _is_podman(self._client):
            return {"device_requests": [DeviceRequest(driver="cdi", device_ids=[_ALL_GPUS])]}
        return {"device_requests": [DeviceRequest(count=-1, capabilities=[["gpu"]])]}


def create_own_network(client: DockerClient, attempt: Attempt, stack: ExitStack) -> str:
    """Create a way out that no other run shares, and return the network's name."""
    name = f"restmeter-{uuid.uuid4().hex[:12]}"
    podman = _is_podman(client)  # Docker keeps networks apart by itself
    options = {"isolate": "true"} if podman else None
    client.api.create_network(name, driver="bridge", labels=run_labels(attempt), options=options)
    stack.callback(client.api.remove_network, name)
    return name


def _is_podman(client: DockerClient) -> bool:
    return "podman" in str(client.version()).lower()
