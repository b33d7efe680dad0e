"""A copy has the reports that were read, wherever they lay, and no other file."""

from builders import Request, restmeter, rows, write_run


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
