"""The folder that a plain tool runs in, which no other run shares."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from restmeter.experiment.definition import Attempt
from restmeter.formats.scratch import ScratchFolder

KEPT = "tool-files"  # in a run folder
# What tools remember between starts. Left by a trial by hand, it would be a head start.
_MEMORIES = {".hypothesis", ".schemathesis", "schemathesis-report"}


@contextmanager
def working_folder(attempt: Attempt) -> Iterator[Path]:
    """Yield a new folder in which the tool's relative paths lead where they do from its `folder`.

    It has a link to each entry of that folder, and so have those above it. What the tool adds is
    moved to the run's folder afterwards.
    """
    if attempt.tool.shares_folder:
        yield attempt.tool.folder
        return
    original = attempt.tool.folder.resolve()
    with ScratchFolder() as scratch:
        own = scratch.joinpath(*original.parts[1:])
        own.mkdir(parents=True, exist_ok=True)
        pairs = zip((original, *original.parents), (own, *own.parents), strict=False)
        for real, copy in pairs:
            with suppress(PermissionError):
                for entry in real.iterdir():
                    if entry.name not in _MEMORIES and not (copy / entry.name).exists():
                        (copy / entry.name).symlink_to(entry)
        try:
            yield own
        finally:
            for added in [entry for entry in own.iterdir() if not entry.is_symlink()]:
                with suppress(OSError):  # a socket or a pipe cannot be copied to another disk
                    (attempt.folder / KEPT).mkdir(exist_ok=True)
                    shutil.move(added, attempt.folder / KEPT / added.name)
