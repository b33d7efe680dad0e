"""How `faults` and `curves` show causes."""

import pytest
from builders import restmeter, rows, write_run
from rival_tools import write_rivals

from restmeter.metrics.cause_evidence import describe_share

ESTIMATES = "1 of 4 causes (25%) and 1 of 7 responses (14%)."


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return write_rivals(tmp_path_factory.mktemp("rivals"))


def test_the_printed_table_shows_each_cause_whole(results):
    printed = restmeter("faults", results).stdout
    assert printed == restmeter("faults", results, "--by", "cause", "--format", "table").stdout
    assert printed.splitlines()[3].split()[2:5] == ["4", "server-log", "KeyError"]
    assert ESTIMATES in " ".join(printed.split())
    assert (
        "Trace:\n"
        "    Traceback (most recent call last):\n"
        '      File "/app/server.py", line 5, in serve\n'
        '      File "/app/pets.py", line 11, in handle\n'
        "    KeyError: 'collar'\n"
        "Smallest request:\n    GET /pets/7\nStatus:\n    500\nResponse:\n    red\n"
        "To send it again:\n    curl "
    ) in printed
    assert "\x1b" not in printed


def test_programs_still_get_signatures(results, tmp_path):
    assert rows("faults", results) == rows("faults", results, "--by", "signature")
    assert restmeter("faults", results, "--format", "csv").stdout.startswith("api,fault_signature,")
    restmeter("faults", results, "-o", tmp_path / "faults.txt")
    signatures = restmeter("faults", results, "--by", "signature").stdout
    assert (tmp_path / "faults.txt").read_text() == signatures
    assert "signature" in signatures.splitlines()[1] + signatures.splitlines()[2]
    assert "threshold" in restmeter("faults", results, "--sensitivity").stdout


def test_the_caveats_stay_out_of_the_rows(results):
    result = restmeter("faults", results, "--by", "cause", "--format", "csv")
    assert result.stdout.startswith("api,fault_cause,")
    assert ESTIMATES in result.stderr
    assert ESTIMATES not in result.stdout


def test_errors_without_a_5xx_are_counted_cheaply_and_listed(results):
    hint = restmeter("faults", results).stderr
    assert "logged 1 error for requests without a 5XX." in hint
    assert "--by logged" in hint
    assert "Reading the sources again" not in hint
    assert "--by logged" not in restmeter("faults", results, "--tool", "noisy").stderr
    printed = restmeter("faults", results, "--by", "logged").stdout
    assert "    OSError: the cache is full\nRequest:\n    GET /pets/6\n" in printed


def test_a_run_without_faults(tmp_path):
    result = restmeter("faults", write_run(tmp_path, []))
    assert (result.exit_code, result.stdout[:8]) == (0, "No rows.")


@pytest.mark.parametrize(
    ("part", "whole", "text"),
    [
        (0, 1, "0 of 1 cause (0%)"),
        (1, 1000, "1 of 1,000 causes (<1%)"),
        (999, 1000, "999 of 1,000 causes (>99%)"),
        (2, 2, "2 of 2 causes (100%)"),
    ],
)
def test_only_none_and_all_are_round(part, whole, text):
    assert describe_share(part, whole, "cause") == text


def test_only_the_table_of_curves_moves_causes_forward(results):
    headings = restmeter("curves", results).stdout.splitlines()[1].split()
    assert headings[3:7] == ["seconds", "covered", "causes", "faults"]
    assert list(rows("curves", results)[0])[-1] == "fault_causes"
