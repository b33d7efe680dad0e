import subprocess

import pytest
from measured_runs import commit_all

from restmeter.errors import RestmeterError
from restmeter.formats.diffs import Edit, measured_name, read_change

DIFF = (
    "--- a/app/till.py\n+++ b/app/till.py\n"
    "@@ -1,3 +1,3 @@\n one\n-two\n+zwei\n three\n@@ -9,0 +10 @@\n+ten\n"
)


@pytest.mark.parametrize(
    "data",
    [
        DIFF.encode(),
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


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("core/src/main/java/com/shop/Cart.java", "com/shop/Cart.java"),
        ("backend/app/util.py", "app/util.py"),
        ("backend/main.go", "example.org/shop/main.go"),
        ("cmd/main.go", "example.org/shop/cmd/main.go"),
        ("other/MyCart.java", None),
    ],
)
def test_a_diffs_path_finds_its_name_in_the_reports(path, name):
    go = ["example.org/shop/main.go", "example.org/shop/cmd/main.go"]
    assert measured_name(path, {"com/shop/Cart.java", "util.py", "app/util.py", *go}) == name
