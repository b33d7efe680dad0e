"""Where runs are carried out: here, or on the hosts of a cluster."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from restmeter.experiment.definition import Attempt
from restmeter.experiment.plan import MachineSize, PendingRun

OnPhase = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Machine:
    """A host that has prepared its images, and takes runs for as long as it is there."""

    size: MachineSize
    broken: dict[str, str]  # why "apis/NAME", "tools/NAME" or "pairs/API/TOOL" cannot run here
    carry_out: Callable[[Attempt, threading.Event, OnPhase], str | None]
    name: str | None = None

    def obstacle(self, run: PendingRun) -> str | None:
        """Why this machine cannot do the run, or None if it can."""
        api, tool = run.pair
        keys = f"apis/{api}", f"tools/{tool}", f"pairs/{api}/{tool}"
        return next(filter(None, map(self.broken.get, keys)), None)
