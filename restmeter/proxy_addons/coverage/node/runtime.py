"""A Node.js API's counters, from an agent that NODE_OPTIONS puts into each of its processes."""

from __future__ import annotations

import json
import logging
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..agent_runtime import AgentRuntime
from ..announcements import announce_files
from ..runtime import Coverage
from .scripts import FileCoverage, Function, Original, Script
from .source_map import SourceMap, read_source
from .text import Text

_AGENT = Path(__file__).with_name("agent.cjs")
_TYPED = (".ts", ".tsx", ".mts", ".cts")
# Tests, type declarations and tools' settings, which c8 passes over too.
_NO_CODE = re.compile(
    r"^(?:coverage|tests?|packages/[^/]+/tests?)/|(?:^|/)__tests__/|\.d\.[cm]?ts$"
    r"|^test(?:-[^/]*)?\.\w+$|[.-]test\.\w+$"
    r"|(?:^|/)(?:ava|babel|nyc|jest|karma|rollup|webpack)\.config\.\w+$"
)


class Node(AgentRuntime):
    """Keeps the counters of each script, and reports them by the files that it was made from."""

    name, report_prefix, revises_branches = "Node", "node", True
    suffixes = (".js", ".cjs", ".mjs", ".jsx", *_TYPED)
    programs = r"node(js|mon)?|p?np[mx]|yarn|tsx|ts-node(-dev)?|pm2(-runtime)?|nest|.*\.[cm]?[jt]s"

    def __init__(self, coverage: Coverage) -> None:
        super().__init__(coverage)
        self._unloaded: dict[str, Text] = {}
        self._scripts: dict[tuple[str, str], Script] = {}  # by path and digest
        self._scripts_of: dict[str, list[Script]] = defaultdict(list)  # by source file
        self._lines: dict[object, dict[str, set[int]]] = {}  # by a reading's ranges
        self._changed: set[str] = set()  # files in which something may be newly covered
        self._risen: set[str] = set()  # and those whose counts have risen

    def prepare(self, environment: Mapping[str, str]) -> dict[str, str]:
        texts: dict[str, Text] = {}
        for path in self.sources.files(self.suffixes):
            if (content := read_source(path)) is not None:
                texts.update(self._originals_of(path, content)[1].values())
        announce_files("JavaScript and TypeScript", texts, self.sources.filter, self.sources)
        self._unloaded = {name: texts[name] for name in texts if self.sources.filter.counts(name)}
        self._changed = set(self._unloaded)
        required = f"--require {json.dumps(str(_AGENT), ensure_ascii=False)}"
        return {"NODE_OPTIONS": f"{required} {environment.get('NODE_OPTIONS', '')}".strip()}

    def holds_own_code(self, message: dict[str, Any]) -> bool:
        return any([self._script_of(entry).originals for entry in message.get("scripts", ())])  # noqa: C419

    def confirm(self) -> None:
        super().confirm()
        typed = [name for name in self._unloaded if name.endswith(_TYPED)]
        if typed and self._scripts_of and not any(n.endswith(_TYPED) for n in self._scripts_of):
            logging.getLogger("restmeter").warning(
                "No TypeScript file has run, so %d of them count as not covered, such as %s. "
                "Build with source maps, or leave them out with --code-exclude.",
                *(len(typed), typed[0]),
            )

    def merge(self, message: dict[str, Any], traced: bool) -> Mapping[str, Collection[int]]:
        lines: dict[str, set[int]] = defaultdict(set)
        for entry in message.get("scripts", ()):
            script, functions = (
                self._script_of(entry),
                list(map(Function._make, entry["functions"])),
            )
            if not script.originals:
                continue
            self.has_run = True
            script.add(functions)
            self._risen.update(name for name, _ in script.originals.values())
            if traced:
                for name, numbers in self._lines_of(script, functions).items():
                    lines[name] |= numbers
        return lines

    def changed_records(self, is_saving: bool) -> Mapping[str, str]:
        names, self._changed = self._changed, set()
        if is_saving:  # a count that rises can change how V8 cuts a function into branches
            names, self._risen = names | self._risen, set()
        totals = {
            script: script.total() for name in names for script in self._scripts_of.get(name, ())
        }
        return {name: self._coverage_of(name, totals).as_lcov() for name in names}

    def advise(self, error: Exception | None) -> str:
        return (
            "No Node.js process has started restmeter's agent. That takes Node.js 14 or later, and "
            'a command that keeps NODE_OPTIONS, as in NODE_OPTIONS="$NODE_OPTIONS …". If the API '
            "is not in Node.js, give --code a folder with only its own sources."
        )

    def _lines_of(self, script: Script, functions: list[Function]) -> dict[str, set[int]]:
        ranges = (each for function in functions for each in function.ranges)
        key = script, tuple((start, end, count > 0) for start, end, count in ranges)
        if key not in self._lines:
            lines, total = script.lines_of(functions), script.total()
            self._changed.update(lines)
            # A line on which only a part ran may not count as covered.
            self._lines[key] = {
                name: {number for number in numbers if total[name].lines[number - 1]}
                for name, numbers in lines.items()
            }
        return self._lines[key]

    def _coverage_of(
        self, name: str, totals: Mapping[Script, Mapping[str, FileCoverage]]
    ) -> FileCoverage:
        """Of a file that was edited and loaded again, only the latest text counts."""
        if name not in self._scripts_of:
            return FileCoverage.never_loaded(self._unloaded[name])
        *earlier, latest = (totals[script][name] for script in self._scripts_of[name])
        for other in earlier:
            if other.text.content == latest.text.content:
                latest.absorb(other)
        return latest

    def _script_of(self, entry: dict[str, Any]) -> Script:
        """A process sends a script's text with its first counters."""
        if (key := (entry["path"], entry["digest"])) not in self._scripts:
            source_map, originals = self._originals_of(Path(entry["path"]), entry["source"])
            counted = {
                n: each for n, each in originals.items() if self.sources.filter.counts(each.name)
            }
            self._scripts[key] = script = Script(Text(entry["source"]), source_map, counted)
            for name, _ in counted.values():
                self._scripts_of[name].append(script)
        return self._scripts[key]

    def _originals_of(
        self, path: Path, content: str
    ) -> tuple[SourceMap | None, dict[int, Original]]:
        """A file's source map, and those of its originals that are the API's code."""
        if path.name.endswith((".d.ts", ".d.mts", ".d.cts")):
            return None, {}
        source_map = SourceMap.of(path, content)
        contents = (
            list(map(source_map.content_of, range(len(source_map.paths)))) if source_map else []
        )
        if not source_map or not any(contents):  # as of a package that ships no sources
            name = self.sources.name_of(path)
            is_code = name and path.suffix != ".json" and not _NO_CODE.search(name)
            return None, {0: Original(name, Text(content))} if name and is_code else {}
        names = [self.sources.name_of_original(each, path) for each in source_map.paths]
        return source_map, {
            number: Original(name, Text(text))
            for number, (name, text) in enumerate(zip(names, contents))
            if name and text is not None and not _NO_CODE.search(name)
        }
