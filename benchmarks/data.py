"""Builds RESTgym runs of any size: from the corpus's real rows, or else from seeded ones."""

import json
import random
import re
import shutil
import sqlite3
import tarfile
import tempfile
import uuid
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from itertools import cycle
from pathlib import Path

CACHE = Path(tempfile.gettempdir(), "restmeter-bench-2")  # a new name whenever the data changes
T0, HOUR = 1_800_000_000, 3600
_CLASSES, _LINES = 16, 70  # in each package of an XML report, and in each class
_SHARED = Path(__file__).resolve().parents[2] / "shared"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ID = re.compile(rf"{_UUID.pattern}|(?<=[/=])\d+(?=[/?&]|$)")
_FIRST_TEXT = re.compile(r'" ?: ?"')
_CASE_ID = re.compile(r"(?<=TestCaseId: )\w+")
_LENGTH = re.compile(r"(?<=Content-Length: )\d+")
_TABLE = """create table interactions (id integer primary key, request_method text,
    request_path text, request_headers text, request_content text, request_timestamp real,
    response_status_code integer, response_headers text, response_content text,
    response_timestamp real)"""
_CSV = (
    "GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED,INSTRUCTION_COVERED,BRANCH_MISSED,BRANCH_COVERED,"
    "LINE_MISSED,LINE_COVERED,COMPLEXITY_MISSED,COMPLEXITY_COVERED,METHOD_MISSED,METHOD_COVERED\n"
)


def cached(name, build):
    """A folder under CACHE, which `build(folder)` fills the first time."""
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            build(draft)
            if not folder.exists():
                draft.rename(folder)
    return folder


def corpus():
    """The unpacked corpus, or None without it."""

    def unpack(folder):
        with tarfile.open(archive) as runs:
            runs.extractall(folder, filter="data")

    archive = _SHARED / "corpus/runs.tar.xz"
    return cached("corpus", unpack) if archive.exists() else None


