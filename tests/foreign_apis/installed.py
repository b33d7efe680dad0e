"""Other people's APIs and coverage tools, installed once for all test sessions and workers."""

import fcntl
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import needs

_FOLDER = Path(__file__).resolve().parent
_DATA = {"posts": [{"id": 1, "title": "x"}], "comments": [{"id": 1, "postId": 1}], "profile": {}}


@functools.cache
def node_modules():
    """Has json-server, c8, tsc and tsx."""
    command = [needs.program("npm"), "install", "--no-audit", "--no-fund", "--ignore-scripts"]
    return _installed("package.json", command) / "node_modules"


@functools.cache
def kinto_environment():
    """A virtual environment that has Kinto, and neither restmeter nor coverage.py."""
    create = [sys.executable, "-m", "venv", "--without-pip", "venv"]
    install = [sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--quiet"]
    return _installed("requirements.txt", create, [*install, "-r", "requirements.txt"]) / "venv"


def kinto(folder, port):
    """Its command, to be run in `folder`, and its sources there: a copy that a test may edit."""
    environment = kinto_environment()
    (package,) = environment.glob("lib/*/site-packages/kinto")
    shutil.copytree(package, folder / "kinto", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "start.py").write_text("from kinto.__main__ import main\nmain()\n")
    program = [environment / "bin/python", "start.py"]
    setup = ["init", "--backend", "memory", "--cache-backend", "memory", "--host", "127.0.0.1"]
    subprocess.run([*program, *setup, "--ini", "kinto.ini"], cwd=folder, check=True)
    with (settings := folder / "kinto.ini").open() as file:
        text = file.read().replace("= account:admin", "= system.Everyone")
    settings.write_text(text)
    return [*program, "start", "--ini", "kinto.ini", "--port", port], folder / "kinto"


def json_server(folder, port):
    """As `kinto`. The command is `npm start`, and each start has the same data."""
    (folder / "node_modules").symlink_to(node_modules())
    (folder / "server").mkdir()
    shutil.copytree(node_modules() / "json-server/lib", folder / "server/lib")
    shutil.copy(node_modules() / "json-server/package.json", folder / "server")
    (folder / "seed.json").write_text(json.dumps(_DATA))
    start = f"node server/lib/cli/bin.js --quiet --host 127.0.0.1 --port {port} db.json"
    scripts = {"start": f"cp seed.json db.json && {start}"}
    (folder / "package.json").write_text(json.dumps({"scripts": scripts}))
    (folder / ".npmrc").write_text("update-notifier=false\n")
    return ["npm", "start"], folder / "server/lib"


def _installed(listing, *commands):
    digest = hashlib.sha256(sys.version.encode() + (_FOLDER / listing).read_bytes()).hexdigest()
    folder = Path(tempfile.gettempdir(), f"restmeter-test-apis-{os.getuid()}", digest[:12])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            shutil.copy(_FOLDER / listing, folder)
            for command in commands:
                subprocess.run(command, cwd=folder, check=True)
            (folder / "done").touch()
    return folder
