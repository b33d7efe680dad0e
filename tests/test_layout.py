"""The rules of the layout that import-linter cannot check."""

import ast
from pathlib import Path

from places import ROOT

SOURCE = ROOT / "restmeter"


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def test_no_module_uses_a_private_name_of_another():
    uses = []
    for path in SOURCE.rglob("*.py"):
        nodes, ours = list(ast.walk(ast.parse(path.read_text()))), set()
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and (node.level or "restmeter" in node.module):
                ours |= {alias.asname or alias.name for alias in node.names}
                uses += [(path.name, alias.name) for alias in node.names if is_private(alias.name)]
        for node in nodes:
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in ours:
                uses += [(path.name, node.attr)] * is_private(node.attr)
    assert [use for use in uses if use[1] not in ("_fields", "_make")] == []  # of named tuples


def test_the_architecture_page_names_every_package():
    page = (ROOT / "docs/architecture.md").read_text()
    packages = [path.parent.relative_to(SOURCE) for path in SOURCE.glob("*/**/__init__.py")]
    assert [name for name in map(Path.as_posix, packages) if f"`{name}/`" not in page] == []
