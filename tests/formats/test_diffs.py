import subprocess

import pytest
from measured_runs import commit_all

from restmeter.errors import RestmeterError
from restmeter.formats.diffs import Edit, read_change
from restmeter.formats.source_text import classify_lines

DIFF = (
    "--- a/app/till.py\n+++ b/app/till.py\n"
    "@@ -1,3 +1,3 @@\n one\n-two\n+zwei\n three\n@@ -9,0 +10 @@\n+ten\n"
)


@pytest.mark.parametrize(
    "data",
    [
        DIFF.encode(),
        DIFF.replace("\n", "\r").replace(".py", ".py ").encode(),
        DIFF.replace("\n", "\r\n").encode("utf-16"),  # as PowerShell writes it
        DIFF.replace("a/app/till.py", "old/app/till.py\t2026-01-01")
        .replace("b/app", "new/app")
        .encode(),
    ],
)
def test_a_diff_gives_each_edit_with_its_numbers(tmp_path, data):
    (tmp_path / "a.diff").write_bytes(data)
    (file,) = read_change(tmp_path / "a.diff")
    assert (file.old_path, file.new_path) == ("app/till.py", "app/till.py")
    assert file.edits == [Edit(2, {2: "two"}, {2: "zwei"}), Edit(10, {}, {10: "ten"})]


def test_a_diff_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "a.diff").write_text(DIFF[: DIFF.index(" three")])
    with pytest.raises(RestmeterError, match="not a whole unified diff"):
        read_change(tmp_path / "a.diff")


def test_a_revision_has_every_kind_of_change_from_the_current_folder_on(tmp_path, monkeypatch):
    (tmp_path / "api").mkdir()
    for name in ("api/é x.py", "api/gone.py", "data.bin"):
        (tmp_path / name).write_bytes(b"\0" if name == "data.bin" else b"old\n")
    commit_all(tmp_path, ".")
    subprocess.run(["git", "config", "diff.noprefix", "true"], cwd=tmp_path, check=True)
    (tmp_path / "api/gone.py").rename(tmp_path / "api/new.py")
    (tmp_path / "api/é x.py").write_text("new")
    (tmp_path / "data.bin").write_bytes(b"\0\0")
    monkeypatch.chdir(tmp_path / "api")
    assert [(file.old_path, file.new_path) for file in read_change("HEAD")] == [
        ("gone.py", None),
        ("é x.py", "é x.py"),
        ("../data.bin", "../data.bin"),
        (None, "new.py"),
    ]


def test_the_file_on_disk_gives_the_lines_that_a_diff_leaves_out(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("one\nzwei\nthree\n" + "same\n" * 6 + "ten\nlast\n", "app/till.py")
    (file,) = read_change(write(DIFF, "a.diff"))
    assert [file.old_lines[n] for n in range(1, 11)] == [
        "one",
        "two",
        "three",
        *["same"] * 6,
        "last",
    ]
    write("another version\n", "app/till.py")
    assert list(read_change("a.diff")[0].old_lines) == [1, 2, 3]


@pytest.mark.parametrize(
    ("path", "text", "remarks"),
    [
        ("a.py", 'x = "#"  # a\n# b\n\ny = """\n# c\n\n"""\n# d', {2, 3, 8}),
        ("a.js", "/* a\nb */\nx = `\n// c\n`; // d\n// e `\ny = '/*';\nz /* f */", {1, 2, 6}),
    ],
)
def test_comments_and_blank_lines_are_remarks_but_not_inside_a_string(path, text, remarks):
    assert classify_lines(path, dict(enumerate(text.split("\n"), 1))).remarks == remarks
