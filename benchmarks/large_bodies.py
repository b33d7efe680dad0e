"""Peak memory of each command on bodies of 1 MB: `python benchmarks/large_bodies.py [REQUESTS]`.

Further arguments choose kinds of traffic and commands by name, as in `4000 gzip-500 ingest`.
"""

import gzip
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import zstandard
from harness import RESTMETER, measure, report

from restmeter.proxy_addons.folder import RunFolder
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import Log

FULL, TARGET_MB = 4000, 1000
JSON = b"Content-Type: application/json"
# The headers of each kind of body, and what packs its text.
PACKINGS = {
    "plain": (JSON, str.encode),
    "gzip": (JSON + b"\r\nContent-Encoding: gzip", lambda text: gzip.compress(text.encode(), 1)),
    "zstd-utf16": (
        JSON + b"; charset=utf-16\r\nContent-Encoding: zstd",
        lambda text: zstandard.compress(text.encode("utf-16")),
    ),
}
# The packing, the status, and whether the large body is the request's.
KINDS = {
    "gzip-200": ("gzip", 200, False),
    "gzip-500": ("gzip", 500, False),
    "plain-200": ("plain", 200, False),
    "plain-500": ("plain", 500, False),
    "sent-400": ("zstd-utf16", 400, True),
    "sent-201": ("plain", 201, True),
    "restgym-200": ("plain", 200, False),
}
COMMANDS = {
    "metrics": ["metrics"],
    "check": ["check"],
    "operations": ["operations"],
    "faults": ["faults"],
    "causes": ["faults", "--by", "cause"],
    "buckets": ["faults", "--by", "bucket"],
    "sensitivity": ["faults", "--sensitivity"],
    "spec-coverage": ["spec-coverage"],
    "sql": ["sql", "select sum(length(request_text) + length(response_text)) from interactions"],
    "gate": ["gate", "--min", "spec_paths=1%", "--save-baseline", "OUT"],
    "report": ["report", "-o", "OUT"],
    "parquet": ["export", "--to", "parquet", "-o", "OUT"],
    "har": ["export", "--to", "har", "-o", "OUT"],
    "anonymize": ["anonymize", "--mask", "-o", "OUT"],
    "scenarios": ["scenarios"],
    "generate": ["generate", "-o", "OUT"],
}
THING = {"type": "object", "properties": {"id": {"type": "integer"}, "text": {"type": "string"}}}
CONTENT = {"description": "", "content": {"application/json": {"schema": THING}}}
SPECIFICATION = {
    "openapi": "3.0.3",
    "info": {"title": "things"},
    "paths": {"/things": {"post": {"requestBody": CONTENT, "responses": {"default": CONTENT}}}},
}


def exchanges(kind, count):
    """Each large body is unlike every other, and compresses well."""
    packing, status, is_sent = KINDS[kind]
    headers, pack = PACKINGS[packing]
    for number in range(count):
        text = json.dumps({"id": number, "text": f"{number}-" + "many words " * 90_909})
        large, small = (headers + b"\r\n", pack(text)), (JSON + b"\r\n", b"{}")
        sent, got = (large, small) if is_sent else (small, large)
        at = 1.8e9 + number / 10
        request = (b"POST", b"/things", *sent, len(sent[1]))
        yield Row(at, at + 0.01, *request, status, *got, len(got[1]), "answered")


def write_recording(run, rows):
    folder = RunFolder(run, {})
    with closing(Log(run)) as log:
        for row in rows:
            log.append(row)
    folder.close("stopped")


def write_restgym_log(run, rows):
    run.mkdir(parents=True)
    with closing(sqlite3.connect(run / "results.db")) as database, database:
        database.execute(
            "create table interactions (id integer primary key, request_timestamp, "
            "response_timestamp, request_method, request_path, request_headers, request_content, "
            "response_status_code, response_headers, response_content)"
        )
        values = ((*row[:6], *row[7:10]) for row in rows)
        database.executemany(f"insert into interactions values (null{', ?' * 9})", values)


def measure_kind(root, kind, count, names):
    run, study = root / "results/things/tool/1", root / "study.duckdb"
    write = write_restgym_log if kind.startswith("restgym") else write_recording
    write(run, exchanges(kind, count))
    (root / "apis").mkdir()
    (root / "apis/things.json").write_text(json.dumps(SPECIFICATION))

    def show(work, *arguments):
        usage = measure(*RESTMETER, *arguments, statuses=(0, 1))  # 1 is a verdict
        met = usage.peak_mb < TARGET_MB if count >= FULL else None
        report(f"{count} of {kind}: {work}", usage, "1 GB", met)

    show("`ingest`", "ingest", run, "--db", study)
    for name in names:
        command, *options = COMMANDS[name]
        for label, source in (("run", run), ("study", study))[: 1 + (name == names[0])]:
            with tempfile.TemporaryDirectory(dir=root) as folder:
                given = [Path(folder, "out") if each == "OUT" else each for each in options]
                show(f"{name} on the {label}", command, source, *given)


def main(count, chosen):
    names = [name for name in chosen if name not in KINDS] or COMMANDS
    for kind in [name for name in chosen if name in KINDS] or KINDS:
        with tempfile.TemporaryDirectory() as root:
            measure_kind(Path(root), kind, count, [name for name in names if name != "ingest"])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else FULL, sys.argv[2:])
