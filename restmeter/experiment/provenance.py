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

from restmeter.experiment import program_files
from restmeter.experiment.definition import Attempt, Program, Tool
from restmeter.experiment.plan import MachineSize
from restmeter.experiment.ready_made.installing import PACKAGE_LIST, installed
from restmeter.formats.hashes import hashes_by_name


class Provenance:
    """Collects the facts of one attempt as it goes. `facts` is saved in runner.json."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, experiment = attempt, attempt.experiment
        self._hashed: list[tuple[list[Path], dict[str, str]]] = []
        self._cpu_at_start: tuple[float, float] | None = None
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

    def note_engine(self, title: str) -> None:
        self.facts["machine"]["engine"] = title

    def note_program(
        self, program: Program, written: list[str], ran: list[str], image: str | None
    ) -> None:
        """Keep what the API or the tool is about to be started with."""
        files, version = self._hash(program_files.files_of(program, written)), program.version
        if isinstance(program, Tool) and program.use:
            home = installed(program)
            files |= hashes_by_name([home / PACKAGE_LIST], home)
        elif not image and (executable := program_files.executable_of(ran)):
            files |= hashes_by_name([executable], executable.parent)
        if isinstance(program, Tool) and not (version or image):  # an API's script is its server
            version = _version_of_script(
                program_files.executable_of(ran) or program.folder / ran[0]
            )
        settings = repr(sorted(program.env.items())).encode()  # some may be secret
        self.facts["tool" if isinstance(program, Tool) else "api"] = {
            "command": written,
            "ran": ran,
            "version": version,
            "image": image,
            "env": f"sha256:{hashlib.sha256(settings).hexdigest()}" if program.env else None,
            "files": files,
            "limits": {
                "cpus": max(program.cpus, program.max_cpus),
                "memory_gb": program.memory_limit_gb,
                "gpu": program.gpu,
                "outbound_network": program.outbound_network or not program.is_container,
            },
        }

    def note_tool_start(self) -> None:
        self._cpu_at_start = _cpu_seconds()

    def note_tool_end(self) -> None:
        """Keep how busy the machine was, and which files have changed since they were hashed."""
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


def _version_of_script(script: Path) -> str | None:
    """The version of the Python package that installed this command, if one did."""
    places = [str(path) for path in script.resolve().parents[0].parent.glob("lib/*/site-packages")]
    for package in metadata.distributions(path=places):
        if script.name in package.entry_points.select(group="console_scripts").names:
            return package.version
    return None
