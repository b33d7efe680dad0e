"""The connection to a Dask cluster."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError

_TIMEOUT_S = 30


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A `distributed.Client`, once the cluster has a worker and all run this same restmeter."""
    try:
        from distributed import Client
    except ImportError:
        raise RestmeterError(
            "--scheduler needs Dask. In restmeter's clone, run: pip install '.[dask]'"
        ) from None
    # Without an address, Dask would start a cluster of its own.
    if not re.fullmatch(r"\w+://[^:]+|.+:\d+", address):
        raise RestmeterError(f"--scheduler is {address!r}. Write it as tcp://HOST:8786.")
    try:
        client = Client(address, timeout=_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RestmeterError(
            f"no Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from None
    with client:
        _check_workers(client, address)
        yield client


def wait_for_result(client: Any, future: Any) -> Any:
    """The future's result. Dask alone would wait for ever once its last worker is gone."""
    while True:
        try:
            return future.result(timeout=5)
        except TimeoutError:
            if future.done() and future.status == "error":
                raise
            _await_a_worker(client)


@cache
def code_digest() -> str:
    """A digest of restmeter's code. Two checkouts may share a version number, and yet differ."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*"), key=Path.as_posix):
        if path.suffix in (".py", ".toml"):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def require_same_code(wanted: str) -> None:
    """Refuse to work if this restmeter's code is not the `wanted` one.

    Each task calls this, since a worker may join at any time.
    """
    if code_digest() != wanted:
        raise RestmeterError(
            "a Dask worker has another restmeter than this one, and might count differently. "
            "Install the same version on every worker, and start them again."
        )


def _await_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=4 * _TIMEOUT_S)
    except TimeoutError:
        address = client.scheduler.address
        raise RestmeterError(
            f"the scheduler at {address} has no workers. Start some with `dask worker {address}`."
        ) from None


def _check_workers(client: Any, address: str) -> None:
    _await_a_worker(client)
    try:
        wait_for_result(client, client.submit(require_same_code, code_digest(), pure=False))
    except RestmeterError:
        raise
    except Exception as error:  # whatever a foreign environment makes of our task
        raise RestmeterError(
            f"the cluster at {address} cannot run restmeter ({error}). Its scheduler and workers "
            "need the same versions of Python, Dask and restmeter as this machine."
        ) from None
