"""A copy has the original's coverage reports, and does not hide what the original has lost."""

import json
import shutil

from builders import Request, restmeter, rows, write_run
from places import FIXTURES


def test_each_modules_report_is_copied(tmp_path):
    run = write_run(tmp_path, [Request(0, "GET /a", 200)])
    for module, hits in ("core", [1, 0, 0]), ("web", [1, 1]):
        folder = run / "code-coverage" / module
        folder.mkdir(parents=True)
        lines = "".join(f"DA:{number},{count}\n" for number, count in enumerate(hits, 1))
        (folder / "lcov.info").write_text(f"SF:{module}.js\n{lines}end_of_record\n")
        (folder / "notes.xml").write_text("<password>hunter2</password>")
    restmeter("anonymize", tmp_path / "results", "-o", tmp_path / "copy")
    assert rows("metrics", tmp_path / "copy")[0]["line_coverage"] == 0.6
    assert not list((tmp_path / "copy").rglob("notes.xml"))


def test_the_copy_fails_the_audit_as_its_original_does(tmp_path):
    run = shutil.copytree(FIXTURES / "run-v1", tmp_path / "run")
    losses = {"connections_turned_away": 3, "interactions": {"9": [1, None]}}
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | losses))
    restmeter("anonymize", run, "-o", tmp_path / "copy")
    audit = restmeter("check", tmp_path / "copy", "--format", "json")
    errors = {row["check"] for row in json.loads(audit.stdout) if row["severity"] == "error"}
    assert (audit.exit_code, errors) == (1, {"damaged-log", "turned-away"})
