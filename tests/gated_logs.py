"""Writes the small HAR files that the gate's tests compare."""

import json

from traffic_logs import archive, entry

UNKEPT = object()


def call(line, status=200, answer=None, *, user=None, sent=None, ms=5, size=None, location=None):
    """A HAR entry. An `answer` of bytes is sent as it is, and any other as JSON."""
    method, path = line.split(" ")
    request = {"method": method, "headers": []}
    if user:
        request["headers"].append({"name": "Authorization", "value": user})
    if sent is not None:
        request["headers"].append({"name": "Content-Type", "value": "application/json"})
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
    is_raw = isinstance(answer, bytes)
    kind = "text/html" if is_raw else "application/json"
    content = {"mimeType": kind, "size": size or 99}
    if answer is not UNKEPT:
        text = answer.decode() if is_raw else json.dumps({} if answer is None else answer)
        content |= {"text": text, "size": size or len(text)}
    headers = {"Content-Type": kind} | ({"Location": location} if location else {})
    pairs = [{"name": name, "value": value} for name, value in headers.items()]
    return entry(
        f"http://api{path}", 0, status, request, {"headers": pairs, "content": content}
    ) | {"time": ms}


def write_har(path, calls):
    stamped = (
        each | {"startedDateTime": entry(at=at)["startedDateTime"]} for at, each in enumerate(calls)
    )
    path.write_text(archive(*stamped))
    return path
