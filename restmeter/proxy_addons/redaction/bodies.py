"""Redacts a body of any kind. What cannot be read as text is dropped."""

from __future__ import annotations

import codecs
import re
from urllib.parse import quote, unquote_plus

from .neighbours import directory_names
from .sign_on import AMBIGUOUS_NAMES, is_sign_on_value
from .tables import TABLE_TYPE, redact_columns
from .text import MASK, Scrubber

_CHARSET = re.compile(r"""(?:charset|encoding)\s{0,8}=\s{0,8}["']?([\w.:-]{1,40})""", re.IGNORECASE)
_BOUNDARY = re.compile(r'boundary=(?:"([^"]{1,200})"|([^\s;]{1,200}))', re.IGNORECASE)
_BINARY_TYPE = re.compile(
    r"\s*(?:image/(?!svg)|audio/|video/|font/|application/(?:pdf|.{0,40}(?:protobuf|grpc|cbor|pack)))",
    re.IGNORECASE,
)
_ALL_BUT_CONTROLS = re.sub(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]", b"", bytes(range(256)))
_FORM = re.compile(r"[\w.%\[\]-]+=\S*")
_FORM_NAME = re.compile(r"(?:^|&)(\w+)=")
_TABLE_FILE = re.compile(r"""\.[ct]sv["\r\n;]""", re.IGNORECASE)
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_PART_NAME = re.compile(r'\bname="?([^";\r\n]*)', re.IGNORECASE)
_PART_TYPE = re.compile(r"content-type:([^\r\n]*)", re.IGNORECASE)
_PART_CODING = re.compile(r"encoding:[ \t]*(?:base64|quoted|gzip|deflate|br|zstd)", re.IGNORECASE)
_CUT_WORD = re.compile(r"""[^\s"'<>&=,:{}\[\]]*""")
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"))
_SHORT_MARKS = ((codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_DEEPEST = 4


def redact_body(
    scrubber: Scrubber, kind: str, body: bytes, is_cut: bool = False, depth: int = 0
) -> bytes | None:
    """The body without its sensitive values, or None if it must be dropped.

    `kind` is the Content-Type, which may be wrong.
    """
    found = _BOUNDARY.search(kind)
    if found and (boundary := b"--" + to_bytes(found[1] or found[2])) in body:
        if depth > _DEEPEST:
            return None
        first, *parts = body.split(boundary)
        first = redact_body(scrubber, "", first) or b""
        for at, part in enumerate(parts):
            parts[at] = _redact_multipart_part(
                scrubber, part, is_cut and at == len(parts) - 1, depth
            )
        return boundary.join([first, *parts])
    text, charset = _decode_text(kind, body, is_cut)
    if text is None:
        return None
    new = text
    if is_cut and (word := _CUT_WORD.match(text[::-1])) and word[0]:
        new = text[: -len(word[0])] + MASK  # half a secret matches no rule
    if TABLE_TYPE.search(kind):
        new = redact_columns(scrubber, new)
    is_form = _FORM.fullmatch(new) or ("urlencoded" in kind and _FORM.match(new))
    new = redact_form(scrubber, new) if is_form else scrubber.text(new.lstrip("\ufeff"))
    return body if new == text and not is_cut else new.encode(charset, "replace")


def redact_form(scrubber: Scrubber, form: str, path: str = "") -> str:
    """A form's body, or the query of a `path`, without its sensitive values."""
    fields, whole, at = [], f"{path}?{form}", len(path) + 1
    has_short_name = "sn=" in form or "cn=" in form
    implied = directory_names(_FORM_NAME.findall(form)) if has_short_name else {}
    for field in form.split("&"):
        name, equals, raw = field.partition("=")
        value = unquote_plus(raw, errors="surrogateescape")
        meant = name if scrubber.rules.is_kept(name) else implied.get(name, name)
        new = _redact_field(scrubber, unquote_plus(meant), value, whole, at + len(name) + 1)
        at += len(field) + 1
        if new != value:
            raw = quote(new.encode(errors="replace"), "*")
        elif "+" in raw and not scrubber.rules.is_kept(name):
            raw = scrubber.plain(raw)  # a plus that was meant as one
        fields.append(scrubber.plain(name, is_name=True) + equals + raw)
    return "&".join(fields)


def to_text(data: bytes) -> str:
    """Decode UTF-8 so that `to_bytes` gives back the same bytes, even invalid ones."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _redact_field(scrubber: Scrubber, name: str, value: str, form: str, at: int) -> str:
    if f"{name}={value}" in scrubber.public:  # it chooses an operation, as in `/keys?token=list`
        return value
    is_ambiguous = name.lower() in AMBIGUOUS_NAMES and not scrubber.rules.is_kept(name)
    if is_ambiguous and is_sign_on_value(name, value, form, at, in_url=True):
        return scrubber.hide(value, name)
    return scrubber.field(name, value)


def _redact_multipart_part(scrubber: Scrubber, part: bytes, is_cut: bool, depth: int) -> bytes:
    blank = _BLANK_LINE.search(part)
    if not blank:
        return redact_body(scrubber, "", part, is_cut) or b""
    head, rest = to_text(part[: blank.end()]), part[blank.end() :]
    content = (
        rest[: -2 if rest.endswith(b"\r\n") else -1] if rest.endswith((b"\r", b"\n")) else rest
    )
    name = found[1] if (found := _PART_NAME.search(head)) else ""
    kind = found[1] if (found := _PART_TYPE.search(head)) else ""
    kind += "; csv" if _TABLE_FILE.search(head) else ""
    new: bytes | None = content
    if _PART_CODING.search(head):
        new = None
    elif scrubber.rules.telling_name(name):
        new = to_bytes(scrubber.field(name, _decode_text(kind, content, is_cut)[0] or ""))
    elif name.lower() in AMBIGUOUS_NAMES and (text := _decode_text(kind, content, is_cut)[0]):
        redacted = _redact_field(scrubber, name, text, text, 0)
        new = content if redacted == text else to_bytes(redacted)
    elif not scrubber.rules.is_kept(name):
        new = redact_body(scrubber, kind, content, is_cut, depth + 1)
    return to_bytes(scrubber.plain(head, is_name=True)) + (new or b"") + rest[len(content) :]


def _count_controls(text: str) -> int:
    return len(text.encode("ascii", "ignore").translate(None, _ALL_BUT_CONTROLS))


def _decode_text(kind: str, body: bytes, is_cut: bool) -> tuple[str | None, str]:
    """A body's text and its charset.

    The text is None if the body is binary. Logs often hold UTF-8 whatever their headers say, so
    that is tried first.
    """
    if _BINARY_TYPE.match(kind) or body.startswith(b"%PDF"):
        return None, ""
    charsets = [name for mark, name in _MARKS + _SHORT_MARKS if body.startswith(mark)][:1]
    charsets.append("utf-8")
    if found := _CHARSET.search(kind) or _CHARSET.search(to_text(body[:100])):
        declared = found[1].lower()
        if declared in ("utf-16", "utf-32"):
            declared += "-le" if body[:1] != b"\0" else "-be"
        if re.match(r"utf|iso|windows|cp|latin|shift|euc|gb|big5|koi", declared):
            charsets.append(declared)
    if re.search("text/|json|xml|urlencoded", kind):
        charsets.append("cp1252")
    for charset in charsets:
        try:
            text = codecs.getincrementaldecoder(charset)().decode(body, not is_cut)
        except (LookupError, ValueError):
            continue
        # Fuzzers put control characters into text, and servers echo them.
        if _count_controls(text) * (4 if charset == "utf-8" else 200) <= len(text) and (
            "\0" not in text or text.count("\0") * 10 < len(text)
        ):
            return text, charset
    return None, ""
