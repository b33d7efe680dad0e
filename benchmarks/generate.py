"""How fast traffic becomes tests. Run it as `python benchmarks/generate.py [PART...]`."""

import json
import re
import sys
import tarfile
import tempfile
from itertools import count, islice
from pathlib import Path

import yaml
from data import cached, corpus, run_of
from harness import RESTMETER, baseline, measure, report, speed_up

SHARED = Path(__file__).resolve().parents[2] / "shared"
KINTO = SHARED / "cases/replay/kinto"
METHODS = ("get", "put", "post", "delete", "patch", "head", "options")


def small():
    _compare("generate, 24 requests", "generate", run_of(24), repeat=3)


def operations():
    if not KINTO.exists() or not corpus():
        return report("generate, 500 operations", "not run: it needs ../shared", "10x", None)
    given = KINTO / "traffic.har", "--spec", specification_of(500)
    new = _compare("generate, 500 operations", "generate", *given, repeat=3)
    whole = _measure(RESTMETER, "generate", *given, "--max-tests", 100_000)
    figure = f"{whole}; {whole.wall / new.wall:.1f}x the time of the default budget"
    return report("generate, 500 operations, all tests", figure, "", None)


def generate():
    _long_run("generate")


def scenarios():
    _long_run("scenarios")


def _long_run(command):
    large = _compare(f"{command}, 100k", command, run_of(100_000), repeat=2)
    half = _measure(RESTMETER, command, run_of(50_000), repeat=2)
    ratio = large.wall / half.wall
    report(f"{command}, 50k", f"{half}; 100k take {ratio:.1f}x as long", "2.2x", ratio <= 2.2)


def _compare(work, *arguments, repeat):
    """Report on the release, which runs once, and this code. Returns the usage of the latter."""
    old, new = _measure(baseline(), *arguments), _measure(RESTMETER, *arguments, repeat=repeat)
    ratio, figure = speed_up(old, new)
    report(work, figure, "10x", ratio >= 10)
    return new


def _measure(restmeter, command, *arguments, repeat=1):
    with tempfile.TemporaryDirectory() as scratch:
        output = ("-o", Path(scratch, "suite.yaml")) if command == "generate" else ()
        return measure(*restmeter, command, *arguments, *output, repeat=repeat)


def specification_of(size):
    """A specification of so many operations: Kinto's, and then those of other real APIs.

    An API that comes round again has other names for its fields, so its schemas are new ones.
    """

    def build(folder):
        (first, *others), paths = _real_specifications(), {}
        document = first | {"paths": paths, "x-apis": {}}
        for path, item, method in islice(_operations_of(first, others, document["x-apis"]), size):
            paths.setdefault(path, {"parameters": item.get("parameters", [])})
            paths[path][method] = item[method]
        (folder / "openapi.json").write_text(json.dumps(document, default=str))

    return cached(f"operations-{size}", build) / "openapi.json"


def _real_specifications():
    files = [KINTO / "openapi.json", *sorted(SHARED.glob("samples/openapi/*.json"))]
    files += [file for file in sorted(corpus().glob("apis/*/*/*.json")) if "kinto" not in file.name]
    found = [json.loads(file.read_bytes()) for file in files]
    with tarfile.open(SHARED / "corpus/causes.tar.xz") as archive:
        for name in ("features-service/openapi.json", "petclinic/openapi.yml"):
            found.append(yaml.safe_load(archive.extractfile(f"./apis/{name}")))
    return found


def _operations_of(first, others, apis):
    """Paths, their items and methods, without end. `apis` gets what their references lead to."""

    def listed(prefix, api):
        for path, item in api.get("paths", {}).items():
            yield from ((prefix + path, item, method) for method in METHODS if method in item)

    yield from listed("", first)
    for turn in count():
        for other in others:
            name = f"api{len(apis)}"
            api = _moved(other, name, "x" * turn)
            apis[name] = {key: value for key, value in api.items() if key != "paths"}
            yield from listed(f"/{name}", api)


def _moved(node, api, mark, key=None):
    """A part of a specification as it is under `x-apis`, with `mark` before each field's name."""
    if key == "$ref" and isinstance(node, str):
        return node.replace("#/", f"#/x-apis/{api}/", 1)
    if key == "required" and isinstance(node, list):
        return [f"{mark}{name}" for name in node]
    if isinstance(node, list):
        return [_moved(inner, api, mark) for inner in node]
    if not isinstance(node, dict):
        return node
    if key == "properties":
        return {f"{mark}{name}": _moved(inner, api, mark) for name, inner in node.items()}
    moved = {name: _moved(inner, api, mark, name) for name, inner in node.items()}
    if key == "paths":
        return {re.sub(r"(?<=\{)", mark, path): item for path, item in moved.items()}
    return moved | ({"name": f"{mark}{node['name']}"} if {"in", "name"} <= node.keys() else {})


PARTS = {part.__name__: part for part in (small, operations, scenarios, generate)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
