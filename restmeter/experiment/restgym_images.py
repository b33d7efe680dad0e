"""Puts restmeter's recorder and sampler into a container of one of RESTgym's images.

The image stays as it is, and so does the way that it starts: only the script that its mitmdump
stores requests with, and those that take its coverage, are written over in the container.
"""

import io
import json
import re
import shutil
import tarfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docker.errors import APIError

from restmeter import proxy_addons
from restmeter.errors import warn
from restmeter.experiment.engine import Engine, passing_container
from restmeter.formats.scratch import ScratchFolder
from restmeter.proxy_addons.coverage.jvm.renderer import NoRenderer, compile_renderer

_HOME = "opt/restmeter-recorder"
_CLASSES = "/api/classes"
_USUAL_AGENT_PORT = "12345"
_RECORDER = f"""import sys
sys.path.insert(0, "/{_HOME}")
from restmeter_proxy_addons.restgym_script import load, running
"""
_NO_SAMPLE = "#!/bin/sh\n# restmeter takes the samples.\n"
_NO_SAMPLING = f"{_NO_SAMPLE}while :; do sleep 3600; done\n"  # its end might count as a failure
_AGENT = re.compile(r"org\.jacoco\.agent-([\d.]+)-runtime\.jar=(\S*)")
_CLI = re.compile(r"org\.jacoco\.cli-([\d.]+)-nodeps\.jar$")

_lock = threading.Lock()
_known: dict[str, "Replacement | None"] = {}  # by image id


@dataclass(frozen=True)
class Replacement:
    """A tar of the files to put at the root of an image's containers."""

    archive: bytes
    samples: bool  # whether RESTgym's sampler is replaced too


def replacement_for(client: Engine, results: Path, name: str, image: str) -> Replacement | None:
    """What to write over in the API `name`, or None if its image lacks RESTgym's recorder."""
    with _lock:
        if image not in _known:
            with passing_container(client, results, image, ["never-started"]) as container:
                config = client.api.inspect_image(image)["Config"]
                _known[image] = _plan(name, container, config)
        return _known[image]


def is_restgyms(client: Engine, results: Path, image: str) -> bool:
    """Whether an image has RESTgym's recorder."""
    with passing_container(client, results, image, ["never-started"]) as container:
        return bool(_recorder_scripts(_read_files(container, "/infrastructure")))


def _recorder_scripts(files: dict[str, bytes]) -> list[str]:
    stores = re.compile(rb"(?i)insert\s+into\s+interactions")
    return [path for path, data in files.items() if path.endswith(".py") and stores.search(data)]


def _plan(name: str, container: Any, config: dict[str, Any]) -> Replacement | None:
    theirs = _read_files(container, "/infrastructure")
    scripts = dict.fromkeys(_recorder_scripts(theirs), _RECORDER)
    if not scripts:
        return None
    samplers = {
        path: _NO_SAMPLING if re.search(rb"\bwhile\b", data) else _NO_SAMPLE
        for path, data in theirs.items()
        if re.fullmatch(r"infrastructure/jacoco/[^/]+\.sh", path)
    }
    jars = {found[1]: path for path in theirs if (found := _CLI.search(path))}
    options: dict[str, str] = {}
    jar = None
    if samplers and jars and _exists(container, _CLASSES):
        version, port = _agent_of(container, config)
        # The API's own version, since each counts lines and branches a little differently.
        jar = jars.get(version) or jars[max(jars, key=lambda v: list(map(int, v.split("."))))]
        scripts |= samplers
        options = {
            "restmeter_jacoco": f"127.0.0.1:{port}",
            "restmeter_classes": _CLASSES,
            "restmeter_jacoco_cli": f"/{jar}",
        }
    else:
        warn(
            "the image of %s lacks %s, or JaCoCo's jar and scripts in /infrastructure/jacoco. "
            "restmeter records its traffic, and leaves code coverage to the image.",
            *(name, _CLASSES),
        )
    return Replacement(_pack(scripts, options, theirs[jar] if jar else None), bool(jar))


def _agent_of(container: Any, config: dict[str, Any]) -> tuple[str, str]:
    """The version and the port of JaCoCo's agent, by the image's command and its scripts."""
    parts = (config.get(key) or () for key in ("Entrypoint", "Cmd", "Env"))
    text = " ".join(word for part in parts for word in part)
    for script in re.findall(r"(?<![\w.])/[\w./-]+\.sh\b", text):
        text += " " + b"".join(_read_files(container, script).values()).decode(errors="replace")
    agent = _AGENT.search(text)
    port = re.search(r"\bport=(\d+)", agent[2]) if agent else None
    return agent[1] if agent else "", port[1] if port else _USUAL_AGENT_PORT


def _pack(scripts: dict[str, str], options: dict[str, str], cli_jar: bytes | None) -> bytes:
    with ScratchFolder() as scratch:
        package = scratch / "restmeter_proxy_addons"
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(proxy_addons.__file__).parent, package, ignore=caches)
        (package / "restgym_options.json").write_text(json.dumps(options))
        if cli_jar:
            (scratch / "cli.jar").write_bytes(cli_jar)
            with suppress(NoRenderer):  # it is then left to the image's Java
                compile_renderer(package / "coverage/jvm", scratch / "cli.jar")
        files = {path: text.encode() for path, text in scripts.items()}
        for path in filter(Path.is_file, package.rglob("*")):
            files[f"{_HOME}/{path.relative_to(scratch)}"] = path.read_bytes()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        folders = {str(above) for name in files for above in Path(name).parents}
        for folder in sorted(folder for folder in folders if folder.startswith(_HOME)):
            entry = tarfile.TarInfo(folder)
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(entry)
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), 0o755
            entry.mtime = int(time.time())  # mitmdump never loads a script from the year 1970
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def _read_files(container: Any, path: str) -> dict[str, bytes]:
    """The files at or under a path of a container, by their names from that path's last part."""
    try:
        packed = io.BytesIO(b"".join(container.get_archive(path)[0]))
    except APIError:
        return {}
    with tarfile.open(fileobj=packed) as archive:
        files = ((entry.name, entry.isfile() and archive.extractfile(entry)) for entry in archive)
        return {name: file.read() for name, file in files if file}


def _exists(container: Any, path: str) -> bool:
    try:
        return sum(map(len, container.get_archive(path)[0])) > 0
    except APIError:
        return False
