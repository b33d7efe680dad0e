"""A real container engine for tests, and images that are made without a registry.

Each image is put together from this machine's own programs, and tagged by what went into it, so
that later test sessions and other workers find it ready. `podman image prune --all --filter
label=restmeter.test` removes them.
"""

import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import docker_engine
import needs
import pytest

ROOT = Path(__file__).parents[1]
PATIENCE = 600
ENGINES = ["podman", "docker"]
NON_ROOT = "1234:1234"
# The attached images' own Python, which is also the tests' only program inside a container.
RUNTIME = "/opt/restmeter/runtime"
PYTHON = [f"{RUNTIME}/ld.so", "--library-path", f"{RUNTIME}/lib", f"{RUNTIME}/python", "-I"]
_SHARED = Path(tempfile.gettempdir(), f"restmeter-test-images-{os.getuid()}")
# Podman's defaults do not work inside another container, which is where CI may run.
_CONF = """[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
exit_command_delay = 5
"""
_FOR_WHEELS = ["libpthread.so.0", "libdl.so.2", "librt.so.1", "libutil.so.1", "libstdc++.so.6"]
# Stands in for the wheels of the other Pythons.
_ANY_COVERAGE = ["--python-version=3.9", "--platform=any", "--only-binary=:all:", "coverage<7.11"]
_JAVA_MODULES = "java.se,jdk.unsupported,jdk.management,jdk.zipfs,jdk.net,jdk.crypto.ec"
_JAVA_MODULES += ",jdk.httpserver"


@functools.cache
def engine():
    """Its command. Also sets CONTAINERS_CONF, for every process that the tests start."""
    needs.program("podman")
    _SHARED.mkdir(exist_ok=True)
    if "CONTAINERS_CONF" not in os.environ and shutil.which("runc"):
        with _lock("conf"):
            if not (_SHARED / "containers.conf").exists():
                (_SHARED / "containers.conf").write_text(_CONF)
        os.environ["CONTAINERS_CONF"] = str(_SHARED / "containers.conf")
    result = subprocess.run(["podman", "info"], capture_output=True, text=True)
    if result.returncode:
        needs.missing(f"needs a Podman that works: {result.stderr}")
    return "podman"


def podman(*arguments, check=True):
    return _run(engine(), *arguments, check=check)


def ask(*arguments, check=True):
    """Runs the command of the engine in use."""
    return _run("docker" if is_docker_in_use() else engine(), *arguments, check=check)


@contextmanager
def container(image, *options, command=()):
    """Started without a network, and removed afterwards. Yields its name."""
    name = f"restmeter-test-{uuid.uuid4().hex[:12]}"
    try:
        ask("run", "-d", "--name", name, "--network=none", *options, on_engine(image), *command)
        yield name
    finally:
        ask("kill", name, check=False)
        ask("rm", "--force", name, check=False)
    assert name not in ask("ps", "--all", "--format={{.Names}}").stdout


@contextmanager
def in_use(name):
    """Has restmeter use one of `ENGINES` for the block. Yields its address."""
    engine()
    started = docker_engine.service(_SHARED) if name == "docker" else _podman_service()
    with started as host, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", host)
        if name == "docker":
            patch.setenv("PATH", docker_engine.path())
        yield host


def on(*names):
    """Runs a test on these engines, through its module's `engine` fixture."""
    return pytest.mark.parametrize("engine", names, indirect=True, scope="module")


def is_docker_in_use():
    return os.environ["PATH"].startswith(str(docker_engine.PROGRAMS))


def on_engine(tag):
    """Copies an image from Podman to the engine in use, if that lacks it. Returns the tag."""
    host = os.environ.get("DOCKER_HOST")
    if is_docker_in_use() and docker_engine.docker(host, "image", "inspect", tag).returncode:
        with subprocess.Popen([engine(), "save", "--quiet", tag], stdout=subprocess.PIPE) as saving:
            docker_engine.docker(host, "load", stdin=saving.stdout, check=True)
    return tag


