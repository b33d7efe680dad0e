import json
from itertools import count

import pytest
from buggy_servers.driver import SPEC, record_run, shifted_copy
from builders import restmeter, rows
from java_logs import REQUESTS, entry, java, write_with_log
from logged_runs import Bug, traceback_of, write_logged_run

from restmeter import Study

OLD = Bug(10)
OTHER = Bug(30, "ValueError: no such breed")
HANDLED = Bug(50, "OSError: the cache is away", "GET /pets/1", "show_pet", 200, "{}")


@pytest.fixture
def build(tmp_path):
    numbers = count()
    return lambda *bugs, **how: write_logged_run(tmp_path / str(next(numbers)), bugs, **how)


@pytest.fixture
def save(tmp_path):
    def save(run, *options):
        result = restmeter("gate", run, "--save-baseline", tmp_path / "b.json", *options)
        assert result.exit_code == 0, result.output
        return tmp_path / "b.json"

    return save


def failed(*arguments):
    result = restmeter("gate", *arguments, "--format", "json")
    checks = [check for check in json.loads(result.stdout) if not check["passed"]]
    assert result.exit_code == bool(checks)
    return checks


def messages(*arguments):
    return [check["message"] for check in failed(*arguments)]


def test_a_new_exception_behind_a_known_500_fails_once(build, save):
    run = build(OLD, OTHER, OTHER._replace(call="GET /pets/7"))
    (check,) = failed(run, "--baseline", save(build(OLD)))
    (cause,) = [row for row in rows("faults", run, "--by", "cause") if row["responses"] == 2]
    assert check["check"] == f"new fault {cause['fault_cause']}"
    assert check["frame"] == "add_pet (/srv/pets/views.py:30)"
    assert check["curl"].startswith("curl")


def test_a_known_cause_passes_on_another_line_operation_and_folder(build, save):
    moved = OLD._replace(line=17)
    run = build(moved, moved._replace(call="GET /pets/7"), folder="/ci/build-2")
    assert failed(run, "--baseline", save(build(OLD))) == []


def test_a_run_is_a_baseline_too_and_a_new_bug_may_take_the_old_line(build):
    run = build(OLD._replace(line=17), Bug(10, "KeyError: 'owner'"))
    assert messages(run, "--baseline", build(OLD)) == ["KeyError at add_pet (pets/views.py:10)"]


def test_a_5xx_without_a_trace_goes_by_its_signature(build, save):
    run = build(OLD, Bug(0, None, "GET /pets/7", status=503))
    assert messages(run, "--baseline", save(build(OLD))) == ["503 from GET /pets/{id}"]


def test_a_log_without_traces_is_a_baseline_for_the_first_one(build, save):
    assert len(failed(build(OLD), "--baseline", save(build(Bug(0, None))))) == 1


def test_a_trace_in_the_body_is_reported_by_its_signature(build, save):
    def shown(*bugs):
        return build(*(bug._replace(body=traceback_of(bug)) for bug in bugs), has_log=False)

    run = shown(OLD._replace(line=17), OTHER)
    (check,) = failed(run, "--baseline", save(shown(OLD)))
    signatures = rows("faults", run, "--by", "signature")
    (new,) = [row for row in signatures if "breed" in row["description"]]
    assert check["check"] == f"new fault {new['fault_signature']}"


def test_a_baseline_without_a_log_goes_by_signatures_and_warns(build, save):
    result = restmeter("gate", build(OLD, OTHER), "--baseline", save(build(OLD, has_log=False)))
    assert result.exit_code == 0
    assert result.stderr.count("Save it again") == 1


@pytest.mark.parametrize("log", [None, b"\1\2\3" * 99, b"INFO listening\n"])
def test_losing_the_log_fails(build, save, log):
    run = build(OLD, has_log=log is not None)
    if log:
        (run / "logs/api.log").write_bytes(log)
    checks = failed(run, "--baseline", save(build(OLD)))
    assert [check["check"] for check in checks] == ["baseline server log"]


def test_fixing_every_exception_passes(build, save):
    busy = Bug(0, None, "GET /pets/7", status=503)
    assert failed(build(busy), "--baseline", save(build(OLD, busy))) == []


def test_the_file_holds_nothing_private_and_does_not_churn(build, save):
    def run(folder, word):
        leaky = Bug(30, f"ValueError: password=Zq-hush for {word}", sent=f'{{"n": "{word}"}}')
        return build(leaky, leaky._replace(line=40, status=200), folder=folder)

    first = save(run("/home/alice/Zq-one", "Zq-rex")).read_text()
    assert not any(text in first for text in ("Zq", "alice"))
    (api,) = json.loads(first)["apis"].values()
    assert (len(api["causes"]), len(api["logged"]), api["server_log"]) == (1, 1, True)
    assert save(run("/ci/Zq-two", "Zq-tom")).read_text() == first


