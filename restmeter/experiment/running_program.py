"""What a run needs of its API and of its tool, whether each is a container or a command."""

from collections.abc import Callable
from typing import Protocol

# Gives a program's command and environment, for the number of times that it was started before.
Launch = Callable[[int], tuple[list[str], dict[str, str]]]


class RunningProgram(Protocol):
    """The API or the tool of one run, from its start to its end."""

    def start(self) -> None:
        """Start it, or start it again once it has ended."""

    def status(self) -> int | None:
        """Its exit status, as a shell reports it. None while it runs."""

    def exit_remark(self) -> str:
        """What else is known about its end, to follow the status."""

    def stop(self, grace_s: float) -> bool:
        """Ask it to end, and kill it after `grace_s`. False if it had to be killed."""

    def save_logs(self) -> None:
        """Bring its log files in the run's folder up to date."""
