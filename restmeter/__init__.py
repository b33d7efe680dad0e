"""Measures what REST API tests really exercise.

The names exported here are the Python interface. Every module below is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from restmeter.errors import RestmeterError

if TYPE_CHECKING:
    from restmeter.experiment import run
    from restmeter.study import Study

__all__ = ["RestmeterError", "Study", "run"]

# Loaded on first use, so that `restmeter --help` does not wait for DuckDB.
_HOMES = {"Study": "restmeter.study", "run": "restmeter.experiment"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'restmeter' has no attribute {name!r}")
