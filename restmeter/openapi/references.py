"""Follows `$ref`s within a document, and bundles those that point into other files."""

import logging
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document

BUNDLE_KEY = "x-restmeter-bundled"
_REMOTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|[/\\]")

log = logging.getLogger("restmeter")


def resolve(document: Any, node: Any) -> Any:
    """What `node` stands for, after any chain of local `$ref`s in the parsed `document`.

    Keys beside a `$ref` override its target's. A reference that is remote, dangling or leads back
    to itself stays in the result, under "$ref". Children are left alone, so a recursive schema
    is safe to resolve; whoever walks into one must bound the walk.
    """
    return _resolve(document, node, through_references=True)


def _resolve(document: Any, node: Any, *, through_references: bool) -> Any:
    seen = set()
    while isinstance(node, dict) and isinstance(reference := node.get("$ref"), str):
        if reference in seen or not reference.startswith("#"):
            break
        seen.add(reference)
        target = _look_up(document, reference[1:], through_references=through_references)
        if not isinstance(target, dict):
            return node if target is None else target
        node = target | {key: value for key, value in node.items() if key != "$ref"}
    return node


def _look_up(document: Any, pointer: str, *, through_references: bool = True) -> Any:
    """The value at a JSON pointer, or None. The way there may itself lead through a `$ref`."""
    node = document
    for token in pointer.removeprefix("/").split("/") if pointer.strip("/") else []:
        key = token.replace("~1", "/").replace("~0", "~")
        if isinstance(node, dict) and key not in node:
            key = unquote(token).replace("~1", "/").replace("~0", "~")
            if key not in node and through_references:
                node = _resolve(document, node, through_references=False)
        if isinstance(node, dict):
            node = node.get(key)
        elif isinstance(node, list) and re.fullmatch(r"[0-9]{1,9}", key) and int(key) < len(node):
            node = node[int(key)]
        else:
            return None
    return node


def bundle(document: dict[str, Any], path: Path) -> dict[str, Any]:
    """A copy of the document at `path` that holds whatever it uses from other local files."""
    bundler = _Bundler(document, path)
    result: dict[str, Any] = bundler.copy(document, bundler.root)
    parts = {}
    while bundler.waiting:
        name, part, file = bundler.waiting.pop()
        parts[name] = bundler.copy(part, file)
    if parts:
        earlier = result.get(BUNDLE_KEY)
        result[BUNDLE_KEY] = (earlier if isinstance(earlier, dict) else {}) | parts
    for problem in bundler.problems:
        log.warning("%s: %s", path, problem)
    return result


class _Bundler:
    """Takes only the parts referred to, since the bundle ends up in studies that are shared."""

    def __init__(self, document: Any, path: Path) -> None:
        self.root = Path(os.path.realpath(path))
        self.files: dict[Path, Any] = {self.root: document}
        self.names: set[str] = set()
        self.waiting: list[tuple[str, Any, Path]] = []
        self.problems: dict[str, None] = {}

    def copy(self, node: Any, file: Path) -> Any:
        if isinstance(node, list):
            return [self.copy(item, file) for item in node]
        if not isinstance(node, dict):
            return node
        result = {key: self.copy(value, file) for key, value in node.items()}
        if isinstance(reference := node.get("$ref"), str):
            result["$ref"] = self.localise(reference, file)
        return result

    def localise(self, reference: str, file: Path) -> str:
        location, _, pointer = reference.partition("#")
        if _REMOTE.match(location):
            self.problems[
                f"the $ref to {location!r} is not fetched, so what it describes is left out. "
                "Save it beside the specification and refer to it by a relative path."
            ] = None
            return reference
        if location:
            relative = unquote(location).replace("\\", "/").replace("\0", "")
            file = Path(os.path.realpath(file.parent / relative.encode(errors="replace").decode()))
        if file == self.root:
            return f"#{pointer}"
        name = Path(os.path.relpath(file, self.root.parent)).as_posix() + f"#{pointer}"
        if name not in self.names:
            content = self.load(file)
            part = _look_up(content, pointer)
            if not isinstance(part, dict | list):
                if content is not None:
                    self.problems[f"the $ref {name!r} leads to no object, and is left out."] = None
                return name
            self.names.add(name)
            self.waiting.append((name, part, file))
        return f"#/{BUNDLE_KEY}/" + quote(name.replace("~", "~0").replace("/", "~1"))

    def load(self, file: Path) -> Any:
        if file not in self.files:
            self.files[file] = None
            if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises on a long name)
                self.problems[f"a $ref names {str(file)!r}, which is missing. Put it there."] = None
                return None
            try:
                self.files[file] = load_document(file)
            except RestmeterError as error:
                self.problems[f"a $ref is left out: {error}"] = None
        return self.files[file]