@contextmanager
def _podman_service():
    """Podman's Docker-like service, on a socket of its own. Yields the value for DOCKER_HOST."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/podman.sock"
        command = [engine(), "system", "service", "--time=0", f"unix://{path}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                deadline = time.monotonic() + PATIENCE
                while not _listens(path):
                    assert process.poll() is None, "Podman's service ended"
                    assert time.monotonic() < deadline
                    time.sleep(0.05)
                yield f"unix://{path}"
            finally:
                process.kill()


def _listens(path):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(path) == 0


def build(name, dockerfile, files=None):
    """The tag of an image from this Dockerfile. `files` maps names in its context to paths."""
    files = files or {}

    def fill(context):
        (context / "Dockerfile").write_text(dockerfile)
        for target, source in files.items():
            shutil.copy(source, context / target)

    return _cached(name, [dockerfile, *files, *files.values()], fill)


@functools.cache
def python_image():
    """Stands in for python:3.12-slim: `python3`, pip and its wheels, and /bin/sh."""
    wanted = [
        line
        for line in (ROOT / "constraints.txt").read_text().splitlines()
        if line.startswith(("coverage==", "mitmproxy==", "pyarrow==", "uvloop=="))
    ]

    def fill(context):
        root, stdlib = context / "root", Path(sysconfig.get_path("stdlib"))
        python = Path(sys.executable).resolve()
        unused = shutil.ignore_patterns("*-packages", "test", "config-3*", "*.pyc", "sitecustom*")
        shutil.copytree(stdlib, root / stdlib.relative_to("/"), ignore=unused)
        libc = Path(re.findall(r"/\S+/libc\.so\.6", _run("ldd", python).stdout)[0])
        programs = [python, Path("/bin/sh"), *map(libc.with_name, _FOR_WHEELS)]
        _copy_programs(root, programs, stdlib.glob("lib-dynload/*.so"))
        (root / "bin/python3").symlink_to(python)
        pip = [sys.executable, "-m", "pip", "--quiet"]
        _run(*pip, "wheel", "-c", ROOT / "constraints.txt", "-w", root / "wheels", *wanted)
        _run(*pip, "download", "--no-deps", "-d", root / "wheels", *_ANY_COVERAGE)
        shutil.copytree(Path(sysconfig.get_path("purelib"), "pip"), root / "tools/pip")
        (context / "Dockerfile").write_text(
            "FROM scratch\nCOPY root /\n"
            "ENV PATH=/bin PYTHONPATH=/tools PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels\n"
        )

    return _cached("python", [sys.version, *wanted, *_FOR_WHEELS, *_ANY_COVERAGE], fill)


@functools.cache
def schemathesis_image():
    """Has `schemathesis` on its PATH, and no command of its own."""
    constraints = ROOT / "constraints.txt"
    wanted = re.findall(r"^schemathesis==\S+", constraints.read_text(), re.MULTILINE)
    dockerfile = (
        f"FROM {python_image()}\nCOPY tools /tools\nCOPY schemathesis /bin/\nWORKDIR /tmp\n"
    )

    def fill(context):
        pip = [sys.executable, "-m", "pip", "--quiet", "install", "-c", constraints]
        _run(*pip, "--target", context / "tools", *wanted)
        script = context / "schemathesis"
        script.write_text(
            "#!/bin/python3\nfrom schemathesis.cli import schemathesis\nschemathesis()\n"
        )
        script.chmod(0o755)
        (context / "Dockerfile").write_text(dockerfile)

    return _cached("schemathesis", [dockerfile, *wanted], fill)


@functools.cache
def java_image():
    """A JRE and its C library: no compiler, no shell, no Python."""
    jlink = Path(needs.program("jlink")).resolve()

    def fill(context):
        root = context / "root"
        _run(jlink, "--add-modules", _JAVA_MODULES, "--output", root / "java")
        _copy_programs(root, [], [root / "java/bin/java", *root.glob("java/lib/**/*.so")])
        (context / "Dockerfile").write_text("FROM scratch\nCOPY root /\nENV PATH=/java/bin\n")

    return _cached("java", [str(jlink), _JAVA_MODULES], fill)


@functools.cache
def restgym_system_image():
    """Stands in for Ubuntu 22.04 with what RESTgym adds: bash, a JRE and mitmproxy 6.0.2."""
    import mitmdumps

    programs = [Path(needs.program(name)) for name in ("bash", "chown", "mkdir", "sleep")]
    dockerfile = (
        f"FROM {java_image()} AS java\nFROM {python_image()}\nCOPY --from=java / /\nCOPY root /\n"
        "ENV PATH=/bin:/usr/bin:/java/bin PYTHONPATH=/mitmproxy\n"
    )

    def fill(context):
        root = context / "root"
        _copy_programs(root, programs, [])
        [packages] = mitmdumps.old_mitmdump(_SHARED).parents[1].glob("lib/*/site-packages")
        shutil.copytree(packages, root / "mitmproxy")
        _run(sys.executable, "-m", "compileall", "-qs", root, root / "mitmproxy", check=False)
        (root / "bin").mkdir(exist_ok=True)
        (root / "bin/mitmdump").write_text(
            "#!/bin/python3\nfrom mitmproxy.tools.main import mitmdump\nmitmdump()\n"
        )
        (root / "bin/mitmdump").chmod(0o755)
        (context / "Dockerfile").write_text(dockerfile)

    return _cached("restgym-system", [dockerfile, mitmdumps.LIBRARIES, *programs], fill)


def node_image(files):
    """Node.js and its C library, with the folder `files` as /app: no shell, no Python."""
    node = Path(needs.program("node")).resolve()
    sources = sorted(path for path in files.rglob("*") if path.is_file())

    def fill(context):
        _copy_programs(context / "root", [node], [])
        shutil.copytree(files, context / "root/app")
        (context / "Dockerfile").write_text(
            f"FROM scratch\nCOPY root /\nWORKDIR /app\nUSER {NON_ROOT}\nENV PATH={node.parent}\n"
            'EXPOSE 8000\nCMD ["node", "server.js"]\n'
        )

    return _cached("node", [str(node), *sources], fill)


@functools.cache
def spring_image():
    """The Spring example as its owner would ship it, for a user who is not root."""
    import spring_example

    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", "api.jar"]
    dockerfile = (
        f"FROM {java_image()}\nCOPY api.jar /app/\nWORKDIR /app\nUSER {NON_ROOT}\n"
        f"EXPOSE 8080\nENTRYPOINT {json.dumps(command)}\n"
    )
    return build("spring", dockerfile, {"api.jar": spring_example.build_jar()})


@functools.cache
def attached_spring_image():
    return attached("spring-attached", spring_image(), "--interval", "1s")


@functools.cache
def attached_etcd_image():
    """A real gRPC server, with etcdctl beside it."""
    url = "http://127.0.0.1:2379"
    dockerfile = (
        f"FROM {python_image()}\nCOPY etcd etcdctl /bin/\nEXPOSE 2379\n"
        f'CMD ["etcd", "--listen-client-urls={url}", "--advertise-client-urls={url}"]\n'
    )
    files = {name: Path(needs.program(name)) for name in ("etcd", "etcdctl")}
    return attached("etcd-attached", build("etcd", dockerfile, files))


def attached(name, base, *options):
    """The tag of what `restmeter attach BASE OPTIONS` builds into."""
    with tempfile.TemporaryDirectory() as made:
        fixed = ["--engine", engine(), "--python-image", python_image(), "--out", made]
        _run(sys.executable, "-m", "restmeter", "attach", base, *fixed, *options)
        files = sorted(path for path in Path(made).rglob("*") if path.is_file())
        return _cached(name, files, lambda to: shutil.copytree(made, to, dirs_exist_ok=True))


def _cached(name, inputs, fill):
    """`inputs` are texts and files. `fill` writes the build context, if it comes to a build."""
    digest = hashlib.sha256()
    for part in inputs:
        digest.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    tag = f"localhost/restmeter-test-{name}:{digest.hexdigest()[:12]}"
    engine()
    with _lock(name):
        if podman("image", "exists", tag, check=False).returncode:
            with tempfile.TemporaryDirectory() as context:
                fill(Path(context))
                options = ["--network=none", "--pull-never", "--force-rm", "--label=restmeter.test"]
                podman("build", *options, "--tag", tag, context)
    return tag


def _copy_programs(root, programs, users):
    """Copy `programs`, and the libraries that they and `users` load, to the same places."""
    listed = _run("ldd", *programs, *users, check=False).stdout
    libraries = re.findall(r"(/\S+) \(0x", listed)
    for path in {Path(os.path.normpath(path)) for path in [*programs, *libraries]}:
        if not path.is_relative_to(root):
            (root / path.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / path.relative_to("/"))
    (root / "tmp").mkdir(exist_ok=True)
    (root / "tmp").chmod(0o1777)


@contextmanager
def _lock(name):
    with (_SHARED / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _run(*command, check=True):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, errors="replace", timeout=PATIENCE
    )
    assert not (check and result.returncode), f"{command}\n{result.stdout}\n{result.stderr}"
    return result
