"""The folder that a plain tool runs in, which no other run shares."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from restmeter.experiment.definition import Attempt
from restmeter.formats.scratch import ScratchFolder

KEPT = "tool-files"  # in a run folder
_FROM_ABOVE = "from-above"  # in that
# What tools remember between starts. Left by a trial by hand, it would be a head start.
_MEMORIES = {".hypothesis", ".schemathesis", "schemathesis-report"}


@contextmanager
def working_folder(attempt: Attempt) -> Iterator[Path]:
    """Yield a new folder in which the tool's relative paths lead where they do from its `folder`.

    It has a link to each entry of that folder, and so have those above it. What the tool adds is
    moved afterwards: from the folder itself to the run's, and from those above to their originals.
    """
    if attempt.tool.shares_folder:
        yield attempt.tool.folder
        return
    original = attempt.tool.folder.resolve()
    with ScratchFolder() as scratch:
        own = scratch.joinpath(*original.parts[1:])
        own.mkdir(parents=True, exist_ok=True)
        pairs = list(zip((original, *original.parents), (own, *own.parents), strict=False))
        for real, copy in pairs:
            with suppress(PermissionError):
                for entry in real.iterdir():
                    if entry.name not in _MEMORIES and not (copy / entry.name).exists():
                        (copy / entry.name).symlink_to(entry)
        try:
            yield own
        finally:
            _move_added(own, attempt.folder / KEPT, None, attempt.folder / KEPT)
            for (_, below), (real, copy) in pairwise(pairs):
                _move_added(copy, real, below, attempt.folder / KEPT / _FROM_ABOVE)


def _move_added(folder: Path, target: Path, but: Path | None, spare: Path) -> None:
    """Move what is no link to `target`, or to `spare` if that has it already or takes nothing."""
    for added in [entry for entry in folder.iterdir() if not entry.is_symlink() and entry != but]:
        for place in (target, spare):
            with suppress(OSError):  # a socket or a pipe cannot be copied to another disk
                if not os.path.lexists(place / added.name):
                    place.mkdir(parents=True, exist_ok=True)
                    shutil.move(added, place / added.name)
                    break
