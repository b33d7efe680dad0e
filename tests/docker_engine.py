"""A real Docker Engine for tests, apart from any that the machine has.

It has a network, a host name and a store of its own. So it reaches nothing, and to restmeter it is
like an engine in a virtual machine. Its images are copied from Podman, and kept between sessions.
"""

import fcntl
import itertools
import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import needs

PROGRAMS = Path("/usr/local/lib/restmeter-docker")  # .ci/install-tools fills it
_PATIENCE = 120
_APART = 'mount -t tmpfs tmpfs /run && ip link set lo up && hostname test-engine && exec "$@"'


def path():
    """The PATH on which `docker` is this engine's own command."""
    return f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}{os.pathsep}/usr/sbin"


def docker(host, *arguments, **options):
    command = [PROGRAMS / "docker", f"--host={host}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


@contextmanager
def service(stores):
    """Yields the value for DOCKER_HOST. `stores` is a folder to keep images in."""
    as_root = [] if os.getuid() == 0 else ["sudo", "--non-interactive"]
    if not (PROGRAMS / "dockerd").exists():
        needs.missing("needs the Docker that .ci/install-tools unpacks")
    if subprocess.run([*as_root, "unshare", "--net", "true"], capture_output=True).returncode:
        needs.missing("needs root, to start Docker in a network of its own")
    with _free_store(stores) as store, tempfile.TemporaryDirectory() as folder:
        host, settings, log = f"unix://{folder}/s", Path(folder, "daemon.json"), Path(folder, "log")
        settings.write_text(json.dumps(_settings(host, store, folder)))
        command = [*as_root, "env", f"PATH={path()}", "unshare", "--mount", "--net", "--uts"]
        command += ["sh", "-c", _APART, "-", "dockerd", f"--config-file={settings}"]
        with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
            try:
                deadline = time.monotonic() + _PATIENCE
                while docker(host, "version").returncode:
                    assert process.poll() is None, log.read_text()
                    assert time.monotonic() < deadline
                    time.sleep(0.1)
                yield host
            finally:
                process.terminate()


def _settings(host, store, folder):
    return {
        "hosts": [host],
        "group": str(os.getgid()),
        "data-root": str(store),
        "exec-root": "/run/docker",
        "pidfile": f"{folder}/pid",
        "deprecated-key-path": f"{folder}/key.json",
        "cgroup-parent": f"/restmeter-test-{store.name}",
        "default-ulimits": {"nofile": {"Name": "nofile", "Soft": 4096, "Hard": 4096}},
        **dict.fromkeys(["iptables", "ip6tables", "ip-forward", "ip-masq"], False),
    }


@contextmanager
def _free_store(stores):
    """A store that no other engine is using, since tests run side by side."""
    for number in itertools.count():
        with (stores / f"docker-{number}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield stores / f"docker-{number}"
            return
