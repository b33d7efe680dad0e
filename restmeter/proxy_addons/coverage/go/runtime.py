"""A Go API's counters: from its memory while it runs, and from the files that it writes."""

from __future__ import annotations

import gzip
import logging
import mmap
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...folder import RecordingError, write_atomically
from ..announcements import announce_files
from ..mailbox import Mailbox
from ..runtime import Coverage, Runtime
from .counter_files import Block, Meta, read_counters
from .live_counters import LiveProgram, own_descendants

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)


class Go(Runtime):
    """Writes cover profiles, as `go tool covdata textfmt` would for a binary in mode `set`."""

    name, report_prefix = "Go", "go"
    suffixes, programs = (".go",), "go"

    def __init__(self, coverage: Coverage) -> None:
        if coverage.per_request:
            raise RecordingError("--per-request is for Java, Python and Node.js, and not for Go.")
        self._filter = coverage.code_filter
        self._paths = coverage.code
        self._prefixes = tuple(import_path(path) for path in coverage.code)
        self._mailbox: Mailbox | None = None
        self._metas: dict[bytes, Meta] = {}
        self._programs: dict[int, LiveProgram] = {}
        self._hits: set[Block] = set()
        self._saved = b""

    def start(self, environment: Mapping[str, str]) -> Mapping[str, str]:
        self._mailbox = Mailbox()
        return {**environment, "GOCOVERDIR": str(self._mailbox.path)}

    def confirm(self) -> None:
        try:
            self._read_metas()
        except ValueError as error:
            raise RecordingError(f"the API cannot be measured: {error}.") from None
        if not (files := sorted({block.file for block in self._all_blocks()})):
            raise RecordingError(
                "the API listens, but cannot be measured. Build it with Go 1.20 or later, as in "
                "`go build -cover`, and have its command pass GOCOVERDIR on."
            )
        where = ", ".join(map(str, self._paths))
        if not (own := [file for file in files if self._is_own(file)]):
            raise RecordingError(
                f"the binary has counters for files such as {files[0]}, but none of {where}. "
                "Give --code the module that it was built from, or the binary itself."
            )
        announce_files(self.name, own, self._filter, where)
        if not self._read_live():
            logging.getLogger("restmeter").warning(
                "The counters of the running API cannot be read here. %s", self.advise(None)
            )

    def take(self) -> set[Block]:
        assert self._mailbox
        files = self._mailbox.take("covcounters.*")
        self._read_metas()
        readings = [*(read_counters(data, self._metas) for data in files), *self._read_live()]
        if not readings:
            raise ConnectionError("no Go program gives its counters")
        return set().union(*readings)

    def add(self, counters: set[Block]) -> None:
        self._hits |= counters

    def save(self, stem: Path) -> bool:
        blocks = sorted(self._all_blocks())
        files = {f for f in {b.file for b in blocks} if self._is_own(f) and self._filter.counts(f)}
        lines = (
            "{}:{}.{},{}.{} {} {:d}\n".format(*block, block in self._hits)
            for block in blocks
            if block.file in files
        )
        profile = ("mode: set\n" + "".join(lines)).encode()
        if profile == self._saved:
            return False
        write_atomically(Path(f"{stem}.coverprofile.gz"), gzip.compress(profile, 6))
        self._saved = profile
        return True

    def doubt(self) -> str | None:
        return None

    def advise(self, error: Exception | None) -> str:
        return (
            "Go writes them when main returns or calls os.Exit, so let it do that on SIGTERM. "
            'For a curve, call coverage.WriteCountersDir(os.Getenv("GOCOVERDIR")) every second.'
        )

    def close(self) -> None:
        if self._mailbox:
            self._mailbox.close()

    def _is_own(self, file: str) -> bool:
        """Go names a file by its import path or, outside any package's, by its own."""
        roots = tuple(f"{path.resolve()}/" for path in self._paths)
        return f"{file}/".startswith((*self._prefixes, *roots))

    def _all_blocks(self) -> set[Block]:
        functions = (
            f for meta in list(self._metas.values()) for each in meta.packages for f in each
        )
        return {block for function in functions for block in function}

    def _read_metas(self) -> None:
        assert self._mailbox
        for path in self._mailbox.path.glob("covmeta.*"):
            if path.suffix[1:] not in (known.hex() for known in self._metas):
                meta = Meta(path.read_bytes())
                self._metas[meta.hash] = meta

    def _read_live(self) -> list[set[Block]]:
        readings, programs = [], {}
        for pid in own_descendants() if self._metas else ():
            with suppress(OSError, ValueError):  # such as a shell
                program = self._programs.get(pid) or LiveProgram(pid, self._metas.values())
                readings.append(program.hits())
                programs[pid] = program
        self._programs = programs
        return readings


def is_go_program(path: Path) -> bool:
    with suppress(OSError, ValueError), path.open("rb") as file:
        if file.read(2) not in (b"#!", b""):
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as binary:
                return binary.find(b"\xff Go buildinf:") >= 0
    return False


def import_path(path: Path) -> str:
    """How the names of the files below `path` begin. For a binary, or outside a module, anyhow."""
    path = path.resolve()
    if not is_go_program(path):
        for folder in (path, *path.parents):
            with suppress(OSError):
                if module := _MODULE.search((folder / "go.mod").read_text(errors="replace")):
                    return "/".join([module[1], *path.relative_to(folder).parts, ""])
    return ""
