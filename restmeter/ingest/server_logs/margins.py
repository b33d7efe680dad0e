"""Takes off what a container engine, the system log or a terminal added to each line of a log."""

import json
import re
from contextlib import suppress

from restmeter.ingest.server_logs.times import Stamp, read_stamp

COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_TIME = r"\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)"
_MARGINS = [
    re.compile(rf"\n{margin}")
    for margin in (
        rf"(?:{_TIME}|[A-Z][a-z]{{2}} [ \d]\d [\d:.]{{8,15}}) \S+ [\w./@-]+\[\d+\]: ?",  # journald
        rf"[\w.-]+ +\| ?(?:{_TIME} ?)?",  # Docker Compose
        rf"{_TIME}(?: std(?:out|err) [FP])?(?: |(?=\n))",  # `docker logs -t`, and Kubernetes
    )
]
_DOCKER_LINE = re.compile(r'\n\{"log":("(?:[^"\\\n]|\\.)*+")[^\n]*')
_DOCKER_TIME = re.compile(r'"time":"([^"]+)"\}$')


def without_margins(text: str) -> tuple[str, list[str] | None]:
    """The text as the server wrote it, line for line, and the lines as they were if they differ."""
    if "\x1b" in text:
        text = COLOURS.sub("", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\xa0" in text:  # as copied from a web page
        text = text.replace("\xa0", " ")
    if 4 * text.count(" \n", 0, 20_000) > text.count("\n", 0, 20_000):  # or from a terminal
        text = "\n".join(line.rstrip(" ") for line in text.split("\n"))
    if text.startswith('\n{"log":"'):
        return _DOCKER_LINE.sub(_docker_payload, text), text.split("\n")
    head = text[:20_000]
    for margin in _MARGINS:
        if 2 * len(margin.findall(head)) > head.count("\n"):
            stripped, count = margin.subn("\n", text)
            # A logger's own times are on few lines of a trace, and must stay.
            if count >= 0.98 * text.count("\n") - 1 and _has_indented_line(stripped, text):
                return stripped, text.split("\n")
    return text, None


def margin_stamp(line: str) -> Stamp | None:
    """The time that the engine put on a line."""
    docker = _DOCKER_TIME.search(line[-80:])
    return read_stamp(docker[1] if docker else line[:80])


def _has_indented_line(stripped: str, text: str) -> bool:
    return any(stripped.count(mark) > text.count(mark) for mark in ("\n ", "\n\t", "\n{"))


def _docker_payload(line: re.Match[str]) -> str:
    with suppress(ValueError):
        payload: str = json.loads(line[1], strict=False)
        return "\n" + COLOURS.sub("", payload).rstrip("\r\n").replace("\n", " ")
    return line[0]
