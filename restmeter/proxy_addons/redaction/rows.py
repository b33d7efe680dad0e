"""Takes sensitive values out of rows, for `restmeter anonymize` and `record --redact`."""

from __future__ import annotations

import logging
import re
from typing import Callable, Optional

from ..codings import MAX_SEARCHED, salvage, salvageable_codings
from ..grpc_calls import is_grpc
from ..headers import TEST_HEADER, header, parse_line, split_lines
from ..journal import Row
from .bodies import redact_body, redact_form, to_bytes, to_text
from .call_errors import without_quoted_values
from .text import MASK, Scrubber

PathRedactor = Callable[[str, str], Optional[str]]  # method and path; None if it has no opinion
_STRUCTURAL = (
    *("content-type", "content-length", "content-encoding", "transfer-encoding"),
    *("date", "grpc-status"),
)
_DIGESTS = ("content-md5", "digest", "content-digest", "repr-digest")
_COOKIE = re.compile(r'([^=;]*=\s*|)("?)([^;"]*)([^;]*;?)')

_log = logging.getLogger("restmeter")


class Redactor:
    """Takes the sensitive values out of one run's rows, and remembers them in its scrubber.

    `decompressed` is for logs whose bodies are plain, whatever their headers say.
    """

    def __init__(
        self,
        scrubber: Scrubber,
        paths: PathRedactor | None = None,
        decompressed: bool = False,
        warn: Callable[..., None] = _log.warning,
    ) -> None:
        self._warn = warn
        self._scrubber, self._paths, self._decompressed = scrubber, paths, decompressed
        self.failures = 0
        self._has_dropped_frames = False

    def __call__(self, row: Row) -> Row:
        """The row without its sensitive values.

        This never fails: a row that cannot be redacted keeps only its method, numbers and outcome.
        """
        try:
            redacted = self.learn(row)
            # An echo may come before the place that names it.
            return self._redact(row) if self._scrubber.finds else redacted
        except Exception as error:
            if not self.failures:
                self._warn(
                    "a request could not be redacted (%s), so it is kept without its content.",
                    type(error).__name__,
                )
            self.failures += 1
            is_method = re.fullmatch(rb"[A-Z]{1,10}", row.method or b"")
            return Row(
                row.started_at,
                row.responded_at,
                method=row.method if is_method else MASK.encode(),
                path=b"/" + MASK.encode(),
                status=row.status,
                outcome=row.outcome,
                error="its content could not be redacted, and was dropped",
                seq=row.seq,
            )

    def learn(self, row: Row) -> Row:
        """Note the row's secrets, so that they are found in rows that come before it too."""
        self._scrubber.next_exchange()
        return self._redact(row)

    def _redact(self, row: Row) -> Row:
        memo = self._scrubber.memo
        if is_grpc(row.request_headers) and not _is_decoded(row.request_body):
            row = without_quoted_values(row)
        request = memo.recall_if_frequent(
            self._redact_message, row.request_headers, row.request_body, row.request_size
        )
        response = memo.recall_if_frequent(
            self._redact_message, row.response_headers, row.response_body, row.response_size
        )
        method, path = memo.recall(
            _redact_request_line, self._scrubber, self._paths, row.method, row.path
        )
        error = row.error and self._scrubber.plain(row.error)
        return Row(
            row.started_at,
            row.responded_at,
            method,
            path,
            *request,
            row.status,
            *response,
            row.outcome,
            error,
            row.seq,
        )

    def _redact_message(
        self, headers: bytes | None, body: bytes | None, size: int | None
    ) -> tuple[bytes | None, bytes | None, int | None]:
        memo = self._scrubber.memo
        new, is_cut = body, body is not None and (size or 0) > len(body)
        if body:
            kind, codings = header(headers, "content-type") or "", salvageable_codings(headers)
            if is_grpc(headers) and _is_decoded(body):
                kind = "application/json"
            elif is_grpc(headers):
                self._warn_of_frames()
            plain = body if self._decompressed else _unpacked(body, codings)
            new = plain and memo.recall(redact_body, self._scrubber, kind, plain, is_cut)
            if new is None and self._decompressed and codings:  # the log's writer failed to
                plain = _unpacked(body, codings)
                new = plain and memo.recall(redact_body, self._scrubber, kind, plain, is_cut)
            if new is not None:
                size = max(size or 0, len(new) + 1) if is_cut else len(new)
        # A copy does not say that its bodies are plain, so their headers must not deny it.
        changed = new != body or bool(body and self._decompressed and salvageable_codings(headers))
        length = size if changed and new is not None else None
        lines = [
            memo.recall_if_frequent(_redact_header_line, self._scrubber, line, changed, length)
            for line in split_lines(headers)
        ]
        return headers and b"".join(lines), new, size

    def _warn_of_frames(self) -> None:
        if not self._has_dropped_frames:
            self._has_dropped_frames = True
            self._warn(
                "gRPC messages are dropped where they are not decoded: while recording, without "
                "--spec, and if they do not fit it. Their calls are kept."
            )


