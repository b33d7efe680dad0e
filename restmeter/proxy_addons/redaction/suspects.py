"""Finds what is sensitive in a plain text by itself, whichever secrets were seen before."""

from __future__ import annotations

import re
from typing import NamedTuple

from .code import CodeSpans, code_in
from .markup import sensitive_in_markup
from .named_values import NamedValue, has_wanted_pair
from .pairs import sensitive_in_pairs
from .replacements import from_base64
from .rules import Rules
from .sign_on import has_ambiguous_name, sign_on_spans

_BASIC = re.compile(r"\b[Bb]asic ([A-Za-z0-9+/]{4,}={0,2})")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{12,}={0,2}")
_BASE64_AS_ZEROS = bytes(0 if _BASE64.match(chr(byte) * 12) else 1 for byte in range(256))
_TWELVE_ZEROS = re.compile(bytes(12) + b"\0*")  # a fixed start is far quicker to look for


class Suspects(NamedTuple):
    """Where two findings cover the same stretch, the first counts. Echoes come between these."""

    by_shape_or_name: list[NamedValue]
    credentials: list[NamedValue]


def suspects_in(text: str, rules: Rules) -> Suspects:
    """The sensitive stretches of a text, without looking under its escapes.

    `may_have_suspects` must know each way in which one is found here.
    """
    found = [NamedValue(start, end, text[start:end], "") for start, end in rules.shapes(text)]
    if "<" in text:
        found += sensitive_in_markup(text, rules)
    if "=" in text or ":" in text or "<" in text:
        pairs = list(sensitive_in_pairs(text, rules))
        pairs += [span for span in sign_on_spans(text) if not rules.is_kept(span.name)]
        if pairs:
            code = CodeSpans(code_in(text))
            found += (span for span in pairs if not code.holds(*span[:2]))
    basic = _BASIC.finditer(text) if "asic " in text else ()
    return Suspects(
        found,
        [NamedValue(*each.span(), each[0], "") for each in basic if ":" in from_base64(each[1])],
    )


def may_have_suspects(lines: str, rules: Rules) -> bool:
    """False only if there is none in any of the texts that were joined to these lines."""
    if "<" in lines or "asic " in lines or rules.may_have_shapes(lines):
        return True
    has_pairs = "=" in lines or ":" in lines
    return has_pairs and (has_wanted_pair(lines, rules.is_sensitive) or has_ambiguous_name(lines))


def base64_runs(text: str) -> list[re.Match[str]]:
    """The stretches that may be a secret in Base64."""
    if len(text) < 12:
        return []
    zeros = text.encode("ascii", "replace").translate(_BASE64_AS_ZEROS)
    runs = [_BASE64.match(text, found.start()) for found in _TWELVE_ZEROS.finditer(zeros)]
    return list(filter(None, runs))
