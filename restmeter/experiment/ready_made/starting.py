"""What a ready-made tool is told beyond a run's variables."""

import os
from contextlib import ExitStack

from restmeter.experiment.definition import Attempt
from restmeter.experiment.ready_made.installing import installed
from restmeter.experiment.ready_made.recipes import RECIPES
from restmeter.experiment.ready_made.specification import as_one_file
from restmeter.formats.scratch import ScratchFolder


def own_variables(attempt: Attempt, known: dict[str, str], stack: ExitStack) -> dict[str, str]:
    """The variables that replace or join the `known` ones. Their files last as `stack` does."""
    assert attempt.api.spec
    programs = installed(attempt.tool) / "bin"
    address, flat = (
        f"{known['HOST']}:{known['PORT']}",
        RECIPES[str(attempt.tool.use)].needs_flat_spec,
    )
    spec = stack.enter_context(ScratchFolder()) / f"{attempt.api.name}.json"
    spec.write_text(as_one_file(attempt.api.spec, address, known["BASE_PATH"], flat=flat))
    return {
        "PYTHON": str(programs / "python"),
        "PATH": os.pathsep.join([str(programs), *os.get_exec_path()]),
        "SPEC": str(spec),
        "PYTHONHASHSEED": known["SEED"],  # or the order of its sets would vary under one seed
        "no_proxy": ",".join(filter(None, [known["HOST"], os.environ.get("no_proxy")])),
    }
