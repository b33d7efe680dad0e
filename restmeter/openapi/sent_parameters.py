"""Finds the parameters in a logged request: its path's values, and the headers that matter."""

import re
from collections.abc import Collection
from urllib.parse import quote

from restmeter.openapi.routes import Route
from restmeter.openapi.templates import parameter_values, split_target, without_matrix_parameters

_ROUTINE_HEADER = re.compile(
    r"host|connection|keep-alive|te|trailer|transfer-encoding|upgrade.*|expect|via|forwarded|date"
    r"|content-(?:type|length|encoding|md5|digest)|digest|accept-(?:encoding|charset)|user-agent"
    r"|cookie|origin|referer|cache-control|pragma|dnt|priority|if-.*|sec-.*|proxy-.*|cf-.*|b3"
    r"|baggage|.*trace(?:parent|state|-?id)?|.*(?:request|correlation|span|testcase)-?id"
    r"|(?:x-)?idempotency-key|postman-token|x-(?:forwarded|b3|envoy|datadog|amzn|restmeter)-.*"
    r"|x-(?:real|client)-ip|true-client-ip|x-original-.*|x-goog-(?:api-client|request-params)"
)


def is_routine_header(name: str) -> bool:
    """Whether clients, proxies or tracers add it by themselves, or it holds for one exchange only.

    The name is in lower case.
    """
    return bool(_ROUTINE_HEADER.fullmatch(name))


def path_values(
    route: Route, target: bytes, matrix_names: Collection[bytes] = ()
) -> tuple[str, dict[str, str]]:
    """The base path before a route in a request's target, and the values of its parameters."""
    path = without_matrix_parameters(target.partition(b"?")[0], matrix_names)
    sent = [segment for segment in split_target(path) if segment]
    located = route.locate(sent)
    values = dict.fromkeys((hole.name for hole in route.holes), "")
    for part, start, end in located:
        found = parameter_values(part.segment, b"/".join(sent[start:end]))
        for hole, value in zip(part.holes, found, strict=True):
            values[hole.name] = value.decode(errors="replace")
    before = sent[: located[0][1]] if located else sent
    return "".join("/" + quote(segment, safe=":@") for segment in before), values
