import polars as pl
import pytest
from builders import restmeter, write_run
from click.testing import _NamedTextIOWrapper

from restmeter.output.plot import medians, plot_lines
from restmeter.output.text import width

METRICS = ["fault_causes", "unique_faults", "branch_coverage", "line_coverage", "method_coverage"]
CURVES = pl.DataFrame(
    [
        ("one", "1", 0.0, 0),
        ("one", "1", 2.0, 4),
        ("one", "2", 5.0, 2),
        ("two\x1b[2J", "1", 10.0, 8),
    ],
    schema=["tool", "run", "elapsed_s", "operations_covered"],
    orient="row",
).with_columns(api=pl.lit("pets"), **dict.fromkeys(METRICS, pl.lit(None, float)))


def test_medians_are_of_steps_that_carry_on():
    found = medians(CURVES, "elapsed_s", "operations_covered", [0.0, 2.0, 4.9, 5.0, 10.0])
    assert found["one"] == [0, 2, 2, 3, 3]


@pytest.mark.parametrize("room", [20, 80])
def test_it_fits_and_names_stay_text(room):
    lines = list(plot_lines(CURVES, room))
    assert max(map(width, lines)) == room
    assert "     8 |" + "b".rjust(room - 8) in lines
    assert r"b=two\x1b[2J" in "".join(lines)
    assert "faults" not in "".join(lines)


def test_only_a_terminal_gets_the_plot(tmp_path, monkeypatch):
    run = write_run(tmp_path)
    assert "a=fuzzer" not in restmeter("curves", run).stdout
    monkeypatch.setattr(_NamedTextIOWrapper, "isatty", lambda _: True, raising=False)
    assert "a=fuzzer" in restmeter("curves", run, "--by", "requests").stdout
    assert restmeter("curves", run, "--format", "csv").stdout.startswith("api,tool,run")


def test_causes_are_plotted_before_buckets():
    lines = list(plot_lines(CURVES.with_columns(fault_causes=1, unique_faults=2), 80))
    assert lines.index("pets: fault causes") < lines.index("pets: unique faults")
