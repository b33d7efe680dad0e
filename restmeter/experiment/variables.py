"""What a program is told about its run, in its environment and as ${NAME} in its command."""

import math
import os
import re
import sys
from collections.abc import Sequence

from restmeter.errors import RestmeterError
from restmeter.experiment import specifications
from restmeter.experiment.definition import Attempt, Program, Tool
from restmeter.proxy_addons.api_process import UNSHOWN_VARIABLE
from restmeter.proxy_addons.entry import REFLECTION_VARIABLE

HOST = "127.0.0.1"
# Programs may have their own use for these names. So a table's `env` goes before them, and an API
# has them only as ${NAME}.
_YIELDING = {"BASE_PATH", "SEED"}


def format_minutes(seconds: float) -> str:
    return f"{seconds / 60:.9f}".rstrip("0").rstrip(".")


def run_variables(attempt: Attempt, program: Program, **ports: int) -> dict[str, str]:
    """The variables that a program gets for this run, with the given `ports` among them."""
    budget_s, spec = attempt.experiment.budget_s, specifications.path_for_tool(attempt)
    known = {"API": attempt.api.name, "TOOL": attempt.tool.name, "RUN": attempt.run, "HOST": HOST}
    known |= {"SEED": str(attempt.seed), "BASE_PATH": specifications.base_path(attempt)}
    known |= {name: str(port) for name, port in ports.items()}
    if program is attempt.api:
        known[UNSHOWN_VARIABLE] = "1"
    if not program.is_container:
        known |= {"TIME_BUDGET": format_minutes(budget_s), "PYTHON": sys.executable}
        return known | ({"SPEC": str(spec)} if spec else {})
    # Whole minutes, since RESTgym's tools do shell arithmetic on them.
    known["TIME_BUDGET"] = str(math.ceil(budget_s / 60))
    if program is attempt.tool:
        known["PYTHON"] = "python3"
        known |= {"SPEC": specifications.path_in_container(attempt.api)} if spec else {}
    elif attempt.api.reflection:
        known[REFLECTION_VARIABLE] = "1"
    return known


def explain_missing_variables(program: Program) -> str | None:
    """A message that names what `pass_env` lists and the environment lacks, or None."""
    if missing := [name for name in program.pass_env if name not in os.environ]:
        return f"{program.name} needs {', '.join(missing)} from the environment. Export it first."
    return None


def written_command(attempt: Attempt, program: Program, of_image: Sequence[str] = ()) -> list[str]:
    """A program's command for this API, or else its image's, with no variable filled in."""
    tool = attempt.tool
    added = [*tool.args, *tool.api_args.get(attempt.api.name, ())] if program is tool else []
    return [*(program.command or (of_image if added else ())), *added]


def command_and_environment(
    program: Program, command: Sequence[str], known: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    """A program's command and environment, with the `known` variables filled in.

    Any other ${NAME} is left for a shell to see.
    """
    if cause := explain_missing_variables(program):
        raise RestmeterError(cause)

    def fill(text: str, values: dict[str, str]) -> str:
        if "${SPEC}" in text and "SPEC" not in values:
            raise RestmeterError(f"{program.name} uses ${{SPEC}}. Give the API a spec.")
        return re.sub(r"\$\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)

    own = {name: fill(value, known) for name, value in program.env.items()}
    passed = {name: os.environ[name] for name in program.pass_env}
    values = {name: text for name, text in known.items() if name not in passed} | {
        name: own[name] for name in _YIELDING & own.keys()
    }
    told = {n: text for n, text in known.items() if isinstance(program, Tool) or n not in _YIELDING}
    return [fill(word, values) for word in command], told | own | passed
