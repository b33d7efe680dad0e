"""Writes a study for other programs. Each kind is a module here, with a `write(session, out)`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from restmeter.errors import RestmeterError

if TYPE_CHECKING:
    from restmeter.metrics.session import Session

KINDS = ("parquet", "restgym", "har", "wfc", "openapi", "package")


def write_export(
    session: "Session",
    kind: str,
    out: Path,
    baselines: tuple[str, ...] = (),
    missing: str | None = None,
) -> None:
    """Write the session's runs to `out`, as one of `KINDS`. Only a package has scores."""
    if kind not in KINDS:
        raise RestmeterError(f"--to is {kind!r}. Use {', '.join(KINDS[:-1])} or {KINDS[-1]}.")
    if kind != "package" and (baselines or missing):
        raise RestmeterError(f"--baseline and --missing are for --to package, and not for {kind}.")
    scoring = (baselines, missing) if kind == "package" else ()
    import_module(f"restmeter.export.{kind}").write(session, out, *scoring)
