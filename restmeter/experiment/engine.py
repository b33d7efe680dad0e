"""Finds Docker or Podman, and tells our containers from everyone else's."""

import os
import socket
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import docker
from docker.context import ContextAPI
from docker.context.config import get_current_context_name
from docker.errors import APIError, DockerException, NotFound

from restmeter.errors import RestmeterError
from restmeter.experiment.definition import Attempt

RESULTS_LABEL, RUN_LABEL, ROLE_LABEL = "restmeter.results", "restmeter.run", "restmeter.role"
_ENGINE_TIMEOUT_S = 300
_NO_ENGINE_ADVICE = (
    "Start Docker, or Podman's service (systemctl --user start podman.socket), or set DOCKER_HOST "
    "to its socket. APIs and tools that are plain commands need no engine."
)


class Engine(docker.DockerClient):  # type: ignore[misc]
    """A connection to an engine, until `close`."""

    # What makes the `docker` command use this same engine.
    command_variables: dict[str, str]

    @cached_property
    def _about(self) -> dict[str, Any]:
        return dict(self.version())

    @cached_property
    def _host(self) -> dict[str, Any]:
        return dict(self.info())

    @property
    def is_podman(self) -> bool:
        return "podman" in str(self._about).lower()

    @property
    def title(self) -> str:
        return f"{'Podman' if self.is_podman else 'Docker'} {self._about['Version']}"

    @property
    def cpus(self) -> int:
        return int(self._host["NCPU"])

    @property
    def is_rootless(self) -> bool:
        return any("rootless" in option for option in self._host.get("SecurityOptions") or ())

    @property
    def shares_our_network(self) -> bool:
        """Whether host networking leads to this machine's loopback.

        It does not from a virtual machine, which has a name or a kernel of its own, nor under
        rootless Docker.
        """
        info = self._host
        return (
            sys.platform == "linux"
            and (info["Name"], info["KernelVersion"]) == (socket.gethostname(), os.uname().release)
            and (self.is_podman or not self.is_rootless)
        )

    def variables_set_by(self, image: str) -> set[str]:
        entries = self.api.inspect_image(image)["Config"].get("Env") or ()
        return {entry.partition("=")[0] for entry in entries}


class _Address(NamedTuple):
    """Where an engine may be. `tls` is set only by a Docker context."""

    host: str
    context: str | None = None
    tls: Any = None


def connect() -> Engine:
    """Connect to the engine that the `docker` command would use, or else to a usual socket."""
    problems = []
    for host, context, tls in _addresses():
        variables = {"DOCKER_CONTEXT": context} if context else {"DOCKER_HOST": host}
        try:
            options = {"base_url": host, "tls": tls}
            if not context:
                options = docker.utils.kwargs_from_env({**os.environ, **variables})
            client = Engine(
                **options, timeout=_ENGINE_TIMEOUT_S, use_ssh_client=host.startswith("ssh://")
            )
        except (DockerException, OSError) as error:
            denied = "Permission denied" in str(error)
            name = f"{host}, of the Docker context {context}," if context else host
            problems.append(f"{name} {'may not be used by you' if denied else 'does not answer'}")
        else:
            client.command_variables = variables
            return client
    found = "; ".join(problems) or "neither Docker's nor Podman's socket exists"
    raise RestmeterError(f"found no container engine: {found}. {_NO_ENGINE_ADVICE}")


def _addresses() -> list[_Address]:
    """An engine that a variable names stands alone. Docker's current context only goes first."""
    if host := os.environ.get("DOCKER_HOST"):
        return [_Address(host)]
    usual = [_Address(f"unix://{path}") for path in _usual_sockets() if path.exists()]
    named = os.environ.get("DOCKER_CONTEXT")
    if (name := named or get_current_context_name()) == "default":
        return usual
    try:
        context = ContextAPI.get_context(name)
    except Exception as error:  # the SDK raises a bare one for a damaged file
        raise RestmeterError(f"cannot read the Docker context {name}: {error}") from None
    if named and not context:
        raise RestmeterError(
            f"DOCKER_CONTEXT is {name!r}, which `docker context ls` does not list."
        )
    chosen = [_Address(context.Host, name, context.TLSConfig)] if context else []
    return chosen if named else chosen + usual


def _usual_sockets() -> list[Path]:
    own = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    desktop = [Path.home() / ".docker" / name / "docker.sock" for name in ("run", "desktop")]
    dockers = [Path("/var/run/docker.sock"), own / "docker.sock", *desktop]
    sockets = [*dockers, own / "podman/podman.sock", Path("/run/podman/podman.sock")]
    return [path for path in sockets if os.access(path.parent, os.X_OK)]


@contextmanager
def explaining_engine_errors() -> Iterator[None]:
    """Turn what the engine or the system raises in the block into a RestmeterError."""
    try:
        yield
    except APIError as error:
        raise RestmeterError(f"the container engine says: {error.explanation or error}") from error
    except (DockerException, OSError) as error:
        raise RestmeterError(str(error)) from error


def run_labels(attempt: Attempt) -> dict[str, str]:
    """The labels that tie a container or a network to its results folder and its run."""
    return {RESULTS_LABEL: str(attempt.experiment.results.resolve()), RUN_LABEL: attempt.run}


@contextmanager
def passing_container(
    client: Engine, results: Path, image: str, command: Sequence[str], **options: Any
) -> Iterator[Any]:
    """Yield a container without a network, not yet started, by which to look into an image."""
    container = client.containers.create(
        image,
        command[1:],
        entrypoint=command[:1],
        labels={RESULTS_LABEL: str(results.resolve())},
        network_mode="none",
        **options,
    )
    try:
        yield container
    finally:
        remove_container(client, container.id)


def output_in_image(
    client: Engine, results: Path, image: str, command: Sequence[str], **options: Any
) -> bytes | None:
    """What a short command prints in an image, or None if it fails or cannot be started."""
    with suppress(APIError), passing_container(client, results, image, command, **options) as box:
        box.start()
        if box.wait()["StatusCode"] == 0:
            return bytes(box.logs(stderr=False))
    return None


def remove_labelled(client: Engine, results: Path, runs: Collection[str] | None) -> None:
    """Remove the containers and networks of these runs, or of all in the results folder."""

    def is_meant(found: dict[str, str] | None) -> bool:
        found = found or {}
        ours = found.get(RESULTS_LABEL) == str(results.resolve())
        return ours and (runs is None or found.get(RUN_LABEL) in runs)

    # Tools first, since a tool lives in another container's network.
    listed = client.api.containers(all=True, filters={"label": RESULTS_LABEL})
    for container in sorted(listed, key=lambda c: c["Labels"].get(ROLE_LABEL) != "tool"):
        if is_meant(container["Labels"]):
            remove_container(client, container["Id"])
    for network in client.api.networks(filters={"label": RESULTS_LABEL}):
        if is_meant(network.get("Labels")):
            with suppress(NotFound):
                client.api.remove_network(network["Name"])


def remove_container(client: Engine, name: str) -> None:
    with suppress(APIError):  # it has ended already. Podman's removal would wait 10 s otherwise.
        client.api.kill(name)
    with suppress(NotFound):
        client.api.remove_container(name, v=True, force=True)
