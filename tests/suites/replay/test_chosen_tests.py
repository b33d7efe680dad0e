"""Tests chosen by a change, a smaller suite, and the gate on both."""

import json
import shutil
import subprocess
from contextlib import chdir

import pytest
import spring_example
from builders import restmeter, rows
from foreign_apis import installed
from measured_runs import commit_all, covered_lines, edit, line_of, run_in
from python_shop import SPECIFICATION, write_shop, write_suite
from tiny_jvm import free_port

from restmeter.suites.replay.minimizing import greedy_cover

SHOP_TESTS = [
    "GET /buy/1",
    "GET /buy/2",
    "GET /buy/11",
    "GET /share/2",
    "GET /share/3",
    "GET /look",
]


def replay(folder, port, out, *options, suite="suite.json", own_process=True):
    """Each test's result, and what was said."""
    words = ["replay", suite, "--target", f"http://127.0.0.1:{port}", "--out", out]
    words += ["--format", "json", *options]
    with chdir(folder):
        result = run_in(folder, *words) if own_process else restmeter(*words)
    assert (result.returncode if own_process else result.exit_code) in (0, 1), result.stderr
    return {row["test"]: row["result"] for row in json.loads(result.stdout)}, result.stderr


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("shop"), free_port()
    command = write_shop(folder, port)
    write_suite(folder / "suite.json", SHOP_TESTS, SPECIFICATION)
    (folder / "requirements.txt").write_text("left-pad==1\n")
    (folder / "README.md").write_text("A shop.\n")
    commit_all(folder, ".")
    options = ["--code", "shop", "--per-request", "--minimize", "small.yaml", "--", *command]
    results, said = replay(folder, port, "before", *options)
    assert list(results.values()) == ["passed"] * 4 + ["failed", "passed"]
    assert "small.yaml has 5 of the 6 tests" in said
    return folder, command[:-1]


@pytest.fixture
def shop(original, tmp_path, monkeypatch):
    """Replays what differs from the commit, in a copy that is the current folder."""
    folder = shutil.copytree(original[0], tmp_path / "shop")
    monkeypatch.chdir(folder)

    def replay_change(*options, diff="HEAD"):
        chosen = ["--diff", diff, "--earlier", "before", *options]
        command = [*original[1], port := free_port()]
        return replay(folder, port, "after", *chosen, "--", *command, own_process=False)

    replay_change.folder, replay_change.till = folder, folder / "shop/till.py"
    return replay_change


def gate(*options):
    result = restmeter("gate", "after", *options, "--format", "json")
    return {row["check"]: (row["passed"], row["message"]) for row in json.loads(result.stdout)}


def test_only_the_tests_of_a_changed_line_run_and_the_gate_is_fair(shop):
    edit(shop.till, '"refused"', '"too many"')
    edit(shop.till, "os.sep", "os.linesep")
    edit(shop.folder / "README.md", "A shop", "Our shop")
    results, said = shop("--code", "shop")
    assert results == {"GET /buy/11": "passed"}
    assert (
        f"no test reaches these changed lines: shop/till.py:{line_of(shop.till, 'os.l')}." in said
    )

    whole = ["--baseline", "before", "--min", "line_coverage=70%", "--save-baseline", "new.json"]
    checks = gate(*whole, "--diff", "HEAD", "--min", "changed_lines=50%")
    assert all(passed for passed, _ in checks.values())
    assert "Not judged" in checks["minimum line_coverage"][1]
    assert not (shop.folder / "new.json").exists()
    passed, message = gate("--diff", "HEAD", "--min", "changed_lines=51%")["minimum changed_lines"]
    assert (passed, message.startswith("1 of 2")) == (False, True)
    assert [row["covered"] for row in rows("code-coverage", "after", "--diff", "HEAD")] == [
        True,
        False,
    ]
    assert "no baseline" in restmeter("gate", "before", "--baseline", "after").stderr


def test_a_partial_run_still_fails_for_what_its_own_tests_lost(shop):
    edit(shop.till, 'return "full"', "return 1 / 0")
    (shop.folder / "change.diff").write_bytes(subprocess.check_output(["git", "diff"]))
    assert shop(diff="change.diff")[0] == {"GET /look": "failed"}
    checks = gate("--baseline", "before")
    assert checks["baseline operations"][0] is False
    assert checks["baseline operations"][1].endswith("Lost: GET /look.")


def test_a_suite_without_a_specification_can_lose_an_operation_too(shop):
    write_suite(shop.folder / "suite.json", SHOP_TESTS)
    (shop.folder / "before/openapi.json").unlink()
    edit(shop.till, 'return "full"', "return 1 / 0")
    shop()
    passed, message = gate("--baseline", "before", "--spec", "openapi.json")["baseline operations"]
    assert (passed, message.endswith("Lost: GET /look.")) == (False, True)


def test_a_change_that_concerns_no_test_passes(shop):
    edit(shop.till, "LIMIT = 10", "# The most that one may buy.\nLIMIT = 10")
    results, said = shop()
    assert (results, "concerns 0 of the 6 tests" in said) == ({}, True)
    assert all(passed for passed, _ in gate("--baseline", "before").values())


def test_new_and_edited_tests_run(shop):
    write_suite(shop.folder / "suite.json", [*SHOP_TESTS, "GET /buy/3"], SPECIFICATION)
    edit(shop.folder / "suite.json", '"operation": "GET /buy/2"', '"operation": "GET /buy/4"')
    assert list(shop()[0]) == ["GET /buy/2", "GET /buy/3"]