def test_a_damaged_cause_is_refused(build, save):
    baseline = save(run := build(OLD))
    baseline.write_text(baseline.read_text().replace('"site"', '"place"'))
    result = restmeter("gate", run, "--baseline", baseline)
    assert (result.exit_code, "site is missing" in result.stderr) == (2, True)


MERGE = 'match = "KeyError"\nmerge = "lookups"'
SPLIT = 'match = "KeyError"\nsplit = "operation"'
ELSEWHERE = Bug(17, call="GET /pets/7")


@pytest.mark.parametrize(
    ("before", "now", "more", "new"),
    [
        pytest.param("", MERGE, [], 0, id="a merge is added"),
        pytest.param(MERGE, "", [], 0, id="a merge is removed"),
        pytest.param(MERGE, MERGE, [Bug(70, function="f")], 0, id="a merged cause grows"),
        pytest.param("", SPLIT, [], 0, id="a split is added"),
        pytest.param(SPLIT, SPLIT, [ELSEWHERE], 1, id="a split has a new part"),
        pytest.param("", MERGE, [OTHER], 1, id="a new cause still fails"),
    ],
)
def test_rules(build, save, tmp_path, before, now, more, new):
    def config(rule):
        (tmp_path / "rules.toml").write_text(rule and f"[[signatures]]\n{rule}\n")
        return "--config", tmp_path / "rules.toml"

    baseline = save(build(OLD), *config(before))
    assert len(failed(build(Bug(17), *more), "--baseline", baseline, *config(now))) == new


def test_a_logged_error_fails_only_on_request(build, save):
    run, baseline = build(OLD, HANDLED), save(build(OLD))
    assert failed(run, "--baseline", baseline) == []
    for options in ((), ("--baseline", baseline)):
        (check,) = failed(run, "--fail-on-logged", *options)
        assert check["check"].startswith("new logged error ")
        assert check["frame"] == "show_pet (/srv/pets/views.py:50)"
    with Study(run) as study:
        assert not study.gate(fail_on_logged=True)["passed"].all()


def test_a_known_logged_error_passes_until_it_gives_a_500(build, save):
    options = "--fail-on-logged", "--baseline", save(build(OLD, HANDLED))
    assert failed(build(OLD._replace(status=400), HANDLED._replace(line=57)), *options) == []
    assert len(failed(build(OLD, HANDLED, HANDLED._replace(status=500)), *options)) == 1


def java_run(root, *entries):
    return write_with_log(root, REQUESTS[:3], "".join(entries))


def test_an_error_beside_a_known_cause_fails_on_request(tmp_path, save):
    known = entry(2.24, java(10)), entry(4.24, java(10))
    options = "--baseline", save(java_run(tmp_path / "old", *known))
    run = java_run(tmp_path / "new", *known, entry(4.245, java(99), level="WARN"))
    assert failed(run, *options) == []
    assert messages(run, *options, "--fail-on-logged") == [
        "IllegalStateException at Pets.find (Pets.java:99), on line 10 of api.log"
    ]


FRAMELESS = "java.lang.NullPointerException\n"


@pytest.mark.parametrize(
    ("before", "new"),
    [(java(10), ["NullPointerException"]), (java(20, "NullPointerException"), []), (FRAMELESS, [])],
    ids=["another type", "that type", "the same"],
)
def test_an_exception_without_frames_is_new_if_its_type_is(tmp_path, save, before, new):
    old, run = (
        java_run(tmp_path / name, entry(2.24, java(10)), entry(4.24, trace))
        for name, trace in (("old", before), ("new", FRAMELESS))
    )
    assert messages(run, "--baseline", save(old)) == new


def test_an_anonymous_copy_of_a_damaged_log_is_damaged(build, save, tmp_path):
    baseline, run = save(build(OLD)), build(OLD, OTHER)
    log = run / "logs/api.log"
    log.write_text(log.read_text()[:-50])
    assert restmeter("anonymize", run, "-o", tmp_path / "copy").exit_code == 0
    (message,) = messages(tmp_path / "copy", "--baseline", baseline)
    assert "has a damaged server log" in message


def test_logged_errors_need_a_log(build):
    assert failed(build(), "--fail-on-logged") == []
    (message,) = messages(build(has_log=False), "--fail-on-logged")
    assert "has no server log" in message


@pytest.mark.slow
@pytest.mark.parametrize("server", ["fastapi", "express"])
def test_on_a_real_server(server, save, tmp_path):
    def record(name, **how):
        record_run(server, tmp_path / name, requests=200, **how)
        return tmp_path / name, "--spec", SPEC, "--name", "shop/tests/1"

    options = "--fail-on-logged", "--baseline", save(*record("old"))
    moved = shifted_copy(server, tmp_path / "source", lines=1)
    assert failed(*record("moved", source=moved, seed=2), *options) == []
    (check,) = failed(*record("worse", source=moved, new_bug="same-type"), *options)
    assert "wrapping" in check["curl"]
