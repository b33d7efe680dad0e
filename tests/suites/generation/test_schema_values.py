"""A seed gives the same values to every program and thread, and leaves nothing behind."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from restmeter import RestmeterError
from restmeter.suites.generation import schema_values
from restmeter.suites.generation.schema_values import draw, draw_lazily, matching

SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}, "text": {"type": "string"}},
    "required": ["n", "text"],
    "additionalProperties": False,
}
PROGRAM = f"""
import json, sys, constants
from restmeter.suites.generation.schema_values import draw
print(json.dumps(draw({SCHEMA}, 200, 3)))
assert "hypothesis" not in sys.modules
"""


def test_another_program_draws_the_same_and_leaves_no_files(tmp_path):
    constants = f"KNOWN = {[*range(7001, 7100), *(f'word{n}' for n in range(99))]}"
    for name in "constants.py", "sitecustomize.py":
        (tmp_path / name).write_text(constants)
    before = set(tmp_path.iterdir())
    folders = dict.fromkeys(["HOME", "TMPDIR", "PYTHONPATH"], str(tmp_path))
    others = {"PYTHONHASHSEED": "7", "CI": "true", "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(
        [sys.executable, "-X", "dev", "-c", PROGRAM],
        cwd=tmp_path,
        env=os.environ | folders | others,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout) == draw(SCHEMA, 200, 3) != draw(SCHEMA, 200, 4)
    assert set(tmp_path.iterdir()) == before


def test_threads_get_their_own_values_whatever_was_drawn_before():
    def numbered(n):
        return matching(rf"{n}-[a-z]{{5}}", 10, n)

    expected = [numbered(n) for n in reversed(range(12))][::-1]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(numbered, range(12))) == expected
    assert all(re.fullmatch(r"7-[a-z]{5}", text) for text in expected[7])
    assert len(expected[7]) > 5


@pytest.mark.parametrize(
    "schema", [{"type": "integer", "minimum": 2, "maximum": 1}, {"type": "string", "pattern": "("}]
)
def test_a_schema_that_nothing_fits_gives_no_values(schema):
    assert draw(schema, 5, 0) == []


@pytest.mark.parametrize(
    "schema",
    [
        pytest.param(SCHEMA, id="the simplest value fits"),
        pytest.param({"type": "integer", "not": {"enum": [0, 1]}}, id="it does not"),
        pytest.param(
            {"type": "array", "items": {"format": "uuid", "type": "string"}, "minItems": 2},
            id="values that share a source",
        ),
        pytest.param({"type": "string", "pattern": "("}, id="nothing fits"),
    ],
)
def test_values_that_are_drawn_lazily_are_the_same(schema):
    assert list(draw_lazily(schema, 5, 3)) == draw(schema, 5, 3)


def test_a_worker_that_has_ended_is_replaced():
    expected = draw(SCHEMA, 5, 0)
    worker = psutil.Process(schema_values._worker._process.pid)
    worker.terminate()
    worker.wait()
    assert draw(SCHEMA, 5, 0) == expected


def test_an_interrupted_draw_does_not_answer_the_next(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    draw(SCHEMA, 1, 0)
    monkeypatch.setattr(schema_values._worker._process.stdout, "readline", interrupt)
    with pytest.raises(KeyboardInterrupt):
        draw({"const": "first"}, 1, 0)
    assert draw({"const": "second"}, 1, 0) == ["second"]


@pytest.mark.parametrize(
    "library",
    [
        pytest.param("raise ImportError('broken')", id="it cannot be imported"),
        pytest.param("def from_schema(*a, **k): raise TypeError('broken')", id="it cannot draw"),
    ],
)
def test_a_broken_library_is_an_error_and_not_an_empty_draw(tmp_path, monkeypatch, library):
    (tmp_path / "hypothesis_jsonschema.py").write_text(library)
    monkeypatch.syspath_prepend(tmp_path)
    schema_values._worker.stop()
    try:
        with pytest.raises(RestmeterError, match="Error: broken"):
            draw(SCHEMA, 1, 0)
    finally:
        schema_values._worker.stop()
