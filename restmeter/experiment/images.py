"""Builds or pulls the image of an API or a tool."""

import hashlib
import logging
import re
import tempfile
import threading
from pathlib import Path
from typing import Any

from docker import DockerClient
from docker.errors import ImageNotFound, NotFound
from docker.utils.build import tar

from restmeter.errors import RestmeterError
from restmeter.experiment.definition import Api, Program
from restmeter.experiment.engine import explained
from restmeter.experiment.run_log import last_lines

_USES_CONTEXT = re.compile(r"^\s*(COPY|ADD)\b|--mount", re.IGNORECASE | re.MULTILINE)
_one_at_a_time = threading.Lock()

log = logging.getLogger("restmeter")


def key(program: Program) -> str:
    return f"{'apis' if isinstance(program, Api) else 'tools'}/{program.name}"


def reference(program: Program) -> str:
    if not program.dockerfile:
        return str(program.image)
    name = "-".join(re.findall(r"[a-z0-9]+", key(program).lower()))
    source = hashlib.sha256(repr((str(program.dockerfile), str(program.context))).encode())
    return f"localhost/restmeter-{name}:{source.hexdigest()[:12]}"


def provide(client: DockerClient, program: Program, results: Path) -> str | None:
    """Why it failed, if it did. An image that is here already is not pulled again."""
    try:
        with _one_at_a_time, explained():
            if program.dockerfile:
                _build(client, program, program.dockerfile, results)
            else:
                _pull(client, reference(program))
    except RestmeterError as error:
        verb = f"build {program.dockerfile}" if program.dockerfile else f"pull {program.image}"
        return f"cannot {verb}: {error}"
    return None


def digests(client: DockerClient, program: Program) -> dict[str, Any]:
    try:
        found = client.api.inspect_image(name := reference(program))
    except NotFound:
        raise RestmeterError(f"the image of {program.name}, {name}, is not here.") from None
    return {"name": name, "id": found["Id"], "digests": found.get("RepoDigests") or []}


def _pull(client: DockerClient, name: str) -> None:
    try:
        client.api.inspect_image(name)
    except (ImageNotFound, NotFound):
        log.info("pulling %s", name)
        for event in client.api.pull(name, stream=True, decode=True):
            if "error" in event:
                raise RestmeterError(last_lines(event["error"], 5).strip()) from None


def _build(client: DockerClient, program: Program, dockerfile: Path, results: Path) -> None:
    log.info("building %s", key(program))
    text = dockerfile.read_text(encoding="utf-8-sig", errors="replace")
    name, said = ".restmeter.Dockerfile", ""
    with tempfile.TemporaryDirectory() as empty:
        # A checkout is large, and most of its Dockerfiles are one FROM line.
        root = (program.context or dockerfile.parent) if _USES_CONTEXT.search(text) else Path(empty)
        with tar(str(root), exclude=_ignored(root, results), dockerfile=(name, text)) as context:
            for event in client.api.build(
                fileobj=context,
                custom_context=True,
                dockerfile=name,
                tag=reference(program),
                rm=True,
                forcerm=True,
                decode=True,
            ):
                said = (said + event.get("stream", "") + event.get("error", ""))[-4000:]
                if "error" in event:
                    raise RestmeterError(f"its log ends:\n{last_lines(said, 12)}")


def _ignored(root: Path, results: Path) -> list[str]:
    path = root / ".dockerignore"
    lines = path.read_text(errors="replace").splitlines() if path.is_file() else []
    patterns = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    return patterns + ([str(results.relative_to(root))] if root in results.parents else [])
