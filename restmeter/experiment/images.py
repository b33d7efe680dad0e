"""Builds or pulls the image of an API or a tool."""

import hashlib
import logging
import re
import threading
from pathlib import Path
from typing import Any

from docker.errors import ImageNotFound, NotFound

from restmeter.errors import RestmeterError
from restmeter.experiment import base_images
from restmeter.experiment.builds import Build, build
from restmeter.experiment.definition import Api, Program
from restmeter.experiment.engine import Engine, explaining_engine_errors
from restmeter.experiment.run_log import last_lines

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


def build_or_pull(client: Engine, program: Program, results: Path, built: set[str]) -> None:
    """Get a program's image, or raise why that failed.

    An image that is here already is not pulled again. `built` has the base images that were built
    for other programs, and gains this one's.
    """
    try:
        with _one_at_a_time, explaining_engine_errors():
            if program.dockerfile:
                context = program.context or program.dockerfile.parent
                own = Build(image_name(program), program.dockerfile, context)
                for base in base_images.defined_by_checkout(client, own):
                    if base.tag not in built:
                        log.info("building %s", base.tag)
                        build(client, base, results)
                        built.add(base.tag)
                log.info("building %s", program_key(program))
                build(client, own, results)
            else:
                pull(client, image_name(program))
    except RestmeterError as error:
        verb = f"build {program.dockerfile}" if program.dockerfile else f"pull {program.image}"
        raise RestmeterError(f"cannot {verb}: {error}") from None


def digests(client: Engine, program: Program) -> dict[str, Any]:
    """The name, id and digests of a program's image, which are stored with each run."""
    try:
        found = client.api.inspect_image(name := image_name(program))
    except NotFound:
        raise RestmeterError(f"the image of {program.name}, {name}, is not here.") from None
    return {"name": name, "id": found["Id"], "digests": found.get("RepoDigests") or []}


def pull(client: Engine, name: str) -> None:
    """Pull an image, unless it is here."""
    try:
        client.api.inspect_image(name)
    except (ImageNotFound, NotFound):
        log.info("pulling %s", name)
        for event in client.api.pull(name, stream=True, decode=True):
            if "error" in event:
                raise RestmeterError(last_lines(event["error"], 5).strip()) from None
