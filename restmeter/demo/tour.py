"""Records each bundled client against a fresh API, into a folder laid out like a real study's."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import count
from pathlib import Path

from restmeter.demo import API_NAME, SPECIFICATION
from restmeter.demo.api import running_api
from restmeter.demo.clients import REQUESTS, TOOLS, drive
from restmeter.demo.proxy import recording
from restmeter.errors import RestmeterError
from restmeter.formats.scratch import ScratchFolder
from restmeter.proxy_addons.api_output import API_LOG, SERVER_LOG, TIMES_SUFFIX

log = logging.getLogger("restmeter")

STUDY = "study.duckdb"
REPORT = "report.html"
_MARKER = "made-by-restmeter-demo.txt"
_MARKER_TEXT = "Each `restmeter demo` adds one run per client here. The folder is safe to delete.\n"


def record_demo(out: Path) -> Path:
    """Add one run for each client under `out`, and return the results tree.

    Nothing is ever deleted: a second call adds `run-2`, with seed 2.
    """
    results = out / "results"
    try:
        _prepare_folder(out)
        number = next(n for n in count(1) if not any(results.glob(f"{API_NAME}/*/run-{n}")))
        log.info("Recording %d requests from each client: %s", REQUESTS, ", ".join(TOOLS))
        with ThreadPoolExecutor(len(TOOLS)) as pool:
            list(pool.map(lambda tool: _record_run(results, tool, number), TOOLS))
    except OSError as error:
        raise RestmeterError(
            f"cannot run the demo in {out}: {error}. Try another folder: restmeter demo --out DIR"
        ) from error
    return results


def _prepare_folder(out: Path) -> None:
    """Mark the folder as the demo's, and copy the specification into it.

    Demo runs must never be mixed into someone's real results.
    """
    taken = [out / name for name in ("results", "apis", STUDY, REPORT) if (out / name).exists()]
    if taken and not (out / _MARKER).exists():
        raise RestmeterError(
            f"{taken[0]} was not made by the demo, so nothing was written. "
            "Try a new folder: restmeter demo --out DIR"
        )
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARKER).write_text(_MARKER_TEXT, encoding="utf-8")
    specifications = out / "apis" / API_NAME / "specifications"
    specifications.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(SPECIFICATION, specifications / f"{API_NAME}-openapi.json")


def _record_run(results: Path, tool: str, number: int) -> None:
    """Record one client. The recorder follows the API's log, and notes when each part came."""
    name = f"{API_NAME}/{tool}/run-{number}"
    folder, logs = results / name, results / name / "logs"
    logs.mkdir(parents=True)
    with (
        ScratchFolder() as scratch,
        running_api(api_log := scratch / "api.log") as target,
        recording(target, folder, name, logs / "proxy.log", api_log) as proxy,
    ):
        try:
            drive(tool, proxy, seed=number)
        except (OSError, HTTPException, ValueError) as error:
            raise RestmeterError(
                f"the demo's {tool} got no usable answer through the proxy ({error}). See {logs}."
            ) from error
    for suffix in ("", TIMES_SUFFIX):  # it is all the API's output, so it goes where that is kept
        (folder / (SERVER_LOG + suffix)).rename(folder / (API_LOG + suffix))
