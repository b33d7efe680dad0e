"""Finds what coverage reports call a file of a diff. Either path may start further up."""

from collections.abc import Collection
from pathlib import Path

from restmeter.proxy_addons.coverage.go.runtime import import_path


def measured_name(path: str | None, measured: Collection[str]) -> str | None:
    """None if no report has the file, or if it is not clear which of theirs it is."""
    if path is None or path in measured:
        return path
    if path.endswith(".go") and Path(path).is_file() and (folder := import_path(Path(path).parent)):
        return name if (name := folder + Path(path).name) in measured else None

    def may_be_same(name: str) -> bool:
        return not (Path(name).exists() and Path(path).exists()) or Path(name).samefile(path)

    if shorter := [name for name in measured if path.endswith(f"/{name}") and may_be_same(name)]:
        return max(shorter, key=len)
    end = "/" + "/".join(part for part in path.split("/") if part != "..")
    longer = sorted(
        (name for name in measured if name.endswith(end) and may_be_same(name)), key=len
    )
    # All of a Go module's names start with the module's own, so the shortest has nothing more.
    return longer[0] if len(longer) == 1 or (longer and path.endswith(".go")) else None
