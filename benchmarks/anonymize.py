"""How fast runs are anonymised. Run it as `python benchmarks/anonymize.py [PART...]`.

The yardstick is `export --to har`, which also reads and writes every byte of a run.
"""

import json
import random
import sys
import tempfile
import uuid
from pathlib import Path

import large_bodies
from data import cached, corpus, run_of
from harness import RESTMETER, measure, report

from restmeter.proxy_addons.journal import Row

WORDS = ["red", "green", "large", "small", "wooden", "steel", "chair", "table", "lamp", "shelf"]


def compare(work, source):
    with tempfile.TemporaryDirectory() as scratch:
        export = measure(*RESTMETER, "export", source, "--to", "har", "-o", Path(scratch, "har"))
    with tempfile.TemporaryDirectory() as scratch:
        ours = measure(*RESTMETER, "anonymize", source, "-o", Path(scratch, "copy"))
    ratio = ours.wall / export.wall
    figure = f"{ours}; {ratio:.1f}x the export's {export}"
    met = ratio <= 2 and ours.peak_mb < 1000
    report(f"anonymize, {work}", figure, "2x, 1 GB", met)


def run():
    compare("100k requests", run_of(100_000))


def real():
    if root := corpus():
        compare("the corpus's 12 runs", root / "results")


def large():
    rows = large_bodies.exchanges("plain-200", 300)
    compare("300 distinct answers of 1 MB", _recording("large-answers", rows))


def lists():
    compare("10k distinct lists of products", _recording("products", _lists(_product, 10_000)))


def people():
    compare("2k distinct lists of people", _recording("lists-of-people", _lists(_person, 2000)))


def _recording(name, rows):
    def build(folder):
        large_bodies.write_recording(folder / "results/api/tool/1", rows)

    return cached(name, build) / "results"


def _lists(make_item, count):
    """Answers of ten new items each, to one user who is logged in."""
    rng = random.Random(0)
    sent = b"Host: localhost\r\nAuthorization: Bearer %x\r\n" % rng.getrandbits(160)
    for number in range(count):
        body = json.dumps({"items": [make_item(rng) for _ in range(10)]}).encode()
        headers = b"Content-Type: application/json\r\nContent-Length: %d\r\n" % len(body)
        at, request = 1.8e9 + number / 10, (b"GET", b"/items?page=%d" % number, sent, b"", 0)
        yield Row(at, at + 0.01, *request, 200, headers, body, len(body), "answered")


def _product(rng):
    return {
        "id": str(uuid.UUID(int=rng.getrandbits(128))),
        "title": " ".join(rng.sample(WORDS, 5)),
        "price": rng.randrange(10**5) / 100,
        "createdAt": "2026-01-{:02}T{:02}:{:02}:00Z".format(
            *map(rng.randint, (1, 0, 0), (28, 23, 59))
        ),
        "tags": rng.sample(WORDS, 2),
    }


def _person(rng):
    """Two of a person's values must be replaced, and are then looked for everywhere."""
    name = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(4, 10)))
    return _product(rng) | {"lastName": name.title(), "email": f"{name}@example.org"}


PARTS = {part.__name__: part for part in (run, real, large, lists, people)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
