"""Gives each ready-made tool a Python environment of its own, in the user's cache."""

import fcntl
import hashlib
import logging
import shutil
import subprocess
import sys
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.experiment.definition import Tool
from restmeter.experiment.ready_made.recipes import RECIPES
from restmeter.experiment.run_log import last_lines
from restmeter.proxy_addons.cache import cache_folder

PACKAGE_LIST = "installed-packages.txt"  # written last, so it also marks a whole installation

log = logging.getLogger("restmeter")


def installed(tool: Tool) -> Path:
    """The environment of a ready-made tool, which is installed first if it is not there."""
    recipe = RECIPES[str(tool.use)]
    requirement = f"{recipe.package}=={tool.version}"
    starter = Path(__file__).with_name(f"{recipe.starter}.py") if recipe.starter else None
    inputs = repr((sys.version, recipe.dependencies, starter and starter.read_bytes()))
    digest = hashlib.sha256(inputs.encode()).hexdigest()[:8]
    home = cache_folder() / "tools" / f"{tool.use}-{tool.version}-{digest}"
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with Path(f"{home}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not ((home / PACKAGE_LIST).exists() and (home / "bin/python").exists()):
                log.info("installing %s into %s", requirement, home)
                _install(home, requirement, recipe.dependencies, starter)
    except OSError as error:
        raise RestmeterError(f"cannot install {requirement}: {error}") from None
    except subprocess.CalledProcessError as error:
        said = last_lines(error.stderr or error.stdout, 5)
        raise RestmeterError(f"cannot install {requirement}:\n{said}") from None
    return home


def _install(
    home: Path, requirement: str, dependencies: tuple[str, ...], starter: Path | None
) -> None:
    _run(sys.executable, "-m", "venv", "--clear", home)
    pip = [home / "bin/python", "-Im", "pip", "--disable-pip-version-check"]
    if dependencies:
        _run(*pip, "install", *dependencies)
    _run(*pip, "install", *["--no-deps"] * bool(dependencies), requirement)
    if starter:
        shutil.copy(starter, next(home.glob("lib/*/site-packages")))
    (home / PACKAGE_LIST).write_text(_run(*pip, "freeze"))


def _run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=True,
    ).stdout
