"""One `[apis.NAME]` or `[tools.NAME]` table, over what a checkout says about that name."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from restmeter.errors import RestmeterError, warn
from restmeter.experiment.definition import Program, Tool
from restmeter.experiment.ready_made.recipes import RECIPES
from restmeter.experiment.variables import YIELDING
from restmeter.protos.sources import describes_grpc
from restmeter.proxy_addons.reflection import ASKED

P = TypeVar("P", bound=Program)

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
_COMMAND_KEYS = (
    *("folder", "auth", "keep_host"),
    *("classes", "code", "code_include", "code_exclude", "per_request"),
)


def build_program(
    kind: type[P],
    name: str,
    table: Mapping[str, Any],
    inherited: Mapping[str, Any],
    limits: Mapping[str, float],
    where: str,
) -> P:
    """An enabled program, from its checked table over the `limits` over what it `inherited`."""
    if not _NAME.fullmatch(name):
        raise RestmeterError(
            f"{where}: {name!r} cannot be a name, because names become folders. Use up to 64 "
            "letters, digits, '.', '-' and '_', and start and end with a letter or a digit."
        )
    fields = {**inherited, **limits}
    if "image" in table:
        fields.update(dockerfile=None, context=None, version=None)
    if "use" in table:
        fields.update(_ready_made(table, where))
    fields.update(table)
    if kind is Tool and "folder" in table:
        fields["shares_folder"] = True
    _heed_requirements(fields, inherited, table, where)
    if "spec" in table:
        fields.update(_sort_specifications(table["spec"], where))
    fields.pop("enabled", None)
    for size in ("cpus", "memory_gb"):
        if size in limits or size in table:  # what the user says is also the limit
            fields.pop(f"max_{size}", None)
    if (dockerfile := fields.get("dockerfile")) and not fields.get("context"):
        fields["context"] = dockerfile.parent
    program = kind(name=name, **fields)
    if problem := _contradiction(program, table):
        raise RestmeterError(f"{where}: {problem}")
    return program


def _ready_made(table: Mapping[str, Any], where: str) -> dict[str, Any]:
    """The fields of the tool that `use` names."""
    if table["use"] not in RECIPES:
        raise RestmeterError(
            f"{where}: use is {table['use']!r}, but the ready-made tools are {', '.join(RECIPES)}."
        )
    if own := [key for key in ("command", "image", "dockerfile") if key in table]:
        raise RestmeterError(
            f"{where}: it has both use and {own[0]}. Keep one. To add arguments, set args."
        )
    recipe = RECIPES[table["use"]]
    if not re.fullmatch(r"\d[\w.+!-]*", version := table.get("version", recipe.version)):
        raise RestmeterError(
            f'{where}: version is {version!r}, but must be like "{recipe.version}".'
        )
    plain = {"dockerfile": None, "context": None, "gpu": False, "outbound_network": False}
    return plain | {"command": recipe.command, "version": version, "restart": True}


def _heed_requirements(
    fields: dict[str, Any], inherited: Mapping[str, Any], table: Mapping[str, Any], where: str
) -> None:
    """Warn where the table denies what a manifest requires. Its own `gpu` is taken on trust."""
    for key, what in (("gpu", "a GPU"), ("outbound_network", "the internet")):
        if inherited.get(key) and table.get(key) is False:
            warn("%s: its manifest requires %s, so without that it may do worse.", where, what)
    if "gpu" in table:
        fields.pop("min_gpus", None)


def _sort_specifications(given: Sequence[Path | str], where: str) -> dict[str, Any]:
    """The fields of an API for the entries of its `spec`."""
    paths = [entry for entry in given if isinstance(entry, Path)]
    protos = tuple(filter(describes_grpc, paths))
    openapi = [path for path in paths if path not in protos]
    if openapi[1:]:
        raise RestmeterError(
            f"{where}: spec has {openapi[0].name} and {openapi[1].name}, but an API has one "
            "OpenAPI file. Keep one."
        )
    return {"spec": next(iter(openapi), None), "protos": protos, "reflection": ASKED in given}


def _contradiction(program: Program, table: Mapping[str, Any]) -> str | None:
    """Why settings that are each right cannot go together, if they cannot."""
    if program.image and program.dockerfile:
        return "it has both an image and a dockerfile. Keep one."
    if not program.is_container and not program.command:
        ready = f" Or set use to {' or '.join(RECIPES)}."
        return "nothing says how to start it. Give it an image, a dockerfile or a command." + (
            ready * isinstance(program, Tool)
        )
    if program.context and not program.dockerfile:
        return "context is where a dockerfile is built. Add the dockerfile, or remove context."
    if program.dockerfile and not program.dockerfile.is_file():
        return f"{program.dockerfile} does not exist. Add it, or set enabled to false."
    if both := sorted(program.env.keys() & set(program.pass_env)):
        return f"{both[0]} is in both env and pass_env. Keep one."
    if "use" in table and (own := [name for name in YIELDING if name in program.pass_env]):
        return f"a ready-made tool takes no {own[0]} from pass_env. Set it in env."
    if "${API_PORT}" in " ".join(program.command) and (
        program.is_container or isinstance(program, Tool)
    ):
        return "only an API that is a plain command has ${API_PORT}. A tool calls ${PORT}."
    if program.is_container:
        for key in _COMMAND_KEYS:
            if key in table:
                return f"{key} is for a plain command, but this is a container. Remove {key}."
    elif keys := [key for key in ("privileged", "keep_recorder") if table.get(key)]:
        return f"{keys[0]} is for a container, but this is a plain command. Remove {keys[0]}."
    elif table.get("outbound_network") is False:
        return (
            "a plain command cannot be kept off the network. "
            "Remove outbound_network, or give it an image or a dockerfile."
        )
    return None
