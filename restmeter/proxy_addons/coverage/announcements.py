"""Tells the user which source files count in code coverage, and which do not."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Collection

from ..folder import RecordingError
from .code_filter import CodeFilter, matches

_MOST_NAMED = 6
_log = logging.getLogger("restmeter")


def announce_files(
    language: str, names: Collection[str], code_filter: CodeFilter, where: object
) -> None:
    """Say which of these files count and which do not. It is an error if none does."""
    counted = [name for name in names if code_filter.counts(name)]
    left_out = sorted(set(names) - set(counted))
    if not counted:
        raise RecordingError(
            f"--code-include and --code-exclude leave none of the {len(names):,} {language} files "
            f"of {where}. They are matched against names such as {left_out[0]}."
            if left_out
            else f"{where} holds no {language} files. Give --code the folder of the API's sources."
        )
    _log.info("Code coverage counts %s.", _by_folder(language, counted))
    if left_out:
        _log.info("It leaves out %s.", _by_folder(language, left_out))
    for glob in (*code_filter.include, *code_filter.exclude):
        if not any(matches([glob], name) for name in names):
            _log.warning("%s matches no file. Files have names such as %s.", glob, counted[0])


def _by_folder(language: str, names: Collection[str]) -> str:
    """A count of files, and of those in each folder at the level where their paths part."""
    folders = [name.split("/")[:-1] for name in names]
    depth = len(os.path.commonprefix(folders)) + 1  # noqa: RUF071
    counts = Counter("/".join(folder[:depth]) or "." for folder in folders)
    parts = [f"{count:,} in {folder}" for folder, count in counts.most_common(_MOST_NAMED)]
    if rest := sum(count for _, count in counts.most_common()[_MOST_NAMED:]):
        parts.append(f"{rest:,} elsewhere")
    return f"{len(names):,} {language} file{'s' * (len(names) != 1)}: {', '.join(parts)}"
