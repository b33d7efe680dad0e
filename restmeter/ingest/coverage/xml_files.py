"""Parses a report in XML, without loading anything that it names."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from restmeter.formats.files import open_binary, read_bytes
from restmeter.ingest.coverage.reports import MAX_REPORT_BYTES, DamagedReport

if TYPE_CHECKING:
    from lxml import etree

_PROLOG = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)\s*)*+<([\w-]+)[\s>/]", re.S
)
_NAME = re.compile(rb'\s(?:name|filename|signature|desc)="[^"=\n]*"(?=[\s/>])')
_UNESCAPED = re.compile(rb"<|&(?!(?:lt|gt|amp|quot|apos|#\d+|#x[\da-fA-F]+);)")
_CONTROL = re.compile(rb"[\0-\x08\x0b-\x1f]")


def root_tag(head: str) -> str | None:
    """The name of the root element, if a file that starts with this text is XML."""
    found = _PROLOG.match(head)
    return found[1] if found else None


def xml_parser() -> "etree.XMLParser":
    """A parser that loads neither the DTD that a report names nor any entity."""
    from lxml import etree

    return etree.XMLParser(load_dtd=False, resolve_entities=False, no_network=True)


def parse_xml(path: Path, problems: list[str]) -> "etree._Element":
    """The root element of a report, which may be compressed. Raises DamagedReport.

    A name that its writer did not escape, such as `<init>`, is mended and added to `problems`.
    """
    from lxml import etree

    parser = xml_parser()
    try:
        with open_binary(path) as file:
            piece = file.read(1 << 20).lstrip()
            while piece:
                parser.feed(piece)
                piece = file.read(1 << 20)
        return parser.close()
    except etree.XMLSyntaxError as error:
        cause = error.msg
    try:
        mended = _NAME.sub(_escape_name, read_bytes(path, MAX_REPORT_BYTES).lstrip())
        root = etree.fromstring(mended, xml_parser())
    except etree.XMLSyntaxError:
        raise DamagedReport(f"is cut short or not well-formed ({cause})") from None
    problems.append(f"a name that is not well-formed ({cause})")
    return root


def _escape_name(attribute: re.Match[bytes]) -> bytes:
    text = _CONTROL.sub(b" ", attribute[0].decode(errors="replace").encode())
    return _UNESCAPED.sub(lambda found: b"&#%d;" % found[0][0], text)
