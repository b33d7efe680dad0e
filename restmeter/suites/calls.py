"""Reads a study's requests as steps that could be sent again."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from restmeter import queries
from restmeter.errors import RestmeterError, warn
from restmeter.formats import messages
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.openapi.credentials import declared_places, sent_credentials, user_credential
from restmeter.proxy_addons.headers import cookies_set, header_values
from restmeter.store.bulk import rows_of_run
from restmeter.suites.large_bodies import LargeBodies
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets

_RUNS = """
select run_id, api, tool, run, keep, document
from _store.scope left join _store.specs using (spec_id) order by api, tool, run
"""
# What clients, proxies and tracers add by themselves, or what holds for one exchange only.
_ROUTINE_HEADER = re.compile(
    r"host|connection|keep-alive|te|trailer|transfer-encoding|upgrade.*|expect|via|forwarded|date"
    r"|content-(?:type|length|encoding|md5|digest)|digest|accept-(?:encoding|charset)|user-agent"
    r"|cookie|origin|referer|cache-control|pragma|dnt|priority|if-.*|sec-.*|proxy-.*|cf-.*|b3"
    r"|baggage|.*trace(?:parent|state|-?id)?|.*(?:request|correlation|span|testcase)-?id"
    r"|(?:x-)?idempotency-key|postman-token|x-(?:forwarded|b3|envoy|datadog|amzn|restmeter)-.*"
    r"|x-(?:real|client)-ip|true-client-ip|x-original-.*"
)
_FILE_PART = re.compile(rb"(?im)^content-disposition:[^\r\n]*\bfilename\*?=")


@dataclass(frozen=True)
class Call:
    """A recorded request, and what came back."""

    step: Step
    status: int | None
    run_id: int = 0
    seq: int = 0
    started_at: float | None = None
    credential: str | None = field(default=None, repr=False)  # what tells its user from others
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # all that were sent
    # The headers, the body or what reads it, and whether that is decompressed.
    answer: tuple[bytes | None, bytes | Callable[[], bytes] | None, bool] = field(
        default=(None, None, False), repr=False
    )

    @property
    def passed(self) -> bool:
        """Whether it was answered with a status below 400."""
        return self.status is not None and self.status < 400

    def response(self) -> dict[str, Any]:
        """The answer as `header` and `body`, parsed only when asked for."""
        headers, body, decompressed = self.answer
        return messages.parse_response(headers, body() if callable(body) else body, decompressed)

    def cookies_set(self) -> dict[str, str]:
        """The cookies that the answer sets, by name."""
        return cookies_set(header_values(self.answer[0], "set-cookie"))


def read_calls(session: Session) -> Iterator[Call]:
    """Each request that matched an operation, in order. The sources must be of one API."""
    runs, large = _runs_with_specification(session), LargeBodies()
    for run in runs:
        if run["keep"] < Keep.ALL:
            warn("%s/%s was stored without bodies, but for faults.", run["tool"], run["run"])
        keys = declared_places(json.loads(run["document"]))
        database, targets = session.database(Keep.ALL), Targets.of_document(run["document"])
        for row in rows_of_run(database, queries.read("select/replay_calls"), run["run_id"]):
            yield _parse_call(row, keys, targets, large)


def _runs_with_specification(session: Session) -> list[dict[str, Any]]:
    runs: list[dict[str, Any]] = session.select(_RUNS, keep=Keep.ALL).to_pylist()
    apis = sorted({run["api"] for run in runs})
    if len(apis) > 1:
        raise RestmeterError(
            f"the sources hold {len(apis)} APIs ({', '.join(apis)}), but this works on one. "
            f"Try: --api {apis[0]}"
        )
    if runs and not any(run["document"] for run in runs):
        raise RestmeterError(
            f"{apis[0]} has no specification, so its requests have no operations. Try: --spec FILE"
        )
    return [run for run in runs if run["document"]]


def _parse_call(
    row: dict[str, Any], keys: set[tuple[str, str]], targets: Targets, large: LargeBodies
) -> Call:
    """Take a logged request apart. Its credentials and routine headers stay out of the step."""
    headers = messages.headers_by_name(row["request_headers"])
    query = messages.query_fields(row["target"])
    found = sent_credentials(headers, query, keys)
    meaningful = {
        name: value
        for name, value in headers.items()
        if ("header", name) not in found
        and not _ROUTINE_HEADER.fullmatch(name)
        and (name, value) != ("accept", "*/*")
    }
    query = {name: value for name, value in query.items() if ("query", name) not in found}
    credential = user_credential(found)
    operation, role = f"{row['method']} {row['template']}", 1 if credential else None
    base_path, path = targets.path_fields(operation, row["target"])
    body = messages.parse_body(row["request_headers"], row["request_body"], row["decompressed"])
    body = large.request(body, row["request_bytes"])
    content_type = None if body is None else headers.get("content-type")
    if content_type and not isinstance(body, str):  # its boundary and charset are gone by now
        content_type = content_type.partition(";")[0].strip().lower()
    elif isinstance(body, (dict, list)):
        content_type = "application/json"
    step = Step(operation, base_path, role, path, query, meaningful, content_type, body)
    if "multipart" in (content_type or "") and _FILE_PART.search(row["request_body"] or b""):
        step = replace(step, may_be_refused=True)  # a step sends a file as a plain field
    answer = (row["response_headers"], large.response(row["response_body"]), row["decompressed"])
    place = (row["run_id"], row["seq"], row["started_at"])
    return Call(step, row["status"], *place, credential, headers, answer)
