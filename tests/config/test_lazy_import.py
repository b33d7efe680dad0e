"""pydantic is slow to import, so a command with no file to check goes without it."""

import subprocess
import sys

import pytest
from builders import write_run


def imports_pydantic(folder, *args):
    command = [sys.executable, "-X", "importtime", "-m", "restmeter", *args]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    return any(line.endswith(" pydantic") for line in done.stderr.splitlines())


@pytest.fixture
def checkout(tmp_path):
    """A run of an API that has a preset, and a threshold in its RESTgym config file."""
    write_run(tmp_path, name="languagetool/fuzzer/1")
    config = tmp_path / "apis/languagetool/restgym-api-config.yml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("enabled: true\njaccard_similarity_threshold: 0.6")
    return tmp_path


def test_help_does_not_import_it(tmp_path):
    assert not imports_pydantic(tmp_path, "--help")


def test_options_presets_and_stored_rules_do_not_import_it(checkout):
    assert not imports_pydantic(checkout, "metrics", "results", "--budget", "1m", "--apis", "apis")
    (checkout / "rules.toml").write_text(
        "preprocessing = ['first_line']\nsignatures = [{split = 'status'}]"
    )
    assert imports_pydantic(
        checkout, "ingest", "results", "--db", "s.duckdb", "--config=rules.toml"
    )
    assert not imports_pydantic(checkout, "metrics", "s.duckdb", "--similarity-threshold", "0.5")
