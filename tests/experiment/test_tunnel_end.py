"""Both ends of a tunnel, one of them as the script that runs in a container."""

import random
import socket
import socketserver
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest
from attempts import until

from restmeter.experiment import tunnel_end
from restmeter.experiment.ports import reserve_port


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(1 << 16):
            self.request.sendall(data)
        self.request.sendall(b"bye")


@contextmanager
def tunnel_to(port):
    """Yields a function that connects through the tunnel, our end, and the other's process."""
    command = [sys.executable, "-I", tunnel_end.__file__, "connect", str(port)]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other,
        tunnel_end.listen(0) as listener,
    ):
        other.stdin.write(tunnel_end.GREETING)
        other.stdin.flush()
        assert other.stdout.readline() == tunnel_end.GREETING
        end = tunnel_end.End(other.stdout, other.stdin)
        serving = threading.Thread(target=end.serve, args=[0])
        serving.start()
        end.accept(listener)
        try:
            yield lambda: socket.create_connection(listener.getsockname(), timeout=120), end, other
        finally:
            other.kill()
            serving.join()
            with suppress(BrokenPipeError):
                other.stdin.close()


@pytest.fixture
def echo():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with tunnel_to(server.server_address[1]) as parts:
            yield parts
        server.shutdown()


def round_trip(connect, data):
    with connect() as client, client.makefile("rb") as answer, ThreadPoolExecutor() as reader:
        whole = reader.submit(answer.read)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        return whole.result()


def test_connections_side_by_side_arrive_whole_and_are_answered_after_their_end(echo):
    connect, end, _ = echo
    bodies = [random.Random(size).randbytes(size) for size in (0, 1, 65536, 65537, 9_000_000)]
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda body: round_trip(connect, body), bodies))
    assert answers == [body + b"bye" for body in bodies]
    until(lambda: not end.links)


def test_a_client_that_does_not_read_holds_up_no_other(echo):
    connect, end, _ = echo
    with connect() as deaf:
        deaf.settimeout(0.3)
        with pytest.raises(TimeoutError):
            deaf.sendall(bytes(200_000_000))
        assert round_trip(connect, b"hello") == b"hellobye"
    until(lambda: not end.links)


def test_a_closed_port_ends_the_connection():
    with (
        ExitStack() as stack,
        tunnel_to(reserve_port(stack)) as (connect, _, _),
        connect() as client,
    ):
        assert client.recv(1) == b""


def test_connections_end_with_the_other_end(echo):
    connect, end, other = echo
    with connect() as client:
        client.sendall(b"a")
        assert client.recv(1) == b"a"
        other.kill()
        assert client.recv(1) == b""
    assert end.has_ended
