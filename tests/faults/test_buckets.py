import csv
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restmeter.config.fault_rules import FaultRules
from restmeter.faults import buckets
from restmeter.faults.buckets import Bucketer
from restmeter.faults.presets import preset


def grouped(bodies, threshold=None):
    return list(map(Bucketer(FaultRules(threshold)).add, bodies))


def plainly_grouped(bodies, threshold):
    """The definition, word for word."""
    firsts, result = [], []
    for body in bodies:
        words = set(body.split()) or {"500"}
        scores = [len(words & first) / len(words | first) for first in firsts]
        best = max(scores, default=0)
        if best >= threshold and best > 0:
            result.append(scores.index(best))
        else:
            result.append(len(firsts))
            firsts.append(words)
    return result


@pytest.mark.parametrize(
    ("bodies", "threshold", "expected"),
    [
        pytest.param(["a b c d e f g", "a b c d e f g h i j"], None, [0, 0], id="0.7 is enough"),
        pytest.param(["a b", "a b c"], None, [0, 1], id="two thirds is not"),
        pytest.param(["", " \n", "500"], None, [0, 0, 0], id="an empty body is the word 500"),
        pytest.param(["a b", "b  a\na"], 1.0, [0, 0], id="order and repeats do not count"),
        pytest.param(["a", "b", "b c"], 0.0, [0, 1, 1], id="one word must be shared"),
        pytest.param(["a", "b", "a b"], 0.5, [0, 1, 0], id="the earliest wins a tie"),
        pytest.param(["a b", "a b c", "b c d"], 0.5, [0, 0, 1], id="only the first member counts"),
        pytest.param(
            ["a b", "a b c d", "a b c d e", "a b c d"], 0.5, [0, 0, 1, 1], id="a repeat may move"
        ),
    ],
)
def test_worked_cases(bodies, threshold, expected):
    assert grouped(bodies, threshold) == expected


@given(
    st.lists(st.lists(st.sampled_from("abcdefghij"), max_size=9).map(" ".join), max_size=60),
    st.sampled_from([0, 0.25, 0.5, 0.7, 0.8, 0.9, 1]) | st.floats(0, 1),
)
def test_equals_the_plain_algorithm(bodies, threshold):
    assert grouped(bodies, threshold) == plainly_grouped(bodies, threshold)


@pytest.mark.parametrize("seed", range(24))
def test_equals_the_plain_algorithm_over_many_buckets(seed, monkeypatch):
    rng = random.Random(seed)
    if seed % 3 == 0:
        monkeypatch.setattr(buckets, "_REMEMBERED_CHARS", 5000)
    vocabulary = [f"w{n}" for n in range(rng.choice([25, 60, 600]))]
    bodies = [""]
    for _ in range(350):
        old = rng.choice(bodies).split()
        changed = [word for word in old if rng.random() < 0.85] + rng.sample(vocabulary, 1)
        bodies.append(" ".join(rng.choice([old, changed, rng.sample(vocabulary, len(old) + 1)])))
    threshold = [0.5, 0.6, 0.7, 0.8, 0.9, 1 / 3, 1, 0][seed % 8]
    assert grouped(bodies, threshold) == plainly_grouped(bodies, threshold)


def test_buckets_equal_restgyms_on_real_runs(corpus, tmp_path):
    compared = 0
    for number, table in enumerate((corpus / "expected/restgym").glob("*/*/*/interactions.csv")):
        rows = csv.DictReader(table.read_text().splitlines())
        expected = {int(r["id"]): int(r["error_bucket_id"]) for r in rows if r["error_bucket_id"]}
        api, tool, run = table.parts[-4:-1]
        log = shutil.copy(
            corpus / "results" / api / tool / run / "results.db", tmp_path / f"{number}"
        )
        with closing(sqlite3.connect(log)) as database:
            faults = database.execute(
                "select id, response_content from interactions "
                "where response_status_code >= 500 order by id"
            ).fetchall()
        bucketer = Bucketer(preset(api))
        assert {row: bucketer.add(body) for row, body in faults} == expected
        compared += len(expected)
    assert compared > 100
