import socket
from contextlib import ExitStack

import pytest

from restmeter.errors import RestmeterError
from restmeter.experiment import ports


def test_the_system_never_gives_a_reserved_port_to_an_agent():
    with ExitStack() as stack:
        reserved = {ports.reserve_port(stack) for _ in range(50)}
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(50)]
        assigned = {server.getsockname()[1] for server in servers}
    assert len(reserved) == 50
    assert assigned <= set(ports._assigned_by_system())
    assert not reserved & set(ports._assigned_by_system())


def test_a_port_is_given_once_until_it_is_released_and_never_while_it_is_in_use(monkeypatch):
    with ExitStack() as stack:
        port = ports.reserve_port(stack)
        monkeypatch.setattr(ports, "_assigned_by_system", lambda: set(range(65536)) - {port})
        with pytest.raises(RestmeterError, match="no free port"):
            ports.reserve_port(stack)
    with ExitStack() as stack:
        with socket.create_server(("127.0.0.1", port)), pytest.raises(RestmeterError):
            ports.reserve_port(stack)
        assert ports.reserve_port(stack) == port
