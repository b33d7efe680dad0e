"""Bundles what a document's `$ref`s take from other files."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from restmeter.errors import RestmeterError, warn
from restmeter.formats.documents import load_document
from restmeter.openapi.identifiers import Identifiers
from restmeter.openapi.references import BUNDLE_KEY, all_objects, look_up

# Called before a file is read, to bring it from wherever the document itself came from.
Fetch = Callable[[Path], None]

_REMOTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|[/\\]")


def referenced_files(path: Path) -> set[Path]:
    """The real paths of a document and of every local file that its `$ref`s lead to."""
    found, waiting = set(), [Path(os.path.realpath(path))]
    while waiting:
        if (file := waiting.pop()) not in found and os.path.isfile(file):  # noqa: PTH113
            found.add(file)
            with suppress(RestmeterError):  # `bundle` says what is wrong with it
                nodes = all_objects(load_document(file))
                references = {node["$ref"] for node in nodes if isinstance(node.get("$ref"), str)}
                waiting += filter(None, (_file_of(reference, file) for reference in references))
    return found


def _file_of(reference: str, holder: Path) -> Path | None:
    """The file that a `$ref` in the file `holder` names. None for a URL or an absolute path."""
    location = reference.partition("#")[0]
    if _REMOTE.match(location):
        return None
    relative = unquote(location).replace("\\", "/").replace("\0", "").encode(errors="replace")
    return Path(os.path.realpath(holder.parent / relative.decode())) if location else holder


def bundle(document: dict[str, Any], path: Path, fetch: Fetch | None = None) -> dict[str, Any]:
    """A copy of the document at `path` that holds whatever it uses from other local files."""
    bundler = _Bundler(document, path, fetch)
    result: dict[str, Any] = bundler.copy(document, bundler.root)
    parts = {}
    while bundler.waiting:
        name, part, file = bundler.waiting.pop()
        parts[name] = bundler.copy(part, file)
    if parts:
        earlier = result.get(BUNDLE_KEY)
        result[BUNDLE_KEY] = (earlier if isinstance(earlier, dict) else {}) | parts
    for problem in bundler.problems:
        warn("%s: %s", path, problem)
    return result


class _Bundler:
    """Collects what one document uses from other files, during one call of `bundle`.

    It takes only the parts referred to, since the bundle ends up in studies that are shared.
    """

    def __init__(self, document: Any, path: Path, fetch: Fetch | None) -> None:
        self.fetch = fetch
        self.root = Path(os.path.realpath(path))
        self.files: dict[Path, Any] = {}
        self.identifiers: dict[Path, Identifiers] = {}
        self.add_file(self.root, document)
        self.names: set[str] = set()
        self.waiting: list[tuple[str, Any, Path]] = []
        self.problems: dict[str, None] = {}

    def add_file(self, file: Path, content: Any) -> None:
        self.files[file] = content
        if isinstance(content, dict):
            self.identifiers[file] = Identifiers(content)
            self.identifiers[file].rewrite_references()

    def copy(self, node: Any, file: Path) -> Any:
        if isinstance(node, list):
            return [self.copy(item, file) for item in node]
        if not isinstance(node, dict):
            return node
        result = {key: self.copy(value, file) for key, value in node.items()}
        if isinstance(reference := node.get("$ref"), str):
            result["$ref"] = self.localise(reference, file)
        return result

    def localise(self, reference: str, holder: Path) -> str:
        """The `$ref` as the bundle writes it. A part of another file is queued for copying."""
        location, _, pointer = reference.partition("#")
        if (file := _file_of(reference, holder)) is None:
            self.problems[
                f"the $ref to {location!r} is not fetched, so what it describes is left out. "
                "Save it beside the specification and refer to it by a relative path."
            ] = None
            return reference
        if pointer[:1] not in ("", "/") and isinstance(self.load(file), dict):
            pointer = self.identifiers[file].anchor(pointer) or pointer
        if file == self.root:
            return f"#{pointer}"
        name = Path(os.path.relpath(file, self.root.parent)).as_posix() + f"#{pointer}"
        if name not in self.names:
            content = self.load(file)
            part = look_up(content, pointer)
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
            if self.fetch:
                self.fetch(file)
            if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises on a long name)
                self.problems[f"a $ref names {str(file)!r}, which is missing. Put it there."] = None
                return None
            try:
                self.add_file(file, load_document(file))
            except RestmeterError as error:
                self.problems[f"a $ref is left out: {error}"] = None
        return self.files[file]
