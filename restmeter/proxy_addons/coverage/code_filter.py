"""`--code-include` and `--code-exclude`: which source files count."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True)
class CodeFilter:
    """A file counts if it matches one of `include`, or there is none, and none of `exclude`."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.include or self.exclude)

    def counts(self, path: str) -> bool:
        is_included = not self.include or matches(self.include, path)
        return is_included and not matches(self.exclude, path)


def matches(globs: Iterable[str], path: str) -> bool:
    return any(re.search(_as_regex(glob), path) for glob in globs)


def globs_as_regex(globs: Iterable[str]) -> str:
    """An expression that finds what any of the globs means, for Python and for DuckDB alike."""
    return "|".join(map(_as_regex, globs))


@lru_cache(maxsize=None)  # noqa: UP033
def _as_regex(glob: str) -> str:
    """An expression that finds the paths which a glob means.

    A glob may begin at any folder of a path, and a folder stands for all that is below it. In a
    glob without a slash, a dot may stand for one, so that `com.shop.dto` names a package.
    """
    glob = re.sub(r"^(?:\.?/)+|/+$", "", glob.replace("\\", "/"))
    special = _WILDCARDS if "/" in glob else {**_WILDCARDS, ".": "[./]"}
    parts = re.findall(r"\*\*/?|.", glob, re.DOTALL)
    body = "".join(
        special.get(part) or re.sub(r"[][\\.+^$(){}|]", r"\\\g<0>", part) for part in parts
    )
    return f"(?:^|/){body}(?:/|$)"
