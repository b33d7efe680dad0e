"""Finds the old lines of code that a test must have run to come upon an edit.

Coverage knows only some lines: no new ones, and not the rest of a long statement. For those,
indentation tells which statement they belong to, in any of the languages.
"""

import re
from collections.abc import Collection

from restmeter.formats.diffs import ChangedFile, Edit

_PYTHON_REMARK = re.compile(r"\s*(?:#.*)?")
# The star of a comment stands one column in, which tells it from that of a long product.
_OTHER_REMARK = re.compile(r"\s*(?://.*|/\*(?:(?!\*/).)*(?:\*/\s*)?)?|(?:\t|  )* \*(?:/\s*| .*)?")


class Unclear(Exception):
    """No line tells which tests an edit concerns. The message completes a sentence about it."""


class Anchors:
    """Places one file's edits. `code` has its old lines of code, and `methods` where such start."""

    def __init__(self, file: ChangedFile, code: Collection[int], methods: Collection[int]) -> None:
        self._old, self._code, self._methods = file.old_lines, code, methods
        self._remark = _PYTHON_REMARK if file.path.endswith(".py") else _OTHER_REMARK

    def of(self, edit: Edit) -> set[int]:
        """Empty if the edit is only of comments and blank lines. Raises Unclear."""
        removed, added = (self._statements(lines) for lines in (edit.removed, edit.added))
        if any(text.lstrip().startswith("@") for text in (*removed.values(), *added.values())):
            raise Unclear("is an annotation")
        anchors = {
            number if number in self._code else self._before(number, _indent(text))
            for number, text in removed.items()
        }
        depth = min(map(_indent, added.values()), default=None)
        if depth is not None and all(depth < _indent(text) for text in removed.values()):
            after = self._after(edit.at + len(edit.removed), depth)
            anchors.add(after or self._before(edit.at, depth))
        return anchors

    def _statements(self, lines: dict[int, str]) -> dict[int, str]:
        return {number: text for number, text in lines.items() if not self._is_remark(text)}

    def _is_remark(self, text: str) -> bool:
        return bool(self._remark.fullmatch(text))

    def _after(self, start: int, depth: int) -> int | None:
        """The statement that follows in the same block, which whoever passes here goes on to."""
        while start in self._old and self._is_remark(self._old[start]):
            start += 1
        text = self._old.get(start, "")
        is_own_statement = re.match(r"\s*(?!(?:else|elif|except|finally|case|default)\b)\w", text)
        return (
            start if is_own_statement and start in self._code and _indent(text) == depth else None
        )

    def _before(self, start: int, depth: int) -> int:
        """The nearest statement above that lies no deeper, which whoever comes here has passed."""
        own_depth = depth
        for number in range(start - 1, 0, -1):
            if (text := self._old.get(number)) is None:
                raise Unclear("has too few lines around it in the diff")
            if self._is_remark(text) or _indent(text) > depth or not re.search(r"\w", text):
                continue
            if number in self._code:
                following = min((line for line in self._code if line >= start), default=start)
                crosses_method = any(number < line <= following for line in self._methods)
                if crosses_method and _indent(text) == own_depth:
                    break
                return number
            depth = _indent(text)
        raise Unclear("lies outside any method")


def _indent(text: str) -> int:
    expanded = text.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())
