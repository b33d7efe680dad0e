"""The name of a run, as `--name` gives it."""

from typing import NamedTuple

from restmeter.errors import RestmeterError
from restmeter.proxy_addons.folder import is_folder_name


class RunName(NamedTuple):
    """What a run is known by in a study, and its folders in a results tree."""

    api: str
    tool: str
    run: str


def parse_run_name(text: object, *, for_folders: bool = False) -> RunName:
    """Read `API/TOOL/RUN`. A run that is about to be recorded needs names fit `for_folders`."""
    parts = text.split("/") if isinstance(text, str) else []
    wrong = f"--name is {text!r}, but must be API/TOOL/RUN, as in petstore/schemathesis/1."
    if len(parts) != len(RunName._fields) or not all(parts):
        raise RestmeterError(wrong)
    if for_folders and not all(map(is_folder_name, parts)):
        raise RestmeterError(f"{wrong} Each part must be able to name a folder.")
    return RunName(*parts)
