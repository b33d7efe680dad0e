"""Tells comments from code in Python and in the languages with braces, without parsing them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_PYTHON = re.compile(rf"""(?P<open>\"\"\"|''')|(?P<remark>#.*)|{_QUOTED}|\S""")
_BRACED = re.compile(rf"""(?P<open>\"\"\"|`|/\*)|(?P<remark>//.*)|{_QUOTED}|\S""")
# Where a diff starts inside a comment: its star stands one column in, unlike a long product's.
_STARRED = re.compile(r"(?:\t|  )* \*(?:/\s*| .*)?")


class LineKinds(NamedTuple):
    """The numbers of the lines that start no code of their own."""

    remarks: set[int]  # blank, or only a comment
    in_strings: set[int]  # the further lines of a string, whatever they look like


def classify_lines(path: str, lines: Mapping[int, str]) -> LineKinds:
    tokens = _PYTHON if path.endswith(".py") else _BRACED
    kinds, closer = LineKinds(set(), set()), ""
    for number, text in sorted(lines.items()):
        closer = closer if number - 1 in lines else ""
        has_code, at = closer not in ("", "*/"), 0
        if has_code:
            kinds.in_strings.add(number)
        if not closer and tokens is _BRACED and _STARRED.fullmatch(text):
            at = len(text)
        while at < len(text):
            if closer:
                end = text.find(closer, at)
                at, closer = (len(text), closer) if end < 0 else (end + len(closer), "")
            elif token := tokens.search(text, at):
                at, closer = token.end(), (token["open"] or "").replace("/*", "*/")
                has_code = has_code or not (token["remark"] or closer == "*/")
            else:
                break
        if not has_code:
            kinds.remarks.add(number)
    return kinds
