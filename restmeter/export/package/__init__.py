"""A replication package: the experiment, the study, its report, and a script that rebuilds that."""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from restmeter.config.settings import Options
from restmeter.errors import RestmeterError, muting_this_thread, warn
from restmeter.export import destinations
from restmeter.export.package import checksums, experiment_files, rebuilding
from restmeter.export.package.rebuilding import SETTINGS, STUDY
from restmeter.formats.scratch import ScratchFolder
from restmeter.ingest.facts import Keep
from restmeter.ingest.study_file import update_study
from restmeter.metrics.session import Session
from restmeter.output.files import replacing
from restmeter.output.text import count_with_noun, one_line
from restmeter.report import write_report

log = logging.getLogger("restmeter")


def write(session: Session, out: Path, baselines: tuple[str, ...], missing: str | None) -> None:
    """Write the package into the new or empty folder `out`, or as a new zip file."""
    is_zip = destinations.is_file_of_kind(out, (".zip",))
    with _new_zip(out) if is_zip else destinations.new_folder(out) as draft:
        options = _write_study(session, draft)
        experiment = experiment_files.choose(session)
        experiment.copy_to(draft / "experiment")
        # The report is made from the copy alone, so that the script gives the very same tables.
        packed = Session.for_sources([draft / STUDY], {**options, "config": draft / SETTINGS})
        with closing(packed), packed.question(), muting_this_thread():
            write_report(packed, draft / "report.html", draft / "paper", baselines, missing)
            kept = packed.select("select keep from _store.scope")["keep"].to_pylist()
        runs, lacking_bodies = count_with_noun(len(kept), "run"), sum(k < Keep.ALL for k in kept)
        _write_texts(
            draft,
            command=rebuilding.command(options, baselines, missing),
            runs=runs,
            lacking_bodies=lacking_bodies,
            unread=session.errors,
            experiment=experiment,
            version=version("restmeter"),
        )
        checksums.write_checksums(draft)
    for caveat in packed.warnings:
        if caveat not in session.warnings:
            warn("%s", caveat)
    if lacking_bodies:
        warn(
            "the study has no bodies for %d of %s. For those, export the logs.",
            lacking_bodies,
            runs,
        )
    warn(
        "the package holds the logged traffic, perhaps with secrets, and the paths that it was "
        "read from. To share it without secrets, export the copy that `restmeter anonymize` makes."
    )
    log.info("%s: a package of %s written.", out, runs)


def _write_study(session: Session, folder: Path) -> Options:
    """Write the selected runs and the settings, and return the options to read them with."""
    session.database()  # this checks the selection, and learns a study's own definitions
    settings = session.current_settings()
    with muting_this_thread():  # reading the sources has said all this once
        loader = update_study(folder / STUDY, session.sources, settings, bodies=True)
    for failure in loader.failures:
        if failure.message not in session.errors:
            raise RestmeterError(f"the package would lack a run. {failure.message}")
    (folder / SETTINGS).write_bytes(rebuilding.settings_text(settings).encode())
    return rebuilding.options_of(settings)


def _write_texts(folder: Path, **facts: object) -> None:
    """Write the README and the script."""
    templates = Environment(
        loader=PackageLoader(__name__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["one_line"] = one_line
    for name in ("README.md", "rebuild.sh"):
        text = templates.get_template(f"{name}.in").render(facts)
        (folder / name).write_bytes(text.encode(errors="backslashreplace"))


@contextmanager
def _new_zip(out: Path) -> Iterator[Path]:
    """Yield a draft folder, which becomes the one folder in the zip file `out`."""
    destinations.require_new(out)
    with replacing(out) as file, ScratchFolder(out.parent) as scratch:
        (draft := scratch.resolve() / "package").mkdir()
        yield draft
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name in checksums.names_in(draft):
                archive.write(draft / name, f"{out.stem.strip('.') or 'package'}/{name}")
