"""The manual leads everywhere, and CONTRIBUTING's examples work as they are printed."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from builders import write_run
from places import ROOT

READER, FORMAT, VIEW, METRIC = re.findall(
    r"```(?:python|sql)\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL
)


def with_entry(registry, example):
    """The registry with what the example shows after its dots, at the end of its one list."""
    return registry.replace("\n]\n", example.partition("...,")[2])


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs a command on a copy of restmeter that has both examples in it."""
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "restmeter", folder / "restmeter")
    (package / "ingest/traffic/pipelog.py").write_text(READER)
    (package / "queries/counts/statuses.sql").write_text(VIEW)
    formats, metrics = package / "ingest/traffic/registry.py", package / "queries/registry.py"
    imported = "from restmeter.ingest.traffic import pipelog\n"
    formats.write_text(imported + with_entry(formats.read_text(), FORMAT))
    metrics.write_text(with_entry(metrics.read_text(), METRIC))

    def run(*args):
        command = [sys.executable, "-m", "restmeter", *args, "--format", "json"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout), result.stderr

    return run


def test_a_format_is_one_file_and_one_entry(extended, write):
    log = write(
        "# pipelog\n2026-01-31T09:30:05Z|POST|http://api/pets|201\nodd\n"
        "2026-01-31T09:30:00Z|GET|http://api/pets|200\n2026-01-31T09:30:01Z|GET|http://ads/|200\n",
        "my.log",
    )
    query = "select method, status from interactions order by seq"
    found, said = extended("sql", log.parent, query, "--host", "api")
    assert found == [{"method": "GET", "status": 200}, {"method": "POST", "status": 201}]
    assert "unreadable lines: 1, from line 3 on" in said


def test_a_metric_is_one_file_and_one_entry(extended, tmp_path):
    """The worked run has its first 200 at 0 s, its 500 at 2 s and its 201 at 12 s."""
    run = write_run(tmp_path)
    (row,), _ = extended("metrics", run, "--budget", "20s")
    assert (row["statuses"], row["statuses_auc"]) == (3, 20 + 18 + 8)
    steps, _ = extended("curves", run, "--by", "requests")
    assert {step["requests"]: step["statuses"] for step in steps} == {1: 1, 2: 2, 4: 2, 5: 3}
    medians, _ = extended("compare", run, "--table", "medians", "--metric", "statuses")
    assert medians[0]["median"] == 3


def test_the_first_page_leads_to_every_other():
    linked = set(re.findall(r"\]\(([\w-]+\.md)\)", (ROOT / "docs/index.md").read_text()))
    assert linked == {page.name for page in (ROOT / "docs").glob("*.md")} - {"index.md"}
