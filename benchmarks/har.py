"""How fast HARs of 85 MB are measured. Run it as `python benchmarks/har.py [PART...]`."""

import json
import random
import sys
from base64 import b64encode
from datetime import UTC, datetime
from urllib.parse import parse_qsl

import data
from harness import RESTMETER, baseline, measure, report, speed_up

SIZE, MANY = 85_000_000, 10**6
SHARED_COLUMNS = ("requests", "responses_2xx", "responses_5xx", "operations_covered")
# What any reader must do that keeps the standard decoder, which alone takes all that fuzzers log.
FLOOR = """
import gc, json, sys, duckdb, pyarrow
gc.disable()
json.load(open(sys.argv[1], encoding="utf-8"), object_hook=len)
"""


def compare(work, name, entries, indent=None):
    har = data.cached(f"har-{name}", lambda folder: _write(folder / "x.har", entries, indent))
    spec = next(data.run_of(1000).parents[3].glob("apis/*/specifications/*.json"))
    arguments = ("metrics", har / "x.har", "--spec", spec, "--format", "json")
    old = measure(*baseline(), *arguments, repeat=2)
    new = measure(*RESTMETER, *arguments, repeat=2)
    floor = measure(sys.executable, "-c", FLOOR, har / "x.har")
    (before,), (now,) = json.loads(old.stdout), json.loads(new.stdout)
    if wrong := [column for column in SHARED_COLUMNS if before[column] != now[column]]:
        sys.exit(f"The baseline differs in {wrong}: {before} against {now}")
    ratio, figure = speed_up(old, new)
    figure += f"; decoding its JSON alone takes {floor.wall:.2f} s"
    report(f"metrics, a HAR of {now['requests']:,} {work}", figure, "5x", ratio >= 5)


def indented():
    compare("entries, indented as mitmproxy's", "indented", map(_entry, data.rows(MANY)), indent=4)


def compact():
    compare("entries, compact as Schemathesis's", "compact", map(_entry, data.rows(MANY)))


def small():
    """The same requests, as tools log them that leave out the bodies."""
    rows = ((*row[:3], "", *row[4:7], "", row[8]) for row in data.rows(MANY))
    compare("entries without bodies", "small", map(_entry, rows))


def large():
    """Answers of about a megabyte: every other one is text, and the rest are files in Base64."""
    rng, rows = random.Random(0), data.rows(MANY)

    def entries():
        for number, row in enumerate(rows):
            entry = _entry(row)
            if number % 2:
                text = b64encode(rng.randbytes(750_000)).decode()
                entry["response"]["content"] = {"size": 750_000, "text": text, "encoding": "base64"}
            else:
                text = f"[{','.join(next(rows)[7] or '{}' for _ in range(700))}]"
                entry["response"]["content"] |= {"size": len(text.encode()), "text": text}
            yield entry

    compare("entries with large answers", "large", entries())


def _write(path, entries, indent):
    with path.open("w", encoding="utf-8") as file:
        file.write('{"log": {"version": "1.2", "creator": {"name": "bench"}, "entries": [')
        size = 0
        for entry in entries:
            text = ("," if size else "") + "\n" + json.dumps(entry, indent=indent)
            size += file.write(text.replace("\n", "\n" + " " * 12))
            if size >= SIZE:
                break
        file.write("\n]}}\n")


def _entry(row):
    method, path, headers, body, started, status, reply_headers, reply, responded = row
    wait = (responded - started) * 1000
    query = parse_qsl(path.partition("?")[2], keep_blank_values=True)
    request = {"method": method, "url": f"http://127.0.0.1:8080{path}", **_message(headers, body)}
    request["queryString"] = [{"name": name, "value": value} for name, value in query]
    if body:
        request["postData"] = {"mimeType": "application/json", "text": body}
    content = {"size": len(reply.encode()), "mimeType": "application/json", "text": reply}
    response = {"status": status, "statusText": "", "content": content, "redirectURL": ""}
    return {
        "startedDateTime": datetime.fromtimestamp(started, UTC).isoformat(),
        "time": wait + 0.3,
        "request": request,
        "response": response | _message(reply_headers, reply),
        "cache": {},
        "timings": {"connect": -1.0, "ssl": -1.0, "send": 0.1, "wait": wait, "receive": 0.2},
    }


def _message(headers, body):
    fields = (line.partition(": ") for line in headers.split("\r\n") if line)
    return {
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": [{"name": name, "value": value} for name, _, value in fields],
        "headersSize": len(headers),
        "bodySize": len(body.encode()),
    }


PARTS = {part.__name__: part for part in (indented, compact, small, large)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
