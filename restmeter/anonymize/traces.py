"""Makes a logged trace fit to pass on: types and frames, without messages or known secrets."""

import re

from restmeter.faults.causes import without_varying_messages
from restmeter.faults.signatures.signing import message_id
from restmeter.faults.traces import Frame, Link, Trace
from restmeter.faults.traces.lines import TYPE
from restmeter.faults.traces.model import short_type_name
from restmeter.proxy_addons.redaction.text import Scrubber

_SURE_TYPE = re.compile(TYPE)
_GO_KINDS = ("panic", "error")  # the reader's own words


def redact_frames(trace: Trace, scrubber: Scrubber) -> Trace:
    """The trace without messages, and its frames without secrets and home folders."""

    def redact(frame: Frame) -> Frame:
        # Code has no such marks. Python's reader takes the rest of a line for the function.
        clean = scrubber.plain if re.search(r"[=:\"']", frame.function) else scrubber.code
        return frame._replace(function=clean(frame.function), file=scrubber.code(frame.file))

    links = (Link(link.kind, "", tuple(map(redact, link.frames))) for link in trace.links)
    return Trace(tuple(links))


def redact_types(trace: Trace, scrubber: Scrubber) -> Trace:
    """The trace without the secrets that were read as types, since they began a line."""

    def redact(kind: str) -> str:
        if kind in _GO_KINDS:
            return kind
        if scrubber.is_secret(kind):
            return scrubber.hide(kind)
        if _SURE_TYPE.fullmatch(kind):
            return scrubber.code(kind)
        name = short_type_name(kind)
        return scrubber.code(kind.removesuffix(name)) + scrubber.plain(name)

    return Trace(tuple(link._replace(kind=redact(link.kind)) for link in trace.links))


def with_stand_in_type(redacted: Trace, original: Trace) -> Trace:
    """For a root without a type: the id of its message, from which its cause is then made."""
    root = redacted.root._replace(
        kind=message_id(without_varying_messages(original).root.message) or ""
    )
    return Trace((*redacted.links[:-1], root))
