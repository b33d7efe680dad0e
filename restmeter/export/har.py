"""HTTP Archives, version 1.2, written one exchange at a time."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from string import punctuation
from typing import Any
from urllib.parse import parse_qsl, quote

from restmeter.errors import warn
from restmeter.export.destinations import Run, run_path, write_file_per_run
from restmeter.formats.bodies import decompress_body
from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic.har_entry import UNKNOWN_DURATION, UNKNOWN_TIME
from restmeter.metrics.session import Session
from restmeter.output.progress import track
from restmeter.output.text import count_with_noun
from restmeter.proxy_addons.headers import header, parse_line, split_lines
from restmeter.store.bulk import as_logged, rows_of_run
from restmeter.store.database import Database

Json = dict[str, Any]
_EXCHANGES = (
    "select * exclude (request_decoded, response_decoded, request_frames, response_frames) "
    f"from {as_logged('_store.kept_requests')} left join _store.request_causes using (run_id, seq)"
)
_HOST = re.compile(r"((?:[\w-]{1,63}\.)*[\w-]{1,63}|\[[0-9a-f:]+\])(?::([1-9]\d{0,4}))?", re.A)
_ORIGIN = re.compile(rb"^https?://[^/?]*", re.IGNORECASE)
_KEPT_IN_URL = punctuation.replace("#", "")


def write(session: Session, out: Path) -> None:
    """Write an archive for each run into the folder `out`, or one run's to the file `out`."""
    database = session.database(Keep.ALL)
    runs = database.records("select * from _store.scope order by api, tool, run")
    write_file_per_run(runs, out, ".har", lambda run: _archive_pieces(database, run))


def _archive_pieces(database: Database, run: Run) -> Iterator[str]:
    if run["lacks_bodies"]:
        warn("%s has neither headers nor bodies, so its archive has none.", run_path(run))
    elif run["keep"] < Keep.ALL:
        warn("%s was stored without bodies, but for those of faults.", run_path(run))
    if run["requests"] and run["first_request_at"] is None:
        warn("%s has no times. HAR needs them, so it says 1970.", run_path(run))
    creator = json.dumps({"name": "restmeter", "version": version("restmeter")})
    yield f'{{"log": {{"version": "1.2", "creator": {creator}, "entries": ['
    host, separator, garbled = "", "\n", 0
    for row in track(rows_of_run(database, _EXCHANGES, run["run_id"]), "Writing requests"):
        # A run went to one server, whatever its later Host headers were made to say.
        host = host or _valid_host(row["request_headers"])
        yield separator + json.dumps(_har_entry(row, host, run["decompressed"]))
        separator = ",\n"
        garbled += _lacks_method_or_path(row)
    yield "\n]}}\n"
    if garbled:
        warn(
            "%s has %s without a method or a path. HAR needs a URL, so each has a stand-in, and "
            "a comment says so.",
            *(run_path(run), count_with_noun(garbled, "request")),
        )


def _lacks_method_or_path(row: Run) -> bool:
    """Whether no URL can stand for a request, as for a scanner's bytes or `OPTIONS *`."""
    path = row["path"] or b""
    return not (row["method"] and (path.startswith(b"/") or _ORIGIN.match(path)))


def _valid_host(headers: bytes | None) -> str:
    found = _HOST.fullmatch(header(headers, "host") or "")
    return found[0] if found and int(found[2] or 0) < 65536 else "unknown.invalid"


def _har_entry(row: Run, host: str, decompressed: bool) -> Json:
    started, responded = row["started_at"], row["responded_at"]
    wait = 0 if None in (started, responded) else max(0, round((responded - started) * 1000, 3))
    entry: Json = {
        "startedDateTime": "1970-01-01T00:00:00Z",
        "comment": UNKNOWN_TIME,
        "time": wait,
        "request": _request(row, host, decompressed),
        "response": _response(row, decompressed),
        "cache": {},
        "timings": {"send": 0, "wait": wait, "receive": 0},
    }
    if row["fault_cause"]:
        entry |= {"_faultCause": row["fault_cause"], "_faultEvidence": row["fault_evidence"]}
    with suppress(TypeError, ValueError, OverflowError, OSError):
        time = datetime.fromtimestamp(started, UTC)
        entry["startedDateTime"] = time.isoformat(timespec="microseconds")
        del entry["comment"]
        if responded is None and entry["response"]["status"]:
            entry["comment"] = UNKNOWN_DURATION
    return entry


def _request(row: Run, host: str, decompressed: bool) -> Json:
    target = quote(_ORIGIN.sub(b"", row["path"] or b""), safe=_KEPT_IN_URL)
    headers, body, size = (row[f"request_{part}"] for part in ("headers", "body", "size"))
    query = parse_qsl(target.partition("?")[2], keep_blank_values=True)
    request = {
        "method": _decode_utf8_or_latin1(row["method"] or b""),
        "url": f"http://{host}/{target.removeprefix('/')}",
        "queryString": [{"name": name, "value": value} for name, value in query],
        **_shared_message_fields(headers, size),
    }
    if _lacks_method_or_path(row):
        request["comment"] = "The URL is a stand-in: the log has no method or no path here."
        request["_target"] = row["path"] and _decode_utf8_or_latin1(row["path"])
    if body:
        plain = (None if decompressed else decompress_body(headers, body)) or body
        # HAR has no field that marks a request's body as base64, so this is a custom one.
        request["postData"] = _content(headers, plain, "_encoding") | _truncation_comment(
            body, size
        )
        request["bodySize"] = len(plain)
    return request


def _response(row: Run, decompressed: bool) -> Json:
    """The response of an entry.

    What the API did not answer has status 0, as in a browser's archive.
    """
    outcome, status = row["outcome"], row["status"]
    answered = outcome in ("answered", "cut") and status is not None
    parts = (row[f"response_{part}"] if answered else None for part in ("headers", "body", "size"))
    headers, body, size = parts
    plain = body if decompressed else decompress_body(headers, body)
    plain = body if plain is None else plain
    cut = _truncation_comment(body, size)
    known_size = size if cut or plain is None else len(plain)
    unknown_size = -1 if answered else 0
    response = {
        "status": status if answered else 0,
        "statusText": "",
        "redirectURL": header(headers, "location") or "",
        "content": {
            "size": unknown_size if known_size is None else known_size,
            **_content(headers, plain, "encoding"),
            **cut,
        },
        **_shared_message_fields(headers, size),
    }
    if outcome != "answered" or not answered:
        details = (outcome, None if answered else status, row["error"])
        response["_error"] = ": ".join(str(detail) for detail in details if detail)
    return response


def _shared_message_fields(headers: bytes | None, size: int | None) -> Json:
    fields = (parse_line(line) for line in split_lines(headers) if line.strip())
    return {
        "httpVersion": "",
        "cookies": [],
        "headers": [
            {"name": _decode_utf8_or_latin1(n), "value": _decode_utf8_or_latin1(v or b"")}
            for n, v in fields
        ],
        "headersSize": -1,
        "bodySize": -1 if size is None else size,
    }


def _content(headers: bytes | None, body: bytes | None, encoding_field: str) -> Json:
    content = {"mimeType": header(headers, "content-type") or ""}
    if body is None:
        return content
    try:
        return content | {"text": body.decode()}
    except UnicodeDecodeError:
        return content | {"text": b64encode(body).decode(), encoding_field: "base64"}


def _truncation_comment(body: bytes | None, size: int | None) -> Json:
    is_cut = body is not None and (size or 0) > len(body)
    return {"comment": f"The log holds this body truncated, from {size} bytes."} if is_cut else {}


def _decode_utf8_or_latin1(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")
