"""Which old lines stand for an edit. `>` marks a line of code, and `M` a method's first."""

import difflib

import pytest

from restmeter.formats.diffs import read_change
from restmeter.suites.replay.anchors import Anchors, Unclear

JAVA = """\
  class Books {
>   private int most = 3;

    /**
     * Finds them.
     */
    @GetMapping
    List<Book> list(String sort) {
M     check(sort);
>     if (sort == null) {
>       log();
      }
>     return query(
          "SELECT a", most
          * 2);
    }

    void clear() {
M     wipe();
>   }
  }
"""
PYTHON = """\
> def buy(count):
M     if count:
>         pay()
      else:
>         leave()

> def look():
M     pass
"""


def anchors(tmp_path, marked, old, new, context=50):
    name = "Books.java" if marked is JAVA else "till.py"
    lines = marked.splitlines()
    before = "".join(f"{line[2:]}\n" for line in lines)
    assert before.count(old) == 1
    sides = (text.splitlines(keepends=True) for text in (before, before.replace(old, new)))
    (diff := tmp_path / "a.diff").write_text(
        "".join(difflib.unified_diff(*sides, name, name, n=context))
    )
    (file,) = read_change(diff)
    code, methods = (
        [n for n, line in enumerate(lines, 1) if line[:1] in marks] for marks in ([">", "M"], ["M"])
    )
    found = {number for edit in file.edits for number in Anchors(file, code, methods).of(edit)}
    return [lines[number - 1][2:].strip() for number in sorted(found)]


@pytest.mark.parametrize(
    ("source", "old", "new", "expected"),
    [
        (JAVA, "log()", "warn()", ["log();"]),
        (JAVA, "SELECT a", "SELECT b", ["return query("]),
        (JAVA, "* 2", "* 3", ["return query("]),
        (JAVA, "Finds them", "Lists them", []),
        (JAVA, "    check(", "    // First.\n\n    check(", []),
        (JAVA, "    check(", "    count++;\n    check(", ["check(sort);"]),
        (JAVA, "    return q", "    count++;\n    return q", ["return query("]),
        (JAVA, "log();\n", "log();\n      count++;\n", ["log();"]),
        (JAVA, "wipe();\n", "wipe();\n    count++;\n", ["wipe();"]),
        (PYTHON, "leave()\n", "leave()\n    count += 1\n", ["if count:"]),
        (PYTHON, "        leave()", "    leave()", ["if count:", "leave()"]),
        (PYTHON, "else:", "elif count is None:", ["if count:"]),
        (PYTHON, "def look", "LIMIT = 1\ndef look", ["def look():"]),
    ],
)
def test_an_edit_is_placed(tmp_path, source, old, new, expected):
    assert anchors(tmp_path, source, old, new) == expected


@pytest.mark.parametrize(
    ("old", "new", "context", "reason"),
    [
        ("@GetMapping", "@PostMapping", 50, "an annotation"),
        ("String sort", "Sort sort", 50, "outside any method"),
        ("  void clear", "  void more() {}\n  void clear", 50, "outside any method"),
        ("* 2", "* 3", 0, "too few lines"),
    ],
)
def test_an_edit_that_no_line_stands_for_is_unclear(tmp_path, old, new, context, reason):
    with pytest.raises(Unclear, match=reason):
        anchors(tmp_path, JAVA, old, new, context)
