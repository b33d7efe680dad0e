"""Finds the sensitive values in XML and HTML, by their own names and by the element above."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from .named_values import NamedValue, values_in_markup
from .neighbours import directory_names
from .rules import PARTS, Rules

_TAG = re.compile(r"<(/?)([^\s<>/!?]{1,200})([^<>]*)>(?:\s*(?:<!\[CDATA\[)?([^<]*))")
_ATTRIBUTE = re.compile(
    r"""(?<![\w:.-])([\w:.-]+)\s{0,8}=\s{0,8}(?:"([^"]*)|'([^']*)|([^\s"']+))"""
)
_LABELS = ("name", "key", "field", "param", "type", "id", "autocomplete")
_VALUES = ("value", "content")
_NAME_OR_LABEL = re.compile(
    r"<(?:[\w.-]{1,200}:)?([\w.-]+)"
    rf"|\s(?i:{'|'.join(_LABELS)})"
    r"""\s{0,8}=\s{0,8}("[^"<>]*|'[^'<>]*|[^\s"'<>]+)"""
)
_CLOSING = re.compile(r"</([^\s<>/]+)")
_EMPTY = ("input", "meta", "img", "link", "br", "hr")  # HTML never closes these
_CONTROLS = ("input", "select", "textarea", "label", "meta")  # their attributes only configure
_FORMAL = re.compile(r"xmlns.*|xsi?:.*|xml:.*|class|style|name|key|field|param|id", re.IGNORECASE)
_DEEPEST = 200


def sensitive_in_markup(text: str, rules: Rules) -> Iterator[NamedValue]:
    """All that a secret element holds, and the personal values with the names that tell."""
    yield from values_in_markup(text, rules.hides_all)
    names = {name or label.lstrip("\"'") for name, label in _NAME_OR_LABEL.findall(text)}
    implied = directory_names(names, is_certain="<cas:" in text)
    if implied or any(rules.telling_name(name) or name.lower() in PARTS for name in names):
        yield from _personal_values(text, rules, implied)


def _personal_values(text: str, rules: Rules, implied: dict[str, str]) -> Iterator[NamedValue]:
    closing = set(_CLOSING.findall(text)) if not text.startswith("<") else None
    above: list[tuple[str, str]] = []  # each open element, and the personal name that covers it
    for tag in _TAG.finditer(text):
        name = tag[2].rpartition(":")[2]
        if tag[1]:
            if any(name == each for each, _ in above):
                while above.pop()[0] != name:
                    pass
        else:
            parent, cover = above[-1] if above else ("", "")
            attributes = list(_ATTRIBUTE.finditer(text, *tag.span(3))) if "=" in tag[3] else []
            labels = [
                found[found.lastindex or 0] for found in attributes if found[1].lower() in _LABELS
            ]
            names = [n if rules.is_kept(n) else implied.get(n.lower(), n) for n in (name, *labels)]
            given = (a[a.lastindex or 0] for a in attributes if a[1].lower() in _VALUES)
            value = " ".join([*given, tag[4]]).strip()
            tellings = (rules.telling_name(each, value) for each in names)
            own = next(filter(rules.personal_kind, tellings), "")
            telling = own or rules.telling_name_within(cover, parent, name, value)
            if not value and not attributes and cover:  # its children are judged one by one
                telling = telling or cover
            telling = "" if rules.is_kept(name) else telling
            for found in attributes if telling else ():
                if within := _attribute_name(rules, name, telling, found):
                    yield _value(text, *found.span(found.lastindex or 0), within)
            is_open = not tag[3].endswith("/") and name.lower() not in _EMPTY
            if is_open and len(above) < _DEEPEST and (closing is None or tag[2] in closing):
                above.append((name, telling))
        if above and above[-1][1] and (content := tag[4].rstrip()):
            end = tag.start(4) + len(content) - 3 * content.endswith("]]>")
            yield _value(text, tag.start(4), end, above[-1][1])


def _attribute_name(rules: Rules, element: str, telling: str, found: re.Match[str]) -> str:
    """The name by which an attribute of a personal element is personal too, or nothing."""
    attribute, value = found[1], found[found.lastindex or 0]
    if attribute.lower() in _VALUES:
        return telling
    if element.lower() in _CONTROLS or _FORMAL.fullmatch(attribute):
        return ""
    return rules.telling_name_within(telling, element, attribute, value)


def _value(text: str, start: int, end: int, name: str) -> NamedValue:
    return NamedValue(start, end, html.unescape(text[start:end]), name)
