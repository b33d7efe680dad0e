"""Works out how to build `restgym/api-base`, which a checkout defines and its APIs start from."""

import re
from dataclasses import replace
from pathlib import Path

from docker.errors import NotFound

from restmeter.errors import RestmeterError
from restmeter.experiment.builds import Build
from restmeter.experiment.engine import Engine

_BASE = re.compile(r"(?:docker\.io/)?restgym/api-base(?::([\w.-]+))?")
_DEFINITION = "infrastructure/api/Dockerfile"
_OURS = "restmeter.base"  # a label
_FLAGS = re.IGNORECASE | re.MULTILINE


def defined_by_checkout(client: Engine, wanted: Build) -> list[Build]:
    """The base images to build before `wanted`, whose context may be a RESTgym checkout."""
    definition = wanted.context / _DEFINITION
    found = filter(None, map(_BASE.fullmatch, wanted.bases)) if definition.is_file() else ()
    builds = []
    for match in found:
        if _is_the_users(client, match[0]):
            continue
        base = Build(match[0], definition, wanted.context, labels={_OURS: "true"})
        if chosen := _for_tag(base, match[1] or "latest"):
            builds.append(replace(chosen, context=_context_of(chosen)))
        else:
            raise RestmeterError(
                f"it starts from {match[0]}, but {definition} has neither a stage of that tag's "
                "name nor one ARG for Java's version. Build that image first: ./restgym.sh b"
            )
    return builds


def _for_tag(base: Build, tag: str) -> Build | None:
    """The build that gives a tag such as `java17`, or None if the Dockerfile does not tell."""
    if tag == "latest":
        return base
    if re.search(rf"^\s*FROM\s.*\sAS\s+{re.escape(tag)}\s*$", base.text, _FLAGS):
        return replace(base, target=tag)
    declared = re.findall(r"^\s*ARG\s+(\w*(?:java|jdk|jre)\w*)(?:=(\S*))?", base.text, _FLAGS)
    names = {name for name, default in declared if re.fullmatch(r"[\d\"']*", default)}
    version = re.fullmatch(r"java(\d+)", tag)
    if version and len(names) == 1:
        return replace(base, arguments={names.pop(): version[1]})
    return None


def _context_of(base: Build) -> Path:
    """The folder that has what the Dockerfile copies: the checkout, or one on the way to it."""
    folders = [base.context, base.dockerfile.parents[1], base.dockerfile.parent]
    named = list(filter(None, base.copied))
    return max(folders, key=lambda folder: sum(any(folder.glob(source)) for source in named))


def _is_the_users(client: Engine, image: str) -> bool:
    """Whether an image is here that we did not build, and so must not replace."""
    try:
        return _OURS not in (client.api.inspect_image(image)["Config"].get("Labels") or {})
    except NotFound:
        return False
