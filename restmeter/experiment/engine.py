"""Finds Docker or Podman, and tells our containers from everyone else's."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
from docker.errors import APIError, DockerException, NotFound

from restmeter.errors import RestmeterError
from restmeter.experiment.definition import Attempt

RESULTS_LABEL, RUN_LABEL = "restmeter.results", "restmeter.run"
_ENGINE_TIMEOUT_S = 300
_NO_ENGINE_ADVICE = (
    "Start Docker, or Podman's service (systemctl --user start podman.socket), or set DOCKER_HOST "
    "to its socket. APIs and tools that are plain commands need no engine."
)


def connect() -> docker.DockerClient:
    """Connect to the engine at DOCKER_HOST, or else at the first usual socket that answers."""
    named = os.environ.get("DOCKER_HOST")
    hosts = [named] if named else [f"unix://{path}" for path in _usual_sockets() if path.exists()]
    problems = []
    for host in hosts:
        try:
            environment = {**os.environ, "DOCKER_HOST": host}
            return docker.from_env(environment=environment, timeout=_ENGINE_TIMEOUT_S)
        except (DockerException, OSError) as error:
            denied = "Permission denied" in str(error)
            problems.append(f"{host} {'may not be used by you' if denied else 'does not answer'}")
    found = "; ".join(problems) or "neither Docker's nor Podman's socket exists"
    raise RestmeterError(f"found no container engine: {found}. {_NO_ENGINE_ADVICE}")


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


def remove_labelled(
    client: docker.DockerClient, results: Path, runs: Collection[str] | None
) -> None:
    """Remove the containers and networks of these runs, or of all in the results folder."""

    def is_meant(found: dict[str, str] | None) -> bool:
        found = found or {}
        ours = found.get(RESULTS_LABEL) == str(results.resolve())
        return ours and (runs is None or found.get(RUN_LABEL) in runs)

    # Tools first, since a tool lives in its API's network namespace.
    listed = client.api.containers(all=True, filters={"label": RESULTS_LABEL})
    for container in sorted(listed, key=lambda c: c["Labels"].get("restmeter.role") == "api"):
        if is_meant(container["Labels"]):
            remove_container(client, container["Id"])
    for network in client.api.networks(filters={"label": RESULTS_LABEL}):
        if is_meant(network.get("Labels")):
            with suppress(NotFound):
                client.api.remove_network(network["Name"])


def remove_container(client: docker.DockerClient, name: str) -> None:
    with suppress(APIError):  # it has ended already. Podman's removal would wait 10 s otherwise.
        client.api.kill(name)
    with suppress(NotFound):
        client.api.remove_container(name, v=True, force=True)
