"""Makes the XML reports that .exec files lack, after the run."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from restmeter.capture import jacoco
from restmeter.errors import RestmeterError, warn
from restmeter.output.progress import track
from restmeter.proxy_addons.coverage import dump_log
from restmeter.proxy_addons.coverage.code_filter import CodeFilter
from restmeter.proxy_addons.coverage.jvm.classes import Classes
from restmeter.proxy_addons.coverage.jvm.renderer import NoRenderer, Renderer
from restmeter.proxy_addons.folder import RecordingError

_REPORT_SUFFIXES = (".xml", ".xml.gz", ".xml.xz", ".xml.zst")
_log = logging.getLogger("restmeter")


@dataclass
class Rendered:
    """What became of the dumps in one call of `render`."""

    written: list[Path] = field(default_factory=list)
    present: int = 0  # dumps that had a report already
    failed: int = 0


def render(
    sources: Sequence[Path],
    classes: Sequence[Path],
    out: Path | None = None,
    cli_jar: Path | None = None,
    code_filter: CodeFilter | None = None,
) -> Rendered:
    """Make an XML report for each .exec dump that has none.

    Reports go beside their dumps, or into the same subfolders of `out`.
    """
    result = Rendered()
    runs = _dumps_by_folder(sources, out)
    if all(_has_report(dump, folder) for folder, dumps in runs.items() for dump in dumps):
        return Rendered(present=sum(map(len, runs.values())))
    try:
        chosen = Classes(classes, code_filter or CodeFilter())
    except RecordingError as error:
        raise RestmeterError(str(error)) from error
    chosen.announce()
    with closing(Renderer(chosen, jacoco.cli_jar(cli_jar))) as renderer:
        for folder, dumps in runs.items():
            try:
                _render_run(renderer, dumps, folder, result)
            except NoRenderer as error:
                raise RestmeterError(str(error)) from error
            except OSError as error:
                raise RestmeterError(
                    f"cannot write reports to {folder}: {error.strerror}. Choose a folder with -o."
                ) from error
    return result


def _dumps_by_folder(sources: Sequence[Path], out: Path | None) -> dict[Path, list[Path]]:
    """The sources' dumps, oldest first, by the folder that their reports go to."""
    places: dict[Path, Path] = {}
    for source in sources:
        found = sorted(source.rglob("*.exec")) if source.is_dir() else [source]
        if not found or any(dump.suffix != ".exec" for dump in found):
            raise RestmeterError(
                f"{source} holds no .exec files. Give a results tree, a run folder or a dump."
            )
        for dump in found:
            place = (
                out / (dump.relative_to(source) if source.is_dir() else dump.name) if out else dump
            )
            if places.setdefault(place, dump).resolve() != dump.resolve():
                raise RestmeterError(
                    f"{places[place]} and {dump} would get the same report in {out}. "
                    "Give a folder that holds both instead."
                )
    runs = defaultdict(list)
    for place, dump in sorted(places.items()):
        runs[place.parent].append(dump)
    return runs


def _has_report(dump: Path, folder: Path) -> bool:
    return any((folder / f"{dump.stem}{suffix}").exists() for suffix in _REPORT_SUFFIXES)


def _render_run(renderer: Renderer, dumps: list[Path], folder: Path, result: Rendered) -> None:
    waiting = [dump for dump in dumps if not _has_report(dump, folder)]
    result.present += len(dumps) - len(waiting)
    if waiting:
        _log.info("Rendering %d of %d dumps into %s", len(waiting), len(dumps), folder)
        folder.mkdir(parents=True, exist_ok=True)
    # The newest dump goes first: it shows whether these classes are this run's at all.
    is_known = False
    mismatch = None
    for _ in track(range(len(waiting)), "Rendering dumps"):
        dump = waiting.pop(0 if is_known else -1)
        report = folder / f"{dump.stem}.xml.gz"
        try:
            fit = renderer.render(dump, report, must_match=not is_known)
        except NoRenderer:
            raise
        except RecordingError as error:
            _log.error("%s The other dumps do not depend on it.", error)
            result.failed += 1
            continue
        if not (is_known or fit.matched):
            _log.error("nothing was rendered for %s. %s", dump.parent, fit.problem)
            result.failed += 1 + len(waiting)
            return
        is_known = True
        result.written.append(report)
        mismatch = mismatch or (fit.problem if fit.mismatched else None)
    if mismatch:
        warn("%s: %s Delete the new reports first.", folder, mismatch)
        if (folder / dump_log.NAME).exists():
            dump_log.append_mismatch(folder, mismatch)
