"""Writes runs as `restmeter run` leaves them: with their provenance, and experiment.json above."""

import json
import zlib

from builders import WORKED, Request, write_run
from places import FIXTURES

RUNNER = FIXTURES / "runner-v1-with-provenance.json"
ANSWERED = [request for request in WORKED if request.status]


def write_runner_json(folder, changes=None):
    """The fixture with a seed of its own. A key of `changes` is a path such as `tool/version`."""
    provenance = json.loads(RUNNER.read_text())["provenance"]
    provenance["seed"] = zlib.crc32(folder.name.encode())
    for path, value in (changes or {}).items():
        *sections, key = path.split("/")
        section = provenance
        for name in sections:
            section = section[name]
        section[key] = value
    (folder / "runner.json").write_text(json.dumps({"format": 1, "provenance": provenance}))
    return folder


def write_made_run(root, name, changes=None, requests=ANSWERED):
    """A sound run, whose log is like no other's."""
    last = Request(13 + zlib.crc32(name.encode()) / 2**32, "GET /pets", 200)
    return write_runner_json(write_run(root, [*requests, last], name=name), changes)


def write_record(root, *skip):
    record = {"format": 1, "source": "../experiment.toml", "skip": skip}
    (root / "results/experiment.json").write_text(json.dumps(record))
