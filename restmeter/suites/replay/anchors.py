"""Finds the old lines of code that a test must have run to come upon an edit.

Coverage knows only some lines: no new ones, and not the rest of a long statement. For those,
indentation tells which statement they belong to, in any of the languages.
"""

import re
from collections.abc import Collection, Iterator

from restmeter.formats.diffs import ChangedFile, Edit
from restmeter.formats.source_text import LineKinds, classify_lines

# A further part of a statement such as `if` or `try`, which not all who enter that come to.
_CLAUSE = re.compile(r"[\s}]*(?:else|elif|except|catch|finally|case|default)\b")
_PYTHON_FUNCTION = re.compile(r"\s*(?:async\s+)?def\s")
_BRACED_FUNCTION = re.compile(
    r".*(?:=>|->|\bfunction\b)"
    r"|(?![\s}]*(?:if|for|while|switch|try|catch|else|do)\b|.*\b(?:class|record|enum)\s)"
    r"[^=(]*\((?![{[]\s*$)"
)
_IN_STRING = " " * 1000 + "text"


class Unclear(Exception):
    """No line tells which tests an edit concerns. The message completes a sentence about it."""


class Anchors:
    """Places one file's edits. `code` has the numbers of its old lines of code."""

    def __init__(self, file: ChangedFile, code: Collection[int]) -> None:
        self._old, self._code = file.old_lines, code
        self._old_kinds = classify_lines(file.path, file.old_lines)
        self._new_kinds = classify_lines(file.path, file.new_lines)
        self._function = _PYTHON_FUNCTION if file.path.endswith(".py") else _BRACED_FUNCTION

    def of(self, edit: Edit) -> set[int]:
        """Empty if the edit is only of comments and blank lines. Raises Unclear."""
        if _opened_comments(edit.removed) != _opened_comments(edit.added):
            raise Unclear("opens or closes a comment")
        removed = _code_among(edit.removed, self._old_kinds)
        added = list(_code_among(edit.added, self._new_kinds).values())
        anchors = set()
        for number, text in [*removed.items(), *((edit.at, text) for text in added)]:
            if text.lstrip().startswith("@"):
                raise Unclear("is an annotation")
            if _CLAUSE.match(text):
                anchors.add(self._before(number, _indent(text)))
        for number, text in removed.items():
            anchors.add(number if number in self._code else self._before(number, _indent(text)))
        depth = min(map(_indent, added), default=None)
        if depth is not None and all(depth < _indent(text) for text in removed.values()):
            after = self._after(edit.at + len(edit.removed), depth)
            anchors.add(after or self._before(edit.at, depth))
        # Such code runs once, for whichever test comes first, and yet all later ones depend on it.
        if not all(map(self._may_be_in_function, anchors)):
            raise Unclear("lies outside any function")
        return anchors

    def _after(self, start: int, depth: int) -> int | None:
        """The statement that follows in the same block, which whoever passes here goes on to."""
        while start in self._old_kinds.remarks:
            start += 1
        text = self._old.get(start, "")
        is_statement = re.match(r"\s*\w", text) and not _CLAUSE.match(text)
        return start if is_statement and start in self._code and _indent(text) == depth else None

    def _before(self, start: int, depth: int) -> int:
        """The nearest statement above that lies no deeper, which whoever comes here has passed."""
        for number, text in self._lines_above(start):
            if _indent(text) <= depth and re.search(r"\w", text):
                if number in self._code and not _CLAUSE.match(text):
                    return number
                depth = _indent(text)
        if len(self._old.keys() & range(1, start)) < start - 1:
            raise Unclear("has too few lines around it in the diff")
        raise Unclear("lies outside any function")

    def _may_be_in_function(self, start: int) -> bool:
        """False if the blocks around a line are known, and none of them is a function."""
        depth = _indent(_code_among({start: self._old[start]}, self._old_kinds).get(start, ""))
        for _, text in self._lines_above(start):
            if _indent(text) < depth and not text.lstrip().startswith((")", "]", "{")):
                if self._function.match(text):
                    return True
                depth = _indent(text)
        return depth > 0 and "static " not in self._old[start]

    def _lines_above(self, start: int) -> Iterator[tuple[int, str]]:
        """Upwards, without remarks and strings, for as far as they are known."""
        for number in range(start - 1, 0, -1):
            if number not in self._old:
                return
            if not any(number in kind for kind in self._old_kinds):
                yield number, self._old[number]


def _code_among(lines: dict[int, str], kinds: LineKinds) -> dict[int, str]:
    """The lines that are no remarks. One inside a string stands as the deepest of continuations."""
    return {
        number: _IN_STRING if number in kinds.in_strings else text
        for number, text in lines.items()
        if number not in kinds.remarks
    }


def _opened_comments(lines: dict[int, str]) -> int:
    starts = (
        text.lstrip().startswith("/*") - text.rstrip().endswith("*/") for text in lines.values()
    )
    return sum(starts)


def _indent(text: str) -> int:
    expanded = text.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())
