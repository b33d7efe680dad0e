"""Copies this Python, the packages of requirements.txt and their C libraries into one folder.

Started through its own loader, the copy needs nothing from the image around it. This file runs in
the first stage of an attached image's build, with the standard library alone.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_UNUSED = ("site-packages", "dist-packages", "test", "idlelib", "ensurepip", "config-3*", "*.pyc")
_IMPORTS = """
import importlib.util, ctypes, ssl, mitmproxy.master
from mitmproxy.addons import core, next_layer, proxyserver, script, tlsconfig
if importlib.util.find_spec("pyarrow"):
    import pyarrow.parquet
"""
_PIP = [sys.executable, "-m", "pip", "install", "--no-cache-dir", "--no-compile"]
_PYTHONS = [f"3.{minor}" for minor in range(9, 16)]
_PLATFORMS = {"gnu": ("manylinux_2_28", "manylinux2014"), "musl": ("musllinux_1_2",)}


def bundle(requirements: Path, root: Path, coverage: str | None = None) -> None:
    """Build the runtime under `root`, which the image's next stage copies, and check it.

    `coverage` is the requirement for coverage.py, if the API may be in Python.
    """
    os.umask(0o022)
    home = root / "opt/restmeter/runtime"
    (home / "lib").mkdir(parents=True)
    (root / "mounts/results").mkdir(parents=True)
    (root / "mounts/results").chmod(0o1777)

    subprocess.run([*_PIP, "--target", home / "packages", "-r", requirements], check=True)
    unused = shutil.ignore_patterns(*_UNUSED, "sitecustomize.py")
    shutil.copytree(sysconfig.get_path("stdlib"), home / "stdlib", ignore=unused)
    shutil.copy(sys.executable, home / "python")
    (home / "python._pth").write_text("stdlib\nstdlib/lib-dynload\npackages\n../app\n")

    loader = re.findall(r"/\S*/ld-\S*\.so\S*", Path("/proc/self/maps").read_text())[0]
    shutil.copy(loader, home / "ld.so")
    for binary in [Path(sys.executable), *home.rglob("*.so*")]:
        listed = subprocess.run([loader, "--list", binary], capture_output=True, text=True).stdout
        for name, path in re.findall(r"^\s*([^/\s]+) => (/\S+)", listed, re.MULTILINE):
            if not path.startswith(str(home)) and not (home / "lib" / name).exists():
                shutil.copy(path, home / "lib" / name)

    # Proves that the copy runs, and compiles the modules that each start needs.
    python: list[str | Path] = [home / "ld.so", "--library-path", home / "lib", home / "python"]
    subprocess.run([*python, "-I", "-c", _IMPORTS], check=True, env={})
    if coverage:
        _fetch_coverage(coverage, home / "coverage")


def _fetch_coverage(requirement: str, folder: Path) -> None:
    """Get a copy for each Python that the API's image may have, since this stage cannot see it."""

    def fetch(version: str, libc: str) -> None:
        tags = [f"--platform={tag}_{platform.machine()}" for tag in _PLATFORMS[libc]]
        wheel = ["--no-deps", "--only-binary=:all:", f"--python-version={version}", *tags]
        target = f"--target={folder}/{version}-{libc}"
        subprocess.run([*_PIP, "--quiet", *wheel, target, requirement], check=True)

    with ThreadPoolExecutor(4) as pool:
        for fetching in [pool.submit(fetch, v, libc) for v in _PYTHONS for libc in _PLATFORMS]:
            fetching.result()


if __name__ == "__main__":
    bundle(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
