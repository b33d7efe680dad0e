"""Writes an experiment to start from."""

import os
from pathlib import Path

from restmeter.errors import RestmeterError

_PACKAGE = Path(__file__).parents[1]


def write_starter(folder: Path) -> None:
    """Copy the templates of `restmeter init` into a folder.

    If any of its files is there already, none is written.
    """
    files = {
        **_sources_by_target(_PACKAGE / "experiment/templates", folder),
        folder / "apis/calls/openapi.json": _PACKAGE / "demo/openapi.json",
        **_sources_by_target(_PACKAGE / "proxy_addons", folder / "apis/my-api/recorder"),
    }
    for target in files:
        blocked = (above for above in target.parents if os.path.isfile(above))  # noqa: PTH113
        if taken := target if os.path.lexists(target) else next(blocked, None):
            raise RestmeterError(
                f"{taken} already exists, so nothing was written. "
                "Name another folder, as in: restmeter init my-experiment"
            )
    try:
        for target, source in files.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.write(source.read_bytes())
    except OSError as error:
        raise RestmeterError(
            f"cannot write {error.filename or folder}: {error.strerror}. Name another folder."
        ) from None


def _sources_by_target(source: Path, target: Path) -> dict[Path, Path]:
    found = sorted(source.rglob("*"), key=lambda path: (len(path.parts), path))
    return {
        target / path.relative_to(source): path
        for path in found
        if path.is_file() and path.suffix != ".pyc"
    }
