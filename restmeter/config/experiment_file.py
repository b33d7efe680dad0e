"""The models of `experiment.toml`. Their context has the `folder` that its paths start from.

The defaults are those of the dataclasses in `experiment/definition.py`.
"""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from restmeter.config.problems import Problem, unwanted
from restmeter.config.validation import (
    NOT_EMPTY,
    ONE_OR_MANY,
    UNSET,
    Amount,
    Duration,
    Flag,
    Model,
    Text,
    Wants,
    matches,
    satisfies,
)
from restmeter.proxy_addons.reflection import ASKED

_RUN_VARIABLES = ("API", "TOOL", "RUN", "HOST", "PORT", "TIME_BUDGET", "SPEC", "PYTHON", "API_PORT")
_VARIABLE_NAME = "[A-Za-z_][A-Za-z0-9_.-]*"
_SHELL_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"}


def _absolute_path(text: str, info: ValidationInfo) -> Path:
    if "://" in text:
        raise unwanted(text, "a path on this machine, not a URL")
    try:
        return (_base_folder(info) / Path(text).expanduser()).resolve()
    except (OSError, RuntimeError) as error:
        raise unwanted(text, f"a path that can be followed ({error})") from None


def _existing_path(text: str, info: ValidationInfo) -> Path:
    if not (path := _absolute_path(text, info)).exists():
        raise Problem(
            f"is {text!r}, but {path} does not exist. "
            f"Write the path as seen from {_base_folder(info)}."
        )
    return path


def _existing_path_or_reflection(text: str, info: ValidationInfo) -> Path | str:
    return text if text == ASKED else _existing_path(text, info)


def _existing_file(text: str, info: ValidationInfo) -> Path:
    if not (path := _existing_path(text, info)).is_file():
        raise unwanted(text, "a file, not a folder")
    return path


def _existing_folder(text: str, info: ValidationInfo) -> Path:
    if not (path := _existing_path(text, info)).is_dir():
        raise unwanted(text, "a folder, not a file")
    return path


def _base_folder(info: ValidationInfo) -> Path:
    return Path((info.context or {})["folder"])


def _split_command_line(command: object) -> object:
    """Split a command that is one line into its words. It is never given to a shell."""
    if not isinstance(command, str):
        return command
    try:
        words = shlex.split(command)
    except ValueError:
        raise unwanted(command, "a command whose quotes are all closed") from None
    if _SHELL_OPERATORS & set(words):
        raise unwanted(command, 'one program. For a shell, write ["sh", "-c", "..."]')
    return words


def _check_variable_names(names: Any) -> Any:
    """Refuse names that a program cannot be given. What follows a `=` may be a secret."""
    for name in names:
        if not re.fullmatch(_VARIABLE_NAME, name):
            start = "".join(name.partition("=")[:2])
            raise Problem(f"has {start!r}, which is not a variable's name, such as LLM_KEY.")
        if name in _RUN_VARIABLES:
            raise Problem(f"has {name}, but restmeter sets {name} for each run. Remove it.")
    return names


_NO_NUL = satisfies(lambda value: "\0" not in str(value))
_AS_TUPLE = AfterValidator(tuple)
_Word = Annotated[str, _NO_NUL]
_Trimmed = Annotated[Text, _NO_NUL, AfterValidator(lambda text: text.strip()), NOT_EMPTY]
_File = Annotated[_Trimmed, AfterValidator(_existing_file)]
_Folder = Annotated[_Trimmed, AfterValidator(_existing_folder)]
_Paths = Annotated[list[Annotated[_Word, AfterValidator(_existing_path)]], ONE_OR_MANY, _AS_TUPLE]
Globs = Annotated[
    list[_Trimmed], ONE_OR_MANY, _AS_TUPLE, Wants('a list of globs, such as ["**/generated"]')
]
_FromZero = Annotated[int, Field(ge=0), Wants("a whole number, 0 or more, without quotes")]
FromOne = Annotated[int, Field(ge=1), Wants("a whole number, 1 or more, without quotes")]
Command = Annotated[
    list[_Word],
    BeforeValidator(_split_command_line),
    satisfies(lambda words: words and words[0].strip()),
    _AS_TUPLE,
    Wants('a program and its arguments, with every item in quotes, such as ["a", "1"]'),
]
_Arguments = Annotated[
    list[_Word],
    BeforeValidator(_split_command_line),
    _AS_TUPLE,
    Wants('arguments, with every item in quotes, such as ["--workers", "2"]'),
]
_Environment = Annotated[
    dict[
        str,
        Annotated[str | int, _NO_NUL, AfterValidator(lambda v: str(v)), Wants("text in quotes")],
    ],
    AfterValidator(_check_variable_names),
    Wants('a table such as { LOG_LEVEL = "debug" }', secret=True),
]
_PassedVariables = Annotated[
    list[Annotated[str, matches(_VARIABLE_NAME)]],
    ONE_OR_MANY,
    AfterValidator(_check_variable_names),
    _AS_TUPLE,
    Wants('variables\' names without values, such as ["LLM_KEY"]', secret=True),
]


