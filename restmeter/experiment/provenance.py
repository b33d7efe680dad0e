"""What a run keeps of its origin: its commands, files, images, limits and machine."""

import hashlib
import os
import platform
import re
import socket
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from restmeter.experiment import program_files, run_log
from restmeter.experiment.definition import Attempt, Program, Tool
from restmeter.experiment.plan import MachineSize
from restmeter.experiment.ready_made.installing import PACKAGE_LIST, installed
from restmeter.formats.command_secrets import masked_command
from restmeter.formats.hashes import hashes_by_name, is_code


class ProvenanceCollector:
    """Collects the facts of one attempt as it goes. `facts` is saved in runner.json."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, experiment = attempt, attempt.experiment
        self._hashed: list[tuple[list[Path], dict[str, str]]] = []
        self._cpu_at_start: tuple[float, float] | None = None
        self._engine_cpus = 0
        size = MachineSize.here()
        self.facts: dict[str, Any] = {
            "seed": attempt.seed,
            "experiment_seed": experiment.seed,
            "restmeter": metadata.version("restmeter"),
            "specification": self._hash(program_files.specification_files(attempt.api)),
            "machine": {
                "host": socket.gethostname(),
                "system": f"{platform.system()} {platform.release()} {platform.machine()}",
                "processor": _processor(),
                "cpus": size.cpus,
                "memory_gb": round(size.memory_gb, 1),
                "engine": None,
            },
            "load": None,
        }

    def note_engine(self, title: str, cpus: int) -> None:
        self.facts["machine"]["engine"], self._engine_cpus = title, cpus

    def note_program(
        self, program: Program, written: list[str], ran: list[str], image: str | None
    ) -> None:
        """Keep what the API or the tool is about to be started with."""
        named = program_files.files_of(program, written, self._attempt.api, self._attempt.tool)
        files, version = self._hash(named), program.version
        if isinstance(program, Tool) and program.use:
            home = installed(program)
            files |= hashes_by_name([home / PACKAGE_LIST], home)
        elif not image and (executable := program_files.executable_of(ran)):
            files |= hashes_by_name([executable], executable.parent)
        if isinstance(program, Tool) and not (version or image):  # an API's script is its server
            script = program_files.executable_of(ran) or program.folder / ran[0]
            version = _version_of_script(script, program.name)
        settings = repr(sorted(program.env.items())).encode()  # some may be secret
        self.facts["tool" if isinstance(program, Tool) else "api"] = {
            "command": masked_command(written),
            "ran": masked_command(ran),
            "version": version,
            "image": image,
            "env": f"sha256:{hashlib.sha256(settings).hexdigest()}" if program.env else None,
            "files": files,
            "limits": {
                "cpus": min(program.cpu_limit, self._engine_cpus) if image else None,
                "memory_gb": program.memory_limit_gb if image else None,
                "gpu": program.gpu,
                "outbound_network": program.outbound_network or not program.is_container,
            },
        }

    def note_tool_start(self) -> None:
        self._cpu_at_start = _cpu_seconds()

    def note_tool_end(self) -> None:
        """Keep the machine's load, which recorder ran, and which files have changed meanwhile."""
        is_ours = run_log.is_recorded_by_restmeter(self._attempt.folder)
        self.facts["api"]["recorder"] = "restmeter" if is_ours else "RESTgym"
        if self._cpu_at_start:
            busy, total = (a - b for a, b in zip(_cpu_seconds(), self._cpu_at_start, strict=True))
            self.facts["load"] = {
                "cpu_busy": round(min(max(busy / total, 0), 1), 3) if total > 0 else None,
                "load_average": round(os.getloadavg()[0], 2),
            }
        changed = set()
        for paths, before in self._hashed:
            now = hashes_by_name(paths, self._attempt.experiment.folder)
            changed |= {name for name, digest in before.items() if now.get(name) != digest}
        folder = self._attempt.experiment.folder
        for name in changed - self.facts["specification"].keys():
            if not (is_code(Path(name)) or (folder / name).is_dir()):  # a log or a database
                changed.remove(name)
                for role in ("api", "tool"):
                    self.facts[role]["files"].pop(name, None)
        if changed:
            self.facts["changed_during_run"] = sorted(changed)

    def _hash(self, paths: list[Path]) -> dict[str, str]:
        hashes = hashes_by_name(paths, self._attempt.experiment.folder)
        self._hashed.append((paths, dict(hashes)))
        return hashes


def _cpu_seconds() -> tuple[float, float]:
    """The time that all CPUs have been busy, and the time that they have had."""
    times = psutil.cpu_times()._asdict()
    total = sum(seconds for kind, seconds in times.items() if not kind.startswith("guest"))
    return total - times["idle"] - times.get("iowait", 0), total


def _processor() -> str | None:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return found[1]
    return platform.processor() or None


def _version_of_script(script: Path, tool: str) -> str | None:
    """The version of the Python package that installed this command, if one did.

    It may only start the tool, as pytest does, so it is named unless the tool's name has it.
    """
    places = [str(path) for path in script.resolve().parents[0].parent.glob("lib/*/site-packages")]
    for package in metadata.distributions(path=places):
        if script.name in package.entry_points.select(group="console_scripts").names:
            is_named = package.name.lower() in tool.lower()
            return package.version if is_named else f"{package.version} of {package.name}"
    return None
