"""One `[apis.NAME]` or `[tools.NAME]` table, over what a checkout says about that name."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from restmeter.config.settings import check_keys
from restmeter.errors import RestmeterError, warn
from restmeter.experiment.definition import Program, Tool
from restmeter.experiment.fields import Table, check_name

P = TypeVar("P", bound=Program)

VARIABLES = ("API", "TOOL", "RUN", "HOST", "PORT", "TIME_BUDGET", "SPEC", "PYTHON", "API_PORT")


def read_program(
    kind: type[P],
    name: str,
    table: Table,
    inherited: Mapping[str, Any],
    limits: Mapping[str, float],
) -> P | None:
    """None if it is switched off, in which case its files need not exist."""
    keys = {field.name for field in dataclasses.fields(kind)} & _READERS.keys()
    check_keys(table.values, {*keys, "enabled"}, table.where)
    fields = {"folder": table.base, **inherited, **limits}
    enabled = fields.pop("enabled", True)
    if not (table.flag("enabled") if "enabled" in table else enabled):
        if table.values and "enabled" not in table:
            warn("%s is disabled in the checkout. Add enabled = true to run it.", table.where)
        return None
    check_name(name, table.where)
    if "image" in table:
        fields.update(dockerfile=None, context=None)
    fields.update({key: _READERS[key](table, key) for key in table.values if key != "enabled"})
    for size in ("cpus", "memory_gb"):
        if size in limits or size in table:  # what the user says is also the limit
            fields.pop(f"max_{size}", None)
    if (dockerfile := fields.get("dockerfile")) and not fields.get("context"):
        fields["context"] = dockerfile.parent
    program = kind(name=name, **fields)
    if problem := _contradiction(program, table):
        raise RestmeterError(f"{table.where}: {problem}")
    return program


def _contradiction(program: Program, table: Table) -> str | None:
    if program.image and program.dockerfile:
        return "it has both an image and a dockerfile. Keep one."
    if not program.is_container and not program.command:
        return "nothing says how to start it. Give it an image, a dockerfile or a command."
    if program.context and not program.dockerfile:
        return "context is where a dockerfile is built. Add the dockerfile, or remove context."
    if program.dockerfile and not program.dockerfile.is_file():
        return f"{program.dockerfile} does not exist. Add it, or set enabled to false."
    if both := sorted(program.env.keys() & set(program.pass_env)):
        return f"{both[0]} is in both env and pass_env. Keep one."
    if "${API_PORT}" in " ".join(program.command) and (
        program.is_container or isinstance(program, Tool)
    ):
        return "only an API that is a plain command has ${API_PORT}. A tool calls ${PORT}."
    if program.is_container:
        for key in ("folder", "classes", "auth"):
            if key in table:
                return f"{key} is for a plain command, but this is a container. Remove {key}."
    elif program.privileged:
        return "privileged is for a container, but this is a plain command. Remove privileged."
    elif table.values.get("outbound_network") is False:
        return (
            "a plain command cannot be kept off the network. "
            "Remove outbound_network, or give it an image or a dockerfile."
        )
    return None


def _env(table: Table, key: str) -> dict[str, str]:
    env = Table(table.values[key], f"{table.where}: {key}", table.base)
    for name, value in env.values.items():
        _check_variable(name, env.where)
        if type(value) not in (str, int) or "\0" in str(value):
            raise env.wrong(name, "text in quotes")
    return {name: str(value) for name, value in env.values.items()}


def _pass_env(table: Table, key: str) -> tuple[str, ...]:
    where = f"{table.where}: {key}"
    # No message here repeats the value, since somebody may have put a secret in it.
    if isinstance(table.values[key], Mapping) or "=" in str(table.values[key]):
        raise RestmeterError(f'{where} takes names without values, such as ["LLM_KEY"].')
    for name in (names := table.texts(key)):
        _check_variable(name, where)
    return names


def _check_variable(name: str, where: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII):
        raise RestmeterError(f"{where}: {name!r} is not a variable's name, such as LLM_KEY.")
    if name in VARIABLES:
        raise RestmeterError(f"{where}: restmeter sets {name} for each run. Remove it.")


def _ready_path(table: Table, key: str) -> str:
    if not re.fullmatch(r"/[!-~]*", path := table.text(key)):
        raise table.wrong(key, 'a path as it stands in a URL, such as "/health"')
    return path


_READERS: dict[str, Callable[[Table, str], object]] = {
    "image": Table.text,
    "command": Table.command,
    "classes": Table.paths,
    "env": _env,
    "pass_env": _pass_env,
    "ready_path": _ready_path,
    **dict.fromkeys(("dockerfile", "spec", "auth"), Table.file),
    **dict.fromkeys(("context", "folder"), Table.folder),
    **dict.fromkeys(("cpus", "memory_gb", "start_timeout_s"), Table.amount),
    **dict.fromkeys(("outbound_network", "gpu", "privileged", "restart"), Table.flag),
}
