"""Turns the `provenance` of a run's runner.json into facts, each a name and a text."""

import math
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from restmeter.faults.ids import storable
from restmeter.ingest.facts import Note
from restmeter.output.text import in_short
from restmeter.store.writer import Part

_COLUMNS = ("subject", "fact", "value")
_MOST_NAMED = 3


@dataclass(frozen=True)
class Provenance:
    """What one run was made with, and a note if some of that could not be read."""

    facts: tuple[tuple[str, str, str], ...] = ()  # subject, fact and value
    notes: tuple[Note, ...] = ()

    def parts(self) -> Iterator[Part]:
        """The rows to store."""
        if self.facts:
            yield "provenance", pa.table(list(zip(*self.facts, strict=True)), _COLUMNS)


def read_provenance(runner_json: dict[str, Any], source: str) -> Provenance:
    """The facts of the run that lies at `source`. A value of the wrong kind costs only itself."""
    reader = _Reader()
    whole = reader.section(runner_json, "provenance")
    reader.take("run", whole, seed=_number, experiment_seed=_number, restmeter=_text)
    reader.take("run", whole, changed_during_run=_names)
    for subject in ("api", "tool"):
        program = reader.section(whole, subject)
        reader.take(subject, program, command=_command, ran=_command, version=_text, image=_text)
        reader.take(subject, program, null="none", env=_text)
        reader.take(subject, program, recorder=_text)
        reader.take_hashes(subject, "file", reader.section(program, "files"))
        limits = reader.section(program, "limits")
        reader.take(subject, limits, null="unlimited", cpus=_number, memory_gb=_number)
        reader.take(subject, limits, gpu=_flag, outbound_network=_flag)
    reader.take_hashes("api", "specification", reader.section(whole, "specification"))
    machine = reader.section(whole, "machine")
    reader.take("machine", machine, host=_text, system=_text, processor=_text, engine=_text)
    reader.take("machine", machine, cpus=_number, memory_gb=_number)
    reader.take("machine", reader.section(whole, "load"), cpu_busy=_share, load_average=_number)
    if not reader.unreadable:
        return Provenance(tuple(reader.facts))
    message = (
        f"{source}: the provenance in runner.json is damaged, so the audit cannot compare this "
        f"with other runs: {in_short(reader.unreadable, _MOST_NAMED)}."
    )
    return Provenance(tuple(reader.facts), (Note("damaged-provenance", message),))


# Gives a JSON value as a fact's text, or None if the value is of another kind.
_AsText = Callable[[Any], str | None]


class _Reader:
    """Gathers the facts of one runner.json, and the keys whose values are unreadable."""

    def __init__(self) -> None:
        self.facts: list[tuple[str, str, str]] = []
        self.unreadable: list[str] = []

    def section(self, parent: dict[str, Any], key: str) -> dict[str, Any]:
        """The object under a key. It is empty if there is none."""
        if isinstance(value := parent.get(key), dict):
            return value
        if value is not None:
            self.unreadable.append(f'"{key}"')
        return {}

    def take(self, subject: str, section: dict[str, Any], null: str = "", **kinds: _AsText) -> None:
        """Add a fact for each of these keys. A null is unknown, unless `null` gives its meaning."""
        for key, as_text in kinds.items():
            if key in section:
                self._add(subject, key, null if section[key] is None else as_text(section[key]))

    def take_hashes(self, subject: str, kind: str, hashes: dict[str, Any]) -> None:
        for name, digest in hashes.items():
            self._add(subject, f"{kind} {name}", "" if digest is None else _text(digest))

    def _add(self, subject: str, fact: str, value: str | None) -> None:
        if value is None:
            self.unreadable.append(f'"{fact}" of the {subject}')
        elif value:
            self.facts.append((subject, storable(fact), storable(value)))


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _flag(value: object) -> str | None:
    return str(value).lower() if isinstance(value, bool) else None


def _number(value: object) -> str | None:
    """The same text for 2 and for 2.0."""
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    return str(value).removesuffix(".0") if is_number else None


def _share(value: Any) -> str | None:
    return _number(value) if _number(value) and 0 <= value <= 1 else None


def _names(value: Any) -> str | None:
    return ", ".join(value) if _is_list_of_texts(value) else None


def _command(value: Any) -> str | None:
    """The words as for a shell. Credentials are masked, since the audit and the report quote it."""
    if not _is_list_of_texts(value):
        return None
    from restmeter.formats.command_secrets import masked_command  # slow to load

    return shlex.join(masked_command(value))


def _is_list_of_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