class Limits(Model):
    """The `[limits]` table: how much of the machine the runs may take together."""

    cpus: Amount = UNSET
    memory_gb: Amount = UNSET
    machine_share: Annotated[
        float, Field(gt=0, le=1), Wants("a number above 0 and at most 1, such as 0.8 for 80%")
    ] = UNSET
    parallel: FromOne = UNSET


class ExperimentFile(Model):
    """The top of the file. Each program's table is checked once it is known to be enabled."""

    budget: Duration = UNSET
    repetitions: FromOne = UNSET
    seed: _FromZero = UNSET
    retries: _FromZero = UNSET
    results: Annotated[_Trimmed, AfterValidator(_absolute_path)] = UNSET
    checkout: _Folder = UNSET
    settings: _File = UNSET
    skip: Annotated[
        list[Annotated[list[str], Field(min_length=2, max_length=2)]],
        Wants('a list of pairs, such as [["API", "TOOL"]]'),
    ] = UNSET
    limits: Limits = UNSET
    apis: dict[str, dict[str, Any]] = UNSET
    tools: dict[str, dict[str, Any]] = UNSET


class ProgramTable(Model):
    """The keys that APIs and tools share."""

    enabled: Flag = UNSET
    image: _Trimmed = UNSET
    dockerfile: _File = UNSET
    context: _Folder = UNSET
    command: Command = UNSET
    folder: _Folder = UNSET
    version: Annotated[_Trimmed, Wants('a version in quotes, such as "4.1.0"')] = UNSET
    cpus: Amount = UNSET
    memory_gb: Amount = UNSET
    env: _Environment = UNSET
    pass_env: _PassedVariables = UNSET
    outbound_network: Flag = UNSET
    gpu: Flag = UNSET
    privileged: Flag = UNSET

    @model_validator(mode="before")
    @classmethod
    def _refuse_top_level_keys(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Refuse a key that belongs at the top of the file.

        TOML puts a line that is added at the end of a file into the last table.
        """
        for key in table:
            if key in ExperimentFile.model_fields:
                raise Problem(f"{key} is for the whole experiment. Move it above the first table.")
        return table


class ApiProgramTable(ProgramTable):
    """An `[apis.NAME]` table."""

    spec: Annotated[
        list[Annotated[_Trimmed, AfterValidator(_existing_path_or_reflection)]],
        ONE_OR_MANY,
        Wants(f'a path in quotes, "{ASKED}", or a list of those'),
    ] = UNSET
    ready_path: Annotated[
        _Trimmed, matches("/[!-~]*"), Wants('a path as it stands in a URL, such as "/health"')
    ] = UNSET
    start_timeout_s: Amount = UNSET
    keep_recorder: Flag = UNSET
    classes: Annotated[_Paths, Wants('a list of paths in quotes, such as ["target/classes"]')] = (
        UNSET
    )
    code: Annotated[_Paths, Wants('a list of paths in quotes, such as ["src"]')] = UNSET
    code_include: Globs = UNSET
    code_exclude: Globs = UNSET
    per_request: Flag = UNSET
    keep_host: Flag = UNSET
    auth: _File = UNSET

    @model_validator(mode="before")
    @classmethod
    def _refuse_base_path(cls, table: dict[str, Any]) -> dict[str, Any]:
        if "base_path" in table:
            raise Problem("base_path belongs in restmeter.toml, in a table [api.NAME]. Move it.")
        return table


class ToolProgramTable(ProgramTable):
    """A `[tools.NAME]` table."""

    restart: Flag = UNSET
    use: _Trimmed = UNSET
    args: _Arguments = UNSET
    api_args: Annotated[
        dict[str, _Arguments], Wants('arguments by API, such as { pets = ["--workers", "2"] }')
    ] = UNSET