def _redact_request_line(
    scrubber: Scrubber, paths: PathRedactor | None, method: bytes | None, path: bytes | None
) -> tuple[bytes | None, bytes | None]:
    name = to_text(method or b"")
    return (
        method and to_bytes(scrubber.plain(name, is_name=True)),
        path and to_bytes(_redact_target(scrubber, paths, name, to_text(path))),
    )


def _redact_target(scrubber: Scrubber, paths: PathRedactor | None, method: str, target: str) -> str:
    path, mark, query = target.partition("?")
    query = redact_form(scrubber, query, path)
    origin = found[0] if (found := re.match(r"\w+://[^/]*", path)) else ""
    path = path[len(origin) :]
    new = paths(method, path) if paths else None
    if new is None:
        new = "/".join(scrubber.plain(part, is_name=True) for part in path.split("/"))
    return scrubber.plain(origin, is_name=True) + new + mark + query


def _redact_header_line(
    scrubber: Scrubber, line: bytes, body_changed: bool, size: int | None
) -> bytes:
    """One header, redacted and true of the new body. Unless that changes it, its bytes stay."""
    raw_name, raw_value = parse_line(line)
    name, value = to_text(raw_name), to_text(raw_value or b"")
    lower = name.strip().lower()
    if body_changed and lower in ("content-encoding", *_DIGESTS):
        return b""
    resized = body_changed and size is not None and lower == "content-length"
    new_value = str(size) if resized else _redact_header_value(scrubber, lower, value)
    new_name = scrubber.plain(name, is_name=True)
    if (new_name, new_value) == (name, value):
        return line
    ending = line[len(line.rstrip(b"\r\n")) :]
    return to_bytes(new_name if raw_value is None else f"{new_name}: {new_value}") + ending


def _redact_header_value(scrubber: Scrubber, name: str, value: str) -> str:
    if name in _STRUCTURAL:
        return value if value.isdigit() else scrubber.plain(value, is_name=True)
    if name == TEST_HEADER.lower() and not scrubber.rules.is_kept(name):
        return scrubber.name_in_parts(value, "::")
    if name.endswith("-bin") and not scrubber.rules.is_kept(name):  # gRPC's binary metadata
        return scrubber.hide(value)
    if name not in ("cookie", "set-cookie") or scrubber.rules.is_kept(name):
        return scrubber.field(name, value)

    def cookie(found: re.Match[str]) -> str:
        if scrubber.rules.is_kept(found[1]):
            return found[0]
        return found[1] + found[2] + scrubber.hide(found[3]) + found[4]

    return scrubber.plain(_COOKIE.sub(cookie, value, int(name != "cookie")), is_name=True)


def _is_decoded(messages: bytes | None) -> bool:
    """`anonymize` hands a call's messages over as a JSON list, where it can decode them."""
    return bool(messages and messages.startswith(b"["))


def _unpacked(body: bytes, codings: list[str]) -> bytes | None:
    """A body with its codings undone, or None if that is too large to search.

    One that only claims to be compressed is returned as it is.
    """
    for coding in reversed(codings):
        body = salvage(body, coding, MAX_SEARCHED) or body
        if len(body) > MAX_SEARCHED:
            return None
    return body
