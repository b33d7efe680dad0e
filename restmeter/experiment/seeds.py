"""Gives each run a seed of its own, which follows from the experiment's."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from restmeter.experiment.definition import INTERRUPTED, Experiment
from restmeter.ingest import runner_file

_LIMIT = 2**31  # many tools take a signed 32-bit number


def next_seed(experiment: Experiment, api: str, tool: str, under_way: Collection[int]) -> int:
    """The pair's first seed that no run has had.

    A failed run keeps its seed, which may be what made it fail. One that was stopped gives it back.
    """
    taken = {*under_way, *map(_seed_spent_by, (experiment.results / api / tool).glob("*/"))}
    texts = (f"{experiment.seed}/{api}/{tool}/{number}".encode() for number in count())
    seeds = (int.from_bytes(hashlib.sha256(text).digest()) % _LIMIT for text in texts)
    return next(seed for seed in seeds if seed not in taken)


def seed_at_start(seed: int, earlier_starts: int) -> int:
    """A tool that is started again gets another seed, or it would send the same requests again."""
    return (seed + earlier_starts) % _LIMIT


def _seed_spent_by(folder: Path) -> int | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        facts = json.loads((folder / runner_file.NAME).read_bytes())
        if (folder / "completed.txt").exists() or facts["cause"] not in (None, INTERRUPTED):
            return int(facts["provenance"]["seed"])
    return None