def test_in_doubt_all_tests_run_and_it_says_why(shop):
    edit(shop.till, "LIMIT = 10", "LIMIT = 9")
    edit(shop.folder / "requirements.txt", "1", "2")
    for name in ("shop/new.py", "shop/new.sql", "shop/api.log", "notes.txt"):
        (shop.folder / name).write_text("")
    (shop.folder / "shop/scripts/migrate.py").unlink()
    results, said = shop()
    assert list(results) == SHOP_TESTS
    for reason in (
        "shop/till.py:3 lies outside any function",
        "requirements.txt is not measured",
        "shop/new.py is new, shop/new.sql is new, shop/till.py",
        "shop/scripts/migrate.py was deleted",
    ):
        assert reason in said
    assert (
        "Not judged" not in gate("--min", "operations_covered=1")["minimum operations_covered"][1]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--diff", "HEAD"], "go together"),
        (["--diff", "no-branch", "--earlier", "before"], "git cannot compare"),
        (["--diff", "README.md", "--earlier", "before"], "not a unified diff"),
        (["--minimize", "less.yaml"], "--per-request"),
        (["--minimize", "no/a.yaml", "--per-request", "--code", "shop", "--", "x"], "no folder"),
        (["--code", "shop"], "End with --"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(shop, options, message):
    result = restmeter(
        "replay", "suite.json", "--target", "http://127.0.0.1:9", "--out", "o", *options
    )
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (shop.folder / "o").exists()


def test_the_smaller_suite_reaches_as_much(original):
    folder, command = original
    options = ["--code", "shop", "--", *command, port := free_port()]
    replay(folder, port, "smaller", *options, suite="small.yaml", own_process=False)
    assert covered_lines(folder / "smaller") == covered_lines(folder / "before")
    before, smaller = rows("metrics", folder / "before", folder / "smaller")
    assert [(run["operations_covered"], run["fault_causes"]) for run in (before, smaller)] == [
        (3, 1)
    ] * 2


def test_a_test_that_later_ones_make_needless_is_dropped():
    goals = {
        "wide": {1, 2, 3, 4},
        "left": {1, 2, 5},
        "right": {3, 4, 6},
        "same": {3, 4, 6},
        "idle": set(),
    }
    assert greedy_cover(goals) == {"left", "right"}


def assert_few_tests_find_the_bug(folder, port, tests, measured, command, plant_bug, failing):
    write_suite(folder / "suite.json", tests)
    before, _ = replay(folder, port, "before", *measured, "--per-request", "--", *command)
    assert before[failing] == "passed"
    plant_bug()
    after, said = replay(folder, port, "after", "--diff=HEAD", "--earlier=before", "--", *command)
    assert after.get(failing) == "failed", said
    assert len(after) < len(tests) / 5, said


@pytest.mark.slow
def test_a_change_in_kinto(tmp_path):
    command, source = installed.kinto(tmp_path, port := free_port())
    commit_all(tmp_path, "kinto", "start.py")
    anyone = '{"permissions": {"write": ["system.Everyone"]}}'
    tests = ["GET /v1/", "GET /v1/__lbheartbeat__", "GET /v1/contribute.json", "GET /v1/buckets"]
    for number, kind in enumerate(["groups", "collections"] * 5):
        bucket = f"/v1/buckets/b{number}"
        tests.append([f"PUT {bucket} {anyone}", f"PUT {bucket}/{kind}/a {{}}"])
        tests.append([f"PUT {bucket} {anyone}", f"DELETE {bucket}"])
    tests.append("GET /v1/__heartbeat__")

    def plant_bug():
        edit(
            source / "core/views/heartbeat.py",
            "request.registry.heartbeats",
            "request.registry.beats",
        )

    measured = ["--code", source]
    assert_few_tests_find_the_bug(tmp_path, port, tests, measured, command, plant_bug, tests[-1])


@pytest.mark.slow
def test_a_change_in_json_server(tmp_path):
    command, source = installed.json_server(tmp_path, port := free_port())
    commit_all(tmp_path, "server")
    queries = ("_sort=id", "q=x", "_page=1", "_embed=comments", "id_ne=1")
    tests = [f"GET /{name}?{query}" for name in ("posts", "comments") for query in queries]
    tests += ["GET /posts/1", "GET /db", "GET /profile", 'POST /posts {"a": 1}', "DELETE /posts/1"]

    def plant_bug():
        edit(
            source / "server/router/plural.js",
            "resource = db.get(name).insert(",
            "resource = db.got(name).insert(",
        )

    measured = ["--code", source]
    assert_few_tests_find_the_bug(tmp_path, port, tests, measured, command, plant_bug, tests[-2])


@pytest.mark.slow
def test_a_change_in_the_spring_example(tmp_path):
    jar = shutil.copy(spring_example.build_jar(), tmp_path / "api.jar")
    shutil.copytree(spring_example.FOLDER / "src", tmp_path / "src")
    shutil.copy(spring_example.FOLDER / "pom.xml", tmp_path)
    commit_all(tmp_path, "src")
    paths = ["/books", "/books?sort=title", "/books?descending=true", "/branches", "/loans"]
    paths += [
        f"/books/{number}{rest}" for number in (1, 2, 3, 99) for rest in ("", "/reviews", "/x")
    ]
    tests = [f"GET {path}" for path in [*paths, "/books?sort=none", "/books?format=EBOOK"]]

    def plant_bug():
        edit(next(tmp_path.glob("src/**/Books.java")), "WHERE format", "WHERE form")
        build = ["mvn", "--batch-mode", "--quiet", "--offline", "package"]
        subprocess.run(build, cwd=tmp_path, check=True)
        shutil.copy(tmp_path / "target/library.jar", jar)

    command = spring_example.command(port := free_port(), jar)
    measured = ["--classes", jar]
    assert_few_tests_find_the_bug(tmp_path, port, tests, measured, command, plant_bug, tests[-1])
