"""Where runs are carried out: here, or on the hosts of a cluster."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from restmeter.experiment.definition import Attempt
from restmeter.experiment.plan import Size, Wanted

OnPhase = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Machine:
    size: Size
    broken: dict[str, str]  # why "apis/NAME" or "tools/NAME" could not be built
    carry_out: Callable[[Attempt, threading.Event, OnPhase], str | None]
    name: str | None = None

    def obstacle(self, run: Wanted) -> str | None:
        return self.broken.get(f"apis/{run.api.name}") or self.broken.get(f"tools/{run.tool.name}")
