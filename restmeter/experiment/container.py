"""An API or a tool that is a container."""

import math
import os
import time
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

from docker.errors import APIError, NotFound
from docker.types import DeviceRequest, Mount

from restmeter.experiment import specifications
from restmeter.experiment.container_output import STREAMS, ContainerOutput
from restmeter.experiment.definition import Attempt, Program
from restmeter.experiment.engine import ROLE_LABEL, Engine, remove_container, run_labels
from restmeter.experiment.restgym_images import Replacement
from restmeter.experiment.run_log import log_path
from restmeter.experiment.running_program import Launch
from restmeter.experiment.variables import HOST
from restmeter.proxy_addons.coverage.jvm.runtime import KEEP_FRAMES

RECORDER_PORT = 9090
_KILLED_STATUS = 137
_ALL_GPUS = "nvidia.com/gpu=all"
_HOST_NAME = "restmeter-run"


class Container:
    """The container of one run's API or tool, as a `RunningProgram`.

    It is removed, with its logs kept, when `stack` closes.
    """

    def __init__(
        self, client: Engine, attempt: Attempt, program: Program, stack: ExitStack
    ) -> None:
        self._client, self._attempt, self._program, self._stack = client, attempt, program, stack
        self._role = "api" if program is attempt.api else "tool"
        self._state: dict[str, Any] = {}
        self._api_output: ContainerOutput | None = None
        self._tool_logs: dict[str, BinaryIO] = {}
        self._log_starts = dict.fromkeys(STREAMS, 0)  # after the output of those that it replaced
        self._starts = 0
        self._run_folder = f"/results/{attempt.api.name}/{attempt.tool.name}/{attempt.run}"
        self.id = f"restmeter-{self._role}-{uuid.uuid4().hex[:12]}"

    def create(
        self,
        image: str,
        launch: Launch,
        specs: Path | None,
        network: dict[str, Any],
        replacement: Replacement | None = None,
        *,
        is_restgyms: bool = False,
    ) -> None:
        """Create the container, with its limits and the run's folder mounted. It is not started."""
        attempt, program = self._attempt, self._program
        mounts = [Mount(self._run_folder, str(attempt.folder), "bind")]
        if specs:
            mounts.append(Mount(specifications.MOUNT_POINT, str(specs), "bind", read_only=True))
        self._open_logs()
        self._launch, self._defaults = launch, self._default_variables(image, bool(replacement))
        self._options = dict(
            image=image,
            name=self.id,
            labels=run_labels(attempt) | {ROLE_LABEL: self._role},
            mounts=mounts,
            user=self._choose_user(image, is_restgyms),
            nano_cpus=round(min(program.cpu_limit, self._client.cpus) * 1e9),
            mem_limit=round(program.memory_limit_gb * 2**30),
            memswap_limit=round(program.memory_limit_gb * 2**30),
            privileged=program.privileged,
            security_opt=[] if program.privileged else ["no-new-privileges"],
            use_config_proxy=False,
            **(gpu_options(self._client) if program.gpu else {}),
            **own_host_name(network),
        )
        self._stack.callback(remove_container, self._client, self.id)
        self._create()
        self._stack.callback(self.save_logs)
        if replacement:
            self._client.api.put_archive(self.id, "/", replacement.archive)

    def start(self) -> None:
        if self._starts and self._launch(self._starts) != self._launch(0):
            self._replace()
        if self._api_output and self._client.is_podman:
            self._api_output.listen()
        self._client.api.start(self.id)
        self._starts += 1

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
        if grace_s < 1:  # an engine waits only for whole seconds
            return self._signal_then_kill(grace_s)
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
                file.seek(self._log_starts[stream])
                file.writelines(pieces)
                file.flush()

    def execute(self, command: list[str]) -> bytes:
        """Run a command inside, and return its output, which is empty if it could not start."""
        try:
            execution = self._client.api.exec_create(self.id, command, stderr=False)
            return bytes(self._client.api.exec_start(execution["Id"]) or b"")
        except APIError:
            return b""

    def hand_over_results(self) -> None:
        """Make ours what root has written, which we could not delete otherwise."""
        if os.getuid() and not self._client.is_rootless:
            self.execute(["chown", "-hR", f"{os.getuid()}:{os.getgid()}", self._run_folder])

    def _signal_then_kill(self, grace_s: float) -> bool:
        with suppress(APIError):  # it has ended meanwhile
            self._client.api.kill(self.id, "TERM")
            time.sleep(grace_s)
            self._client.api.kill(self.id)
        self._client.api.stop(self.id, timeout=0)
        return self.status() != _KILLED_STATUS

    def _open_logs(self) -> None:
        """Open the logs before the start, so that no container can put a link in their place."""
        paths = {stream: log_path(self._attempt, self._program, stream) for stream in STREAMS}
        if self._role == "api":
            self._api_output = ContainerOutput(self._client, self.id, paths)
            self._stack.enter_context(closing(self._api_output))
        else:
            for stream, path in paths.items():
                self._tool_logs[stream] = self._stack.enter_context(path.open("wb"))

    def _create(self) -> None:
        command, environment = self._launch(self._starts)
        self._client.containers.create(
            command=command or None, environment=self._defaults | environment, **self._options
        )

    def _replace(self) -> None:
        """Make a tool's container anew, since its command cannot be changed."""
        self.save_logs()
        self._log_starts = {stream: file.tell() for stream, file in self._tool_logs.items()}
        remove_container(self._client, self.id)
        self._create()

    def _default_variables(self, image: str, keeps_frames: bool) -> dict[str, str]:
        """What keeps an API's log timely and its stack traces whole, unless its image sets it."""
        wanted = {"PYTHONUNBUFFERED": "1"} if self._role == "api" else {}
        wanted |= {"JAVA_TOOL_OPTIONS": KEEP_FRAMES} if keeps_frames else {}
        taken = self._client.variables_set_by(image)
        return {name: value for name, value in wanted.items() if name not in taken}

    def _choose_user(self, image: str, is_restgyms: bool) -> str | None:
        """Choose the user to run as, or None for the image's own.

        An API that would run as root runs as us, so that the results are ours. RESTgym's images
        need root, to start their databases.
        """
        if self._client.api.inspect_image(image)["Config"].get("User") not in (None, "", "root"):
            for folder in (self._attempt.folder, self._attempt.folder / "logs"):
                self._stack.callback(folder.chmod, folder.stat().st_mode)
                folder.chmod(0o1777)
            return None
        stays_root = is_restgyms or self._role == "tool" or self._client.is_rootless
        return None if stays_root else f"{os.getuid()}:{os.getgid()}"


def gpu_options(client: Engine) -> dict[str, Any]:
    """The options that give a container all GPUs."""
    if client.is_podman:
        return {"device_requests": [DeviceRequest(driver="cdi", device_ids=[_ALL_GPUS])]}
    return {"device_requests": [DeviceRequest(count=-1, capabilities=[["gpu"]])]}


def own_host_name(network: dict[str, Any]) -> dict[str, Any]:
    """A container's `network` options, with a host name that resolves if it has no network.

    Docker gives it none, and many Java programs end if they cannot look theirs up.
    """
    if network.get("network_mode") != "none":
        return network
    return network | {"hostname": _HOST_NAME, "extra_hosts": {_HOST_NAME: HOST}}


def create_own_network(client: Engine, attempt: Attempt, stack: ExitStack) -> str:
    """Create a way out that no other run shares, and return the network's name."""
    name = f"restmeter-{uuid.uuid4().hex[:12]}"
    options = {"isolate": "true"} if client.is_podman else None  # Docker keeps networks apart
    client.api.create_network(name, driver="bridge", labels=run_labels(attempt), options=options)
    stack.callback(client.api.remove_network, name)
    return name
