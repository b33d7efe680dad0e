"""What a ready-made tool is told beyond a run's variables, and the specification that it gets."""

import json
import os
from contextlib import ExitStack

from restmeter.errors import muting_this_thread
from restmeter.experiment.definition import Attempt
from restmeter.experiment.ready_made.installing import installed
from restmeter.formats.scratch import ScratchFolder
from restmeter.openapi import load_specification
from restmeter.openapi.path_items import find_operations
from restmeter.openapi.specification import is_swagger


def own_variables(attempt: Attempt, known: dict[str, str], stack: ExitStack) -> dict[str, str]:
    """The variables that replace or join the `known` ones. Their files last as `stack` does."""
    programs = installed(attempt.tool) / "bin"
    spec = stack.enter_context(ScratchFolder()) / f"{attempt.api.name}.json"
    spec.write_text(_specification(attempt, f"{known['HOST']}:{known['PORT']}", known["BASE_PATH"]))
    return {
        "PYTHON": str(programs / "python"),
        "PATH": os.pathsep.join([str(programs), *os.get_exec_path()]),
        "SPEC": str(spec),
        "no_proxy": ",".join(filter(None, [known["HOST"], os.environ.get("no_proxy")])),
    }


def _specification(attempt: Attempt, address: str, base_path: str) -> str:
    """The API's specification as one JSON file, whose only server is the run's recorder."""
    assert attempt.api.spec
    with muting_this_thread():
        root = json.loads(load_specification(attempt.api.spec).document)
    for found in find_operations(root):
        found.item.pop("servers", None)
        found.operation.pop("servers", None)
    if is_swagger(root):
        root |= {"swagger": "2.0", "host": address, "basePath": base_path or "/"}
        root["schemes"] = ["http"]
    else:
        version = str(root.get("openapi", "3.0"))  # YAML makes a number of 3.1
        root["openapi"] = version + ".0" * (2 - version.count("."))
        root["servers"] = [{"url": f"http://{address}{base_path}"}]
    return json.dumps(root)
