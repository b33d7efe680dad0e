"""What a program is told about its run, in its environment and as ${NAME} in its command."""

import math
import os
import re
import sys
from collections.abc import Collection, Sequence

from restmeter.errors import RestmeterError
from restmeter.experiment import specifications
from restmeter.experiment.definition import Attempt, Program, Tool
from restmeter.proxy_addons.api_process import UNSHOWN_VARIABLE
from restmeter.proxy_addons.entry import REFLECTION_VARIABLE

HOST = "127.0.0.1"
# Programs may have their own use for these names. So they replace no value that a program has, and
# an API gets them only as ${NAME}.
YIELDING = ("BASE_PATH", "SEED")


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
    added = attempt.tool.args_for(attempt.api) if program is attempt.tool else ()
    return [*(program.command or (of_image if added else ())), *added]


def exported_to(program: Program) -> dict[str, str]:
    """Those of our own variables that a plain command inherits in place of the run's."""
    inherits = not (program.is_container or (isinstance(program, Tool) and program.use))
    return {name: os.environ[name] for name in YIELDING if inherits and name in os.environ}


def command_and_environment(
    program: Program, command: Sequence[str], known: dict[str, str], of_image: Collection[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """A program's command and environment, with the `known` variables filled in.

    Any other ${NAME} is left for a shell to see. `of_image` names those that its image sets.
    """
    if cause := explain_missing_variables(program):
        raise RestmeterError(cause)

    def fill(text: str, values: dict[str, str]) -> str:
        if "${SPEC}" in text and "SPEC" not in values:
            raise RestmeterError(f"{program.name} uses ${{SPEC}}. Give the API a spec.")
        left = [name for name in YIELDING if _is_assigned(name, text)]
        values = {name: value for name, value in values.items() if name not in left}
        return re.sub(r"\$\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)

    known = known | exported_to(program)
    own = {name: fill(value, known) for name, value in program.env.items()}
    passed = {name: os.environ[name] for name in program.pass_env}
    values = {name: text for name, text in known.items() if name not in passed} | {
        name: own[name] for name in own.keys() & YIELDING
    }
    untold = {name for name in YIELDING if name in of_image or not isinstance(program, Tool)}
    told = {name: text for name, text in known.items() if name not in untold}
    return [fill(word, values) for word in command], told | own | passed


def _is_assigned(name: str, script: str) -> bool:
    """Whether a shell's script gives the variable a value of its own."""
    return bool(
        re.search(rf"\b(for|read) +{name}\b|(?<![\w-]){name}=(?![\"']?\$\{{{name}\}})", script)
    )
