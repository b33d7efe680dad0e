"""Reads a change to the code: a unified diff, or all that differs from a git revision."""

import codecs
import os
import subprocess
from dataclasses import dataclass, field
from itertools import count, groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile

_MAX_SOURCE_BYTES = 2 << 20
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-relative")


class Edit(NamedTuple):
    """Neighbouring lines that were removed, added or both, each with its number in its own text."""

    at: int  # the first old line that does not come before it
    removed: dict[int, str]
    added: dict[int, str]


@dataclass
class ChangedFile:
    """One file of a change. A path is None on the side that lacks the file."""

    old_path: str | None
    new_path: str | None
    edits: list[Edit] = field(default_factory=list)
    # All lines, if the changed file is here. Otherwise those that the diff shows.
    old_lines: dict[int, str] = field(default_factory=dict)
    new_lines: dict[int, str] = field(default_factory=dict)
    is_untracked: bool = False

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


def read_change(diff: str | os.PathLike[str]) -> list[ChangedFile]:
    """The files of a diff or, if there is no such file, those that differ from that revision.

    A revision is compared with the working tree of the current folder, where its paths then start.
    """
    if (path := Path(diff)).exists() and not path.is_dir():
        text = read_text(path) if path.is_file() else path.read_bytes().decode(errors="replace")
        return list(map(_with_whole_text, _parse(text, str(path))))
    revision = os.fspath(diff)
    if not revision or revision.startswith("-"):
        raise RestmeterError(f"--diff is {revision!r}. Give a diff's file, or a revision: main")
    top = Path(_git(revision, "rev-parse", "--show-toplevel").rstrip("\n"))
    options = (*_PLAIN_DIFF, "--src-prefix=a/", "--dst-prefix=b/", "-U3")
    files = _parse(_git(revision, "diff", *options, revision, "--"), f"git diff {revision}")
    if ".." not in revision:
        names = _git(revision, "-C", str(top), "ls-files", "-z", "--others", "--exclude-standard")
        files += [ChangedFile(None, name, is_untracked=True) for name in names.split("\0") if name]
    for file in files:
        file.old_path, file.new_path = (
            name and Path(os.path.relpath(top / name)).as_posix()
            for name in (file.old_path, file.new_path)
        )
    return list(map(_with_whole_text, files))


def _with_whole_text(file: ChangedFile) -> ChangedFile:
    """Fill in the lines that the diff leaves out, if the file on disk is its new side."""
    try:
        if not file.new_path or not Path(file.new_path).is_file():
            return file
        if Path(file.new_path).stat().st_size > _MAX_SOURCE_BYTES:
            return file
        text = Path(file.new_path).read_bytes().decode(errors="replace").replace("\r\n", "\n")
    except OSError:
        return file
    new = dict(enumerate(text.removesuffix("\n").split("\n"), 1))
    if file.is_untracked:
        file.edits = [Edit(1, {}, new)]
    if file.new_lines.items() <= new.items():
        added = {number for edit in file.edits for number in edit.added}
        removed = {number: line for edit in file.edits for number, line in edit.removed.items()}
        kept = (line for number, line in new.items() if number not in added)
        numbers = (number for number in count(1) if number not in removed)
        file.old_lines, file.new_lines = dict(zip(numbers, kept, strict=False)) | removed, new
    return file


def _git(revision: str, *arguments: str) -> str:
    try:
        result = subprocess.run(["git", *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace")
        cause = said.strip().partition("\n")[0].removeprefix("fatal: ") or error
        raise RestmeterError(
            f"--diff is {revision!r}, which is no file, and git cannot compare with it: {cause}. "
            "Give a unified diff, or a revision of the repository that you are in."
        ) from None
    return result.stdout.decode(errors="replace")


def _parse(text: str, source: str) -> list[ChangedFile]:
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        files = list(
            map(_changed_file, PatchSet(text.replace("\r\n" if "\n" in text else "\r", "\n")))
        )
    except UnidiffParseError as error:
        raise RestmeterError(f"{source} is not a whole unified diff: {error}".strip()) from None
    if text.strip() and not files:
        raise RestmeterError(
            f"{source} is not a unified diff. Write one with: git diff --no-color main > FILE"
        )
    return files


def _changed_file(patched: "PatchedFile") -> ChangedFile:
    old, new = (_unquoted(name) for name in (patched.source_file, patched.target_file))
    if old and new and old.partition("/")[2] == new.partition("/")[2] and old != new:
        old = new = old.partition("/")[2]  # as from a/ to b/, or from before/ to after/
    else:
        old, new = old and old.removeprefix("a/"), new and new.removeprefix("b/")
    file = ChangedFile(old, new)
    for hunk in patched:
        at = hunk.source_start + (hunk.source_length == 0)
        lines = (line for line in hunk if line.is_context or line.is_added or line.is_removed)
        for is_context, group in groupby(lines, lambda line: line.is_context):
            edit = Edit(at, {}, {})
            for line in group:
                text = line.value.rstrip("\r\n")
                if line.target_line_no:
                    file.new_lines[line.target_line_no] = text
                if line.is_added:
                    edit.added[line.target_line_no or 0] = text
                else:
                    file.old_lines[at] = edit.removed[at] = text
                    at += 1
            file.edits += [] if is_context else [edit]
    return file


def _unquoted(name: str | None) -> str | None:
    if not (name := (name or "").strip()) or name == "/dev/null":
        return None
    if name.startswith('"'):  # git writes other bytes than ASCII's in octal
        return codecs.escape_decode(name.strip('"').encode())[0].decode(errors="replace")
    return name.replace("\\", "/").removeprefix("./")
