"""Reads the counters of a running Go program that we started, from its memory. Linux only.

Go writes them to a file only when `main` returns or calls `os.Exit`, which a server that a signal
ends never does. They are plain numbers in one stretch of memory, whose bounds the program's
`runtime.moduledata` holds right after those of its section `.noptrbss`.
"""

from __future__ import annotations

import mmap
import os
import re
import struct
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from .counter_files import Block, Meta

_ELF = struct.Struct("<6s26xQQ6xHHHHH")  # mark; where its segments and sections are, and how many
_SEGMENT = struct.Struct("<I12xQ")  # type, address
_SECTION = struct.Struct("<I12xQQ")  # name, address, offset
_BOUNDS = struct.Struct("<4Q")  # of .noptrbss, then of the counters
_LOADED = 1
_RUNTIME_PACKAGES = 1 << 31  # have negative numbers, and are in no API's own code


class LiveProgram:
    """The counters of one process. Raises OSError or ValueError if it has none to read."""

    def __init__(self, pid: int, metas: Collection[Meta]) -> None:
        self._folder = Path(f"/proc/{pid}")
        with (
            (self._folder / "exe").open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as binary,
        ):
            first_address, section = _read_layout(binary)
            self._start, self._end = self._find_counters(section - first_address)
            own = (m for m in metas if all(binary.find(each) >= 0 for each in m.package_hashes))
            self._meta = max(own, key=lambda meta: len(meta.packages))

    def hits(self) -> set[Block]:
        # A function that first runs during a reading can garble it. Two do not agree on that.
        return self._read_hits() & self._read_hits()

    def _read_hits(self) -> set[Block]:
        """Each function that has run has its number of counters, package, number and counters."""
        words, at, hits = array("I", self._read(self._start, self._end)), 0, set[Block]()
        while at < len(words):
            if not (count := words[at]):
                at += 1
                continue
            package, function, *counters = words[at + 1 : at + 3 + count]
            if any(counters) and 0 < package < _RUNTIME_PACKAGES:
                hits.update(self._meta.hits(package - 1, function, counters))
            at += 3 + count
        return hits

    def _find_counters(self, section_offset: int) -> tuple[int, int]:
        path = os.fsencode((self._folder / "exe").readlink())
        maps = (self._folder / "maps").read_bytes()
        found = re.findall(rb"^(\w+)-(\w+) .(.).*? " + re.escape(path) + b"$", maps, re.MULTILINE)
        for start, end, writable in found:
            data = self._read(int(start, 16), int(end, 16)) if writable == b"w" else b""
            needle = struct.pack("<Q", int(found[0][0], 16) + section_offset)
            for place in re.finditer(re.escape(needle), data[: -_BOUNDS.size]):
                low, high, first, last = _BOUNDS.unpack_from(data, place.start())
                if low <= first < last <= high:
                    return first, last
        raise ValueError("it was not built with -cover")

    def _read(self, start: int, end: int) -> bytes:
        with (self._folder / "mem").open("rb", buffering=0) as memory:
            data = os.pread(memory.fileno(), end - start, start)
        if len(data) < end - start:
            raise ProcessLookupError("the process has ended")
        return data


def own_descendants() -> Iterator[int]:
    """The processes that this one has started, and those that they have."""
    children = defaultdict(list)
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            parent = status.read_bytes().rpartition(b")")[2].split()[1]
            children[int(parent)].append(int(status.parent.name))
    waiting = children[os.getpid()]
    while waiting:
        yield (pid := waiting.pop())
        waiting += children[pid]


def _read_layout(binary: mmap.mmap) -> tuple[int, int]:
    """The address at which a 64-bit ELF file asks to be loaded, and that of its `.noptrbss`."""
    with suppress(struct.error, LookupError):
        mark, segments_at, sections_at, *sizes = _ELF.unpack_from(binary)
        segment_size, segment_count, section_size, section_count, names = sizes
        if mark == b"\x7fELF\x02\x01":
            places = range(segments_at, segments_at + segment_size * segment_count, segment_size)
            segments = [_SEGMENT.unpack_from(binary, at) for at in places]
            places = range(sections_at, sections_at + section_size * section_count, section_size)
            sections = [_SECTION.unpack_from(binary, at) for at in places]
            first = min(address for kind, address in segments if kind == _LOADED)
            for name, address, _ in sections:
                if binary[(at := sections[names][2] + name) : at + 10] == b".noptrbss\0":
                    return first - first % mmap.PAGESIZE, address
    raise ValueError("it is no 64-bit Go program")
