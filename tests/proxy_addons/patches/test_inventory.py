"""The inventory keeps up with the patches, and with the installed mitmproxy."""

import ast
import inspect
from importlib import import_module

import pytest

from restmeter.proxy_addons.patches import inventory
from restmeter.proxy_addons.patches.targets import Targets, find_missing

PATCHES = ["embedding", "layers", "api_side", "dispatch", "tuning", "mitmdump", "stock_http2"]
# A hook of mitmproxy 12 alone, and names that are part of its interface for addons.
UNLISTED = {"embedding": {"request"}, "mitmdump": {"options"}}


def names_used(module):
    """What a module takes from mitmproxy's modules, overrides in its classes, or inherits."""
    tree, names, modules = ast.parse(inspect.getsource(module)), set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(("mitm", "h11")):
            for alias in node.names:
                if inspect.ismodule(getattr(import_module(node.module), alias.name, ast)):
                    modules.add(alias.asname or alias.name)
                else:
                    names.add(alias.name)
    names |= attributes_of(tree, modules)
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.bases:
            cls = getattr(module, node.name)
            methods = {name for name, value in vars(cls).items() if inspect.isfunction(value)}
            names |= {name for name in methods if hasattr(cls.__base__, name)}
            names |= attributes_of(node, {"self"}) - {*vars(cls), *inspect.get_annotations(cls)}
    return names


def attributes_of(tree, variables):
    return {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in variables
    }


@pytest.mark.parametrize("patch", PATCHES)
def test_all_that_a_patch_uses_is_listed_and_installed(patch):
    needed = getattr(inventory, patch.upper())
    listed = {name for targets in needed for name in " ".join(targets).replace(":", " ").split()}
    module = import_module(f"restmeter.proxy_addons.patches.{patch}")
    assert names_used(module) - listed <= UNLISTED.get(patch, set())
    assert find_missing(needed) == []


@pytest.mark.parametrize(
    ("targets", "missing"),
    [
        pytest.param(Targets("mitmproxy.gone", has="a b"), "mitmproxy.gone", id="a module"),
        pytest.param(Targets("mitmproxy.http:Gone", has="a"), "mitmproxy.http.Gone", id="a class"),
        pytest.param(
            Targets("collections.abc:Sized", has="__len__"),
            "collections.abc.Sized.__len__",
            id="a method that is only declared",
        ),
    ],
)
def test_what_is_missing_is_named_once(targets, missing):
    assert find_missing([targets]) == [missing]