def restgym_run(folder, requests, seed=0, dumps=720):
    """Write an hour's run to `folder`, which is ROOT/results/API/TOOL/RUN, and its specification.

    A run that is already there is left alone.
    """
    folder = Path(folder)
    if (folder / "completed.txt").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "code-coverage").mkdir(parents=True)
    api = folder.parents[1].name
    spec = folder.parents[3] / f"apis/{api}/specifications/{api}-openapi.json"
    spec.parent.mkdir(parents=True, exist_ok=True)
    spec.write_text(_source()[0], encoding="utf-8")
    with closing(sqlite3.connect(folder / "results.db")) as db, db:
        db.execute(_TABLE)
        insert = "insert into interactions values (null, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        db.executemany(insert, rows(requests, seed))
    for number in range(dumps):
        covered = 10 + 80 * (number // 8 * 8) // dumps
        counters = f",{100 - covered},{covered}" * 5
        classes = "".join(f"api,org.example,C{n}{counters}\n" for n in range(100))
        dump_path(folder, number * HOUR / dumps, "csv").write_text(_CSV + classes)
    for marker in ("started", "verified", "completed"):
        (folder / f"{marker}.txt").touch()
    return folder


def run_of(requests):
    """One run of so many requests. RESTgym knows its API's name, and has no rule for it."""
    return restgym_run(CACHE / f"{requests}/results/genome-nexus/mix/1", requests)


def dump_path(folder, second, suffix):
    time = datetime.fromtimestamp(T0 + second, UTC)
    return folder / "code-coverage" / f"jacoco_{time:%Y-%m-%dT%H.%M.%S}.{suffix}"


def rows(requests, seed=0):
    """Rows of RESTgym's table without their id, as varied as the real ones.

    The real rows come round again and again, in their order. Each round has UUIDs of its own, and
    a new text in place of each that the real rows have only once. Their share is the rate at which
    a longer run would go on finding new ones (Good, 1953).
    """
    rng, real, seen_once = random.Random(seed), _source()[1], _seen_once()

    def other_id(found):
        if found[0].isdigit():
            return str(rng.randrange(10**6))
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{seed} {number // len(real)} {found[0]}"))

    def other_body(body):
        if body not in seen_once or _UUID.search(body):
            return _UUID.sub(other_id, body)
        mark = f"{rng.randrange(10**6)} "
        changed = _FIRST_TEXT.sub(lambda found: found[0] + mark, body, count=1)
        return changed if changed != body else body + " " * (number // len(real))

    def other_headers(headers, body):
        headers = _CASE_ID.sub(lambda _: f"{rng.getrandbits(24):06x}", headers)
        return _LENGTH.sub(str(len(body.encode())), headers)

    for number, row in zip(range(requests), cycle(real)):
        method, path, headers, body, status, reply_headers, reply = row
        body, reply = other_body(body), other_body(reply)
        at = T0 + (number + rng.random()) * HOUR / requests
        request = method, _ID.sub(other_id, path), other_headers(headers, body), body, at
        answer = status, other_headers(reply_headers, reply), reply
        yield *request, *answer, at + rng.uniform(0.001, 0.02)


@cache
def _seen_once():
    bodies = Counter(body for row in _source()[1] for body in (row[3], row[6]))
    return {body for body, count in bodies.items() if count == 1}


@cache
def _source():
    """A specification, and the rows of every tool that tested WireMock, as if they ran at once."""
    root = corpus()
    if root is None:
        return _synthetic()
    found = []
    for log in sorted(root.glob("results/wiremock/*/*/results.db")):
        with closing(sqlite3.connect(f"{log.as_uri()}?immutable=1", uri=True)) as db:
            db.text_factory = lambda raw: raw.decode(errors="replace")
            logged = db.execute(
                "select request_method, request_path, request_headers, request_content, "
                "response_status_code, response_headers, response_content from interactions"
            ).fetchall()
        found += [(number / len(logged), row) for number, row in enumerate(logged)]
    spec = root / "apis/wiremock/specifications/wiremock-openapi.json"
    return spec.read_text(encoding="utf-8"), [row for _, row in sorted(found)]


def _synthetic():
    rng = random.Random(0)
    paths = {f"/things{n}/{{id}}": {"get": {}, "put": {}} for n in range(20)}
    headers = "Content-Type: application/json\r\nAccept: */*\r\n"
    found = []
    for _ in range(5000):
        status = rng.choices([200, 400, 404, 500], [30, 40, 27, 3])[0]
        words = " ".join(f"word{rng.randrange(30)}" for _ in range(6))
        body = json.dumps({"id": str(uuid.UUID(int=rng.getrandbits(128))), "message": words})
        path = f"/things{rng.randrange(22)}/1"
        found.append((rng.choice(["GET", "PUT"]), path, headers, body, status, headers, body))
    return json.dumps({"openapi": "3.0.3", "info": {"title": "Things"}, "paths": paths}), found


def xml_run():
    """A run with 720 JaCoCo XML reports of 6 MB. Every eighth covers more, in three packages."""

    def build(root):
        run = restgym_run(root / "results/api/mix/1", 1000, dumps=0)
        rng = random.Random(0)
        covered = [10] * 60
        for number in range(720):
            if number % 8 == 0:
                for package in rng.sample(range(len(covered)), 3):
                    covered[package] += 1
                body = "".join(map(_package, range(len(covered)), covered))
                body += _counters(sum(covered) * _CLASSES, len(covered) * _CLASSES * _LINES)
            dump_path(run, number * 5, "xml").write_text(
                '<?xml version="1.0" encoding="UTF-8" standalone="yes"?><report name="api">'
                f'<sessioninfo id="s" start="{T0}000" dump="{T0 + number * 5}000"/>{body}</report>'
            )

    return cached("xml", build) / "results/api/mix/1"


@cache
def _package(number, covered):
    """Each of its classes has the first `covered` lines covered, and five lines to a method."""
    methods = "".join(
        f'<method name="m{line}" desc="()V" line="{line + 1}">'
        f"{_counters(min(5, max(0, covered - line)), 5)}</method>"
        for line in range(0, _LINES, 5)
    )
    lines = "".join(
        f'<line nr="{n + 1}" mi="{int(n >= covered)}" ci="{int(n < covered)}" mb="0" cb="0"/>'
        for n in range(_LINES)
    )
    name, counters = f"org/example/p{number}", _counters(covered, _LINES)
    classes = "".join(
        f'<class name="{name}/C{n}" sourcefilename="C{n}.java">{methods}{counters}</class>'
        for n in range(_CLASSES)
    )
    files = "".join(
        f'<sourcefile name="C{n}.java">{lines}{counters}</sourcefile>' for n in range(_CLASSES)
    )
    total = _counters(covered * _CLASSES, _LINES * _CLASSES)
    return f'<package name="{name}">{classes}{files}{total}</package>'


def _counters(covered, lines):
    counts = {"INSTRUCTION": (covered, lines), "LINE": (covered, lines)}
    counts["METHOD"] = (-(-covered // 5), lines // 5)
    return "".join(
        f'<counter type="{kind}" missed="{total - hit}" covered="{hit}"/>'
        for kind, (hit, total) in counts.items()
    )
