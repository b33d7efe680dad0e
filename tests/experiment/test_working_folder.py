import pytest
from attempts import API, attempt_of, tool
from builders import snapshot

from restmeter.experiment.working_folder import working_folder


@pytest.fixture
def bench(write, tmp_path):
    write("script", "bench/tools/fuzz.py")
    write("words", "words.txt")
    write("learnt by hand", "bench/.hypothesis/examples")
    return tmp_path / "bench"


def test_relative_paths_still_lead_there_and_runs_share_nothing_new(bench, tmp_path):
    before = snapshot(bench)
    first, second = (attempt_of(tmp_path, API, tool("", folder=bench), run=run) for run in "12")
    first.folder.mkdir(parents=True)
    with working_folder(first) as one, working_folder(second) as other:
        assert (one / "tools/fuzz.py").read_text() == "script"
        assert (one / "../words.txt").read_text() == "words"
        (one / "report.txt").write_text("found")
        assert [entry.name for entry in other.iterdir()] == ["tools"]
    assert not one.exists()
    assert snapshot(bench) == before
    assert (first.folder / "tool-files/report.txt").read_text() == "found"


def test_a_tool_that_names_its_folder_runs_in_it(bench):
    with working_folder(attempt_of(bench, API, tool("", folder=bench, shares_folder=True))) as own:
        assert own == bench


def test_what_a_tool_adds_above_its_folder_is_kept(bench, tmp_path):
    attempt = attempt_of(tmp_path, API, tool("", folder=bench))
    with working_folder(attempt) as own:
        for name in ("summary.txt", "taken.txt"):
            (own.parent / name).write_text("this run's")
        (tmp_path / "taken.txt").write_text("another run's")
    assert (tmp_path / "summary.txt").read_text() == "this run's"
    assert (tmp_path / "taken.txt").read_text() == "another run's"
    assert (attempt.folder / "tool-files/from-above/taken.txt").read_text() == "this run's"
