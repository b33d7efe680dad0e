"""Which old lines stand for an edit. In the sources, `>` marks a line of code."""

import difflib

import pytest

from restmeter.formats.diffs import read_change
from restmeter.suites.replay.anchors import Anchors, Unclear

JAVA = """\
> class Books {
>   private int most = 3;
    static final int LEAST = 1;

    /**
     * Finds them.
     */
    @GetMapping
    List<Book> list(String sort) {
>     check(sort);
>     if (sort == null) {
>       log();
      }
>     return query(
          "SELECT a", most
          * 2);
    }

    void clear() {
>     wipe();
>   }
  }
"""
PYTHON = '''\
> PRICES = [1, 2]

> def buy(
      count,
  ):
>     if count:
>         pay()
>     elif count is None:
>         ask()
      else:
>         leave()

> def look():
>     try:
>         return """
  Shelf
          """
>     except OSError:
>         pass
>     wait()
'''
SCRIPT = """\
> const settings = load({
>   most: 3,
> });
> app.get("/", async (request) => {
>   count();
> });
"""


def anchors(tmp_path, marked, old, new, context=50):
    name = {JAVA: "Books.java", PYTHON: "till.py", SCRIPT: "app.js"}[marked]
    lines = marked.splitlines()
    before = "".join(f"{line[2:]}\n" for line in lines)
    assert before.count(old) == 1
    sides = (text.splitlines(keepends=True) for text in (before, before.replace(old, new)))
    (diff := tmp_path / "a.diff").write_text(
        "".join(difflib.unified_diff(*sides, name, name, n=context))
    )
    (file,) = read_change(diff)
    code = [number for number, line in enumerate(lines, 1) if line.startswith(">")]
    found = {number for edit in file.edits for number in Anchors(file, code).of(edit)}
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
        (PYTHON, "elif count", "if count", ["if count:", "elif count is None:"]),
        (PYTHON, "    wait", "    finally:\n        close()\n    wait", ["try:", "wait()"]),
        (PYTHON, "        pay", "        # Now.\n        pay", []),
        (PYTHON, "Shelf\n", "Shelf\n# A heading\n", ['return """']),
        (SCRIPT, "count()", "count(1)", ["count();"]),
    ],
)
def test_an_edit_is_placed(tmp_path, source, old, new, expected):
    assert anchors(tmp_path, source, old, new) == expected


@pytest.mark.parametrize(
    ("source", "old", "new", "context", "reason"),
    [
        (JAVA, "@GetMapping", "@PostMapping", 50, "an annotation"),
        (JAVA, "String sort", "Sort sort", 50, "outside any function"),
        (JAVA, "  void clear", "  void more() {}\n  void clear", 50, "outside any function"),
        (JAVA, "LEAST = 1", "LEAST = 0", 50, "outside any function"),
        (JAVA, "most = 3", "most = 4", 50, "outside any function"),
        (JAVA, "    check(sort);\n", "    /*\n    check(sort);\n    */\n", 50, "a comment"),
        (JAVA, "* 2", "* 3", 0, "too few lines"),
        (PYTHON, "[1, 2]", "[1]", 0, "outside any function"),
        (SCRIPT, "most: 3", "most: 4", 50, "outside any function"),
    ],
)
def test_an_edit_that_no_line_stands_for_is_unclear(tmp_path, source, old, new, context, reason):
    with pytest.raises(Unclear, match=reason):
        anchors(tmp_path, source, old, new, context)
