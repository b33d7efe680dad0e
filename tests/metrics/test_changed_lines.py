import pytest
from builders import rows, write_run

from restmeter.metrics.measured_names import measured_name

GO = ["example.org/shop/main.go", "example.org/shop/cmd/main.go"]
MEASURED = {
    "com/shop/Cart.java",
    "util.py",
    "app/util.py",
    "a/views.py",
    "b/views.py",
    "shop/config.py",
    *GO,
}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("core/src/main/java/com/shop/Cart.java", "com/shop/Cart.java"),
        ("other/MyCart.java", None),
        ("backend/app/util.py", "app/util.py"),
        ("views.py", None),
        ("config.py", None),
        ("backend/main.go", GO[0]),
        ("backend/tools/main.go", None),
        ("cmd/main.go", GO[1]),
    ],
)
def test_a_diffs_path_finds_only_its_own_name_in_the_reports(
    write, tmp_path, monkeypatch, path, name
):
    monkeypatch.chdir(tmp_path)
    write("module example.org/shop\n", "backend/go.mod")
    for file in ("config.py", "shop/config.py", "backend/main.go", "backend/tools/main.go"):
        write("", file)
    assert measured_name(path, MEASURED) == name


def test_comments_and_brackets_are_no_changed_lines_though_v8_lists_them(write, tmp_path):
    lines = ["/**", " * Sells.", " */", "function sell() {", "  take();", "", "}"]
    diff = "--- /dev/null\n+++ b/a.js\n@@ -0,0 +1,7 @@\n" + "".join(f"+{line}\n" for line in lines)
    hits = "".join(f"DA:{number},{int(number < 5)}\n" for number in range(1, 8))
    given = ["--coverage", write(f"SF:a.js\n{hits}end_of_record\n", "lcov.info")]
    found = rows("code-coverage", write_run(tmp_path), *given, "--diff", write(diff, "a.diff"))
    assert [(row["first_line"], row["lines"], row["covered"]) for row in found] == [
        (4, 1, True),
        (5, 1, False),
    ]
