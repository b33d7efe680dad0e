"""`code-coverage/dumps.jsonl`: one line for each dump, and one for each problem."""

from __future__ import annotations

import json
import threading
from pathlib import Path
from typing import Any

NAME = "dumps.jsonl"
_writing = threading.Lock()


def append(folder: Path, **line: Any) -> None:
    """Add one JSON line to the folder's log, from any thread. A torn line is ended first."""
    with _writing, (folder / NAME).open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        is_torn = file.read(1) not in (b"", b"\n")  # by a full disk or a power cut
        file.write(b"\n" * is_torn + json.dumps({**line, "format_version": 1}).encode() + b"\n")


def append_mismatch(folder: Path, message: str) -> None:
    """Log that the given class files are not the ones that ran."""
    append(folder, problem="class-mismatch", message=message)
