"""Sets a port aside for a program that will listen on it later."""

import random
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.experiment.variables import HOST

_LOWEST, _USUALLY_ASSIGNED = 10000, range(32768, 65536)


def reserve_port(stack: ExitStack) -> int:
    """A free port that neither the system nor another run will give away before `stack` closes.

    It is not among those that the system assigns to whoever asks for any port, as the recorder and
    the coverage agents do. A UDP socket on the next port tells other runs, of any process, that it
    is taken.
    """
    assigned = _assigned_by_system()
    even = range(_LOWEST, 65534, 2)
    candidates = [port for port in even if port not in assigned] or list(even)
    for port in random.SystemRandom().sample(candidates, len(candidates)):
        with suppress(OSError), ExitStack() as held:
            held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((HOST, port + 1))
            with socket.socket() as trial:
                trial.bind((HOST, port))
            stack.enter_context(held.pop_all())
            return port
    raise RestmeterError("found no free port.")


def _assigned_by_system() -> range:
    try:
        first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    except (OSError, ValueError):
        return _USUALLY_ASSIGNED
    return range(first, last + 1)
