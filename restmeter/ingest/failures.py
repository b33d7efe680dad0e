"""Why runs could not be read."""

from collections.abc import Sequence
from typing import NamedTuple

from restmeter.config.names import RunName
from restmeter.errors import RestmeterError


class Failure(NamedTuple):
    """One source or run that could not be read, and why."""

    message: str
    run: RunName | None  # None where no run's own files are at fault


class SetupError(RestmeterError):
    """A run cannot be read for a fault in an option, a setting or a specification."""


class NothingRead(RestmeterError):
    """Every source failed. The message is that of the last failure."""

    def __init__(self, failures: Sequence[Failure]) -> None:
        super().__init__(failures[-1].message)
        self.failures = failures

    def __reduce__(self) -> tuple[type, tuple[Sequence[Failure]]]:
        return NothingRead, (self.failures,)
