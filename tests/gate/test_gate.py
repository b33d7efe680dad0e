import json
from xml.etree import ElementTree

import pytest
from builders import WORKED, WORKED_COVERAGE, Request, restmeter, write_log, write_run
from places import FIXTURES

FIXTURE = FIXTURES / "baseline-v1.json"
FORMAT_2 = FIXTURES / "baseline-v2.json"


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path, coverage=WORKED_COVERAGE)


@pytest.mark.parametrize(
    ("minimum", "status"),
    [
        ("line_coverage=60%", 0),
        ("line_coverage=0.60000000000000001", 1),
        ("line_coverage=60", 2),
        ("operations_covered=3", 0),
        ("spec_operations=100%", 1),
        ("spec_response_properties=0", 1),
        ("lines=1%", 2),
    ],
)
def test_minimum(run, minimum, status):
    assert restmeter("gate", run, "--min", minimum).exit_code == status


def test_format_1_is_read_with_one_hint_and_format_2_is_written(run, tmp_path):
    saved = tmp_path / "b.json"
    result = restmeter("gate", run, "--baseline", FIXTURE, "--save-baseline", saved)
    assert (result.exit_code, result.stderr.count("Save it again")) == (0, 1)
    assert saved.read_text() == FORMAT_2.read_text()
    result = restmeter("gate", run, "--baseline", FORMAT_2)
    assert (result.exit_code, result.stderr.count("Save it again")) == (0, 0)


def test_format_1_cannot_vouch_for_times(run):
    result = restmeter("gate", run, "--baseline", FIXTURE, "--max-slowdown", "1s")
    assert (result.exit_code, "Not measured in the baseline" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"requests": 1', '"requests": "1"'), ('"$": "array"', '"$": []'), (": true", ": 1")],
)
def test_a_damaged_operation_is_refused(run, tmp_path, old, new):
    (tmp_path / "b.json").write_text(FORMAT_2.read_text().replace(old, new))
    assert "damaged baseline" in restmeter("gate", run, "--baseline", tmp_path / "b.json").stderr


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ('baseline": 1', 'baseline": 3', 2),
        ("default", "restgym", 2),
        ('"pets"', '"shop"', 2),
        ("/pets", "/cars", 2),
    ],
)
def test_unfit_baseline_is_refused(run, tmp_path, old, new, status):
    (tmp_path / "b.json").write_text(FIXTURE.read_text().replace(old, new))
    assert restmeter("gate", run, "--baseline", tmp_path / "b.json").exit_code == status


def test_an_older_signature_is_recomputed(run, tmp_path):
    document = json.loads(FIXTURE.read_text())
    [fault] = document["apis"]["pets"]["faults"].values()
    document["apis"]["pets"]["faults"] = {"0" * 12: fault | {"algorithm": 0}}
    (tmp_path / "b.json").write_text(json.dumps(document))
    assert restmeter("gate", run, "--baseline", tmp_path / "b.json").exit_code == 0


def test_a_loose_log_with_a_loss_and_a_new_fault(run, tmp_path):
    log, xml, md = (tmp_path / name for name in ("log.db", "j.xml", "s.md"))
    write_log(
        log,
        [*WORKED[:4], Request(7, "POST /pets", 500, "bad \x01\uffff thing", request_body="```")],
    )
    spec = next(tmp_path.glob("apis/*/*/*.json"))
    options = ("--spec", spec, "--baseline", run, "--junit", xml, "--summary", md)
    result = restmeter("gate", log, *options)
    assert result.exit_code == 1
    assert "Lost: POST /pets." in result.stdout
    assert "curl -i" in list(ElementTree.parse(xml).iter("failure"))[-1].text
    assert "\n````\n" in md.read_text()  # a longer fence than the logged one


@pytest.mark.parametrize(
    ("covered", "total", "status"),
    [
        pytest.param(5, 10, 1, id="coverage fell"),
        pytest.param(6, 12, 1, id="new code is untested"),
        pytest.param(4, 8, 0, id="covered code was deleted"),
    ],
)
def test_changed_code_against_a_study(run, tmp_path, covered, total, status):
    restmeter("ingest", run, "--db", tmp_path / "old.duckdb")
    later = write_run(tmp_path / "later", coverage={11: covered})
    (report,) = later.glob("code-coverage/*")
    counts = f",{10 - covered},{covered}" * 5, f",{total - covered},{covered}" * 5
    report.write_text(report.read_text().replace(*counts))
    assert restmeter("gate", later, "--baseline", tmp_path / "old.duckdb").exit_code == status


def test_a_baseline_that_proves_little_is_pointed_out(run):
    warnings = restmeter("gate", run, "--baseline", run, "--until", "5s").stderr
    assert "compared with itself" in warnings
    assert "cut like the runs" in warnings


def test_no_credential_is_saved(tmp_path):
    body = '{"message": "no account for s3cr3tvalue here", "token": "other-hush"}'
    fault = Request(13, "GET /pets", 500, body, request_headers="X-Own: s3cr3tvalue\r\n")
    run, saved = write_run(tmp_path, [*WORKED, fault]), tmp_path / "b.json"
    assert restmeter("gate", run, "--save-baseline", saved).exit_code == 0
    assert not any(text in saved.read_text() for text in ("s3cr3t", "hush", '"example": null'))


def test_no_pass_by_accident(tmp_path):
    run = write_run(tmp_path, [Request(0, "GET /pets", None)])
    assert restmeter("gate", run).exit_code == 2
    assert restmeter("gate", run, "--min", "operations_covered=0").exit_code == 1
