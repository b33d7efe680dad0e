"""Builds or pulls the image of an API or a tool."""

import hashlib
import logging
import re
import threading
from pathlib import Path
from typing import Any

from docker import DockerClient
from docker.errors import ImageNotFound, NotFound
from docker.utils.build import tar

from restmeter.errors import RestmeterError
from restmeter.experiment.definition import Api, Program
from restmeter.experiment.engine import explaining_engine_errors
from restmeter.experiment.run_log import last_lines
from restmeter.formats.scratch import ScratchFolder

_USES_CONTEXT = re.compile(r"^\s*(COPY|ADD)\b|--mount", re.IGNORECASE | re.MULTILINE)
_one_at_a_time = threading.Lock()

log = logging.getLogger("restmeter")


def program_key(program: Program) -> str:
    """`apis/NAME` or `tools/NAME`, since an API and a tool may have the same name."""
    return f"{'apis' if isinstance(program, Api) else 'tools'}/{program.name}"


def image_name(program: Program) -> str:
    """The image that the user named, or the tag that we give to what a Dockerfile builds."""
    if not program.dockerfile:
        return str(program.image)
    name = "-".join(re.findall(r"[a-z0-9]+", program_key(program).lower()))
    source = hashlib.sha256(repr((str(program.dockerfile), str(program.context))).encode())
    return f"localhost/restmeter-{name}:{source.hexdigest()[:12]}"


def build_or_pull(client: DockerClient, program: Program, results: Path) -> str | None:
    """Get a program's image, and return why that failed, if it did.

    An image that is here already is not pulled again.
    """
    try:
        with _one_at_a_time, explaining_engine_errors():
            if program.dockerfile:
                _build(client, program, program.dockerfile, results)
            else:
                _pull(client, image_name(program))
    except RestmeterError as error:
        verb = f"build {program.dockerfile}" if program.dockerfile else f"pull {program.image}"
        return f"cannot {verb}: {error}"
    return None


def digests(client: DockerClient, program: Program) -> dict[str, Any]:
    """The name, id and digests of a program's image, which are stored with each run."""
    try:
        found = client.api.inspect_image(name := image_name(program))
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
    log.info("building %s", program_key(program))
    text = dockerfile.read_text(encoding="utf-8-sig", errors="replace")
    name, said = ".restmeter.Dockerfile", ""
    with ScratchFolder() as empty:
        # A checkout is large, and most of its Dockerfiles are one FROM line.
        root = (program.context or dockerfile.parent) if _USES_CONTEXT.search(text) else empty
        with tar(
            str(root), exclude=_context_exclusions(root, results), dockerfile=(name, text)
        ) as context:
            for event in client.api.build(
                fileobj=context,
                custom_context=True,
                dockerfile=name,
                tag=image_name(program),
                rm=True,
                forcerm=True,
                decode=True,
            ):
                said = (said + event.get("stream", "") + event.get("error", ""))[-4000:]
                if "error" in event:
                    raise RestmeterError(f"its log ends:\n{last_lines(said, 12)}")


def _context_exclusions(root: Path, results: Path) -> list[str]:
    """The patterns to leave out of a build: those of .dockerignore, and the results folder."""
    path = root / ".dockerignore"
    lines = path.read_text(errors="replace").splitlines() if path.is_file() else []
    patterns = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    return patterns + ([str(results.relative_to(root))] if root in results.parents else [])
