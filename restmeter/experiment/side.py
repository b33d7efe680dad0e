"""What a run needs of its API and of its tool, whether each is a container or a command."""

from typing import Protocol


class Side(Protocol):
    """The API or the tool of one run, from its start to its end."""

    def start(self) -> None:
        """Also starts it again, once it has ended."""

    def status(self) -> int | None:
        """As a shell reports it. None while it runs."""

    def remark(self) -> str:
        """What else is known about its end, to follow the status."""

    def stop(self, grace_s: float) -> bool:
        """False if it had to be killed."""

    def save_logs(self) -> None: ...
