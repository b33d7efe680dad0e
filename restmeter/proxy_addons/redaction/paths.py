"""Redacts a path's parameters and never its literal parts, so that its operation stays."""

from __future__ import annotations

import re
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from .text import Scrubber


class _Segment(NamedTuple):
    """A part of a path template: `{name}.json` has the texts "" and ".json" around one name."""

    texts: list[str]  # in lower case
    names: list[str]
    holds_slashes: bool

    def fits(self, text: str) -> bool:
        if not self.names:
            return self.texts[0] in (text, text.partition(";")[0])
        return (
            text.startswith(self.texts[0])
            and text.endswith(self.texts[-1])
            and all(each in text for each in self.texts)
            and len(text) >= len("".join(self.texts)) + len(self.names)
        )


_PATH_PARAMETERS = re.compile(r";[\w.-]{1,64}=")
_ANY = _Segment(["", ""], [""], False)


class TemplateRedactor:
    """Redacts paths by a specification's templates, which `anonymize/path_templates.py` lists.

    It does not decide on one operation. A parameter is hidden if any template that fits the path
    gives it a sensitive name, whatever the method and the letter case.
    """

    def __init__(self, described: dict[str, Any], scrubber: Scrubber) -> None:
        self._scrubber, rules = scrubber, scrubber.rules
        self._bases = [[], *map(_read_template, described["base_paths"])]
        templates = list(map(_read_template, described["templates"]))
        segments = [segment for template in templates + self._bases for segment in template]
        self._literals = {segment.texts[0] for segment in segments if not segment.names}

        def is_special(segment: _Segment) -> bool:
            return any(
                any(segment.texts) or rules.is_sensitive(name) or rules.is_kept(name)
                for name in segment.names
            )

        self._by_start: dict[str | None, list[list[_Segment]]] = {}
        for template in templates:
            if any(map(is_special, template)):
                start = None if template[0].names else template[0].texts[0]
                self._by_start.setdefault(start, []).append(template)

    def __call__(self, method: str, path: str) -> str:
        parts = path.split("/")
        places = [at for at, part in enumerate(parts) if part]
        plain = [unquote(parts[at], errors="surrogateescape") for at in places]
        lower = [text.lower() for text in plain]
        readings = self._readings(lower)
        if not readings and _PATH_PARAMETERS.search(path):
            return self._redact_apart(method, parts)
        for index, at in enumerate(places):
            if lower[index] not in self._literals:
                segments = [reading[index] for reading in readings]
                parts[at] = self._redact_segment(parts[at], plain[index], segments)
        return "/".join(parts)

    def _redact_apart(self, method: str, parts: list[str]) -> str:
        """Redact the segments, and apart from them what follows each, as `;jsessionid=1` does."""
        heads = [_PATH_PARAMETERS.split(part, 1)[0] for part in parts]
        tails = [self._scrubber.plain(part[len(heads[at]) :]) for at, part in enumerate(parts)]
        new_heads = self(method, "/".join(heads)).split("/")
        return "/".join(head + tails[at] for at, head in enumerate(new_heads))

    def _readings(self, texts: list[str]) -> list[list[_Segment]]:
        """For each template that fits, its segment for each of the path's."""
        readings = []
        for base in self._bases:
            if len(base) >= len(texts) or not all(map(_Segment.fits, base, texts)):
                continue
            rest = texts[len(base) :]
            for start in (rest[0].partition(";")[0], None):
                for template in self._by_start.get(start, ()):
                    segments = _stretched(template, len(rest))
                    if len(segments) == len(rest) and all(map(_Segment.fits, segments, rest)):
                        readings.append(base + segments)
        return readings

    def _redact_segment(self, raw: str, plain: str, segments: list[_Segment]) -> str:
        scrubber, rules = self._scrubber, self._scrubber.rules
        named = [segment for segment in segments if segment.names]
        sensitive = [each for each in named if any(map(rules.is_sensitive, each.names))]
        if not sensitive and any(rules.is_kept(name) for each in named for name in each.names):
            return raw
        if not sensitive and plain.lower().partition(";")[0] in self._literals:
            literal, mark, rest = raw.partition(";")
            return literal + mark + scrubber.plain(rest)
        texts = max(named or [_ANY], key=lambda each: len("".join(each.texts))).texts
        start, end = len(texts[0]), len(plain) - len(texts[-1])
        value = plain[start:end]
        if not sensitive and scrubber.plain(value) == value:
            return raw
        name = next(
            (name for each in sensitive for name in each.names if rules.is_sensitive(name)), ""
        )
        if (hidden := scrubber.hide(value, name)) == value:
            return raw
        hidden = quote(hidden, "*@:")
        inner = (value[value.lower().find(text) :][: len(text)] for text in texts[1:-1])
        return hidden.join([plain[:start], *inner, plain[end:]])


def _read_template(segments: list[dict[str, Any]]) -> list[_Segment]:
    return [
        _Segment([text.lower() for text in each["texts"]], each["names"], each["holds_slashes"])
        for each in segments
    ]


def _stretched(template: list[_Segment], length: int) -> list[_Segment]:
    """The template with its parameter that holds slashes repeated, up to this many segments."""
    for at, segment in enumerate(template):
        if segment.holds_slashes and length > len(template):
            texts, names = segment.texts, segment.names[:1]
            middle = [_Segment(["", ""], names, False)] * (length - len(template) - 1)
            first = _Segment([texts[0], ""], names, False)
            last = _Segment(["", *texts[1:]], segment.names, False)
            return [*template[:at], first, *middle, last, *template[at + 1 :]]
    return template
