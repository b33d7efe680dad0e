"""Both ends of an HTTP/2 connection, for a test that says frame by frame what each one does."""

import socket
from contextlib import contextmanager

from h2 import config, connection, events, settings
from proxy_harness import PATIENCE

GRPC = [("content-type", "application/grpc")]
BEGUN, PASSED = [(":status", "200"), *GRPC], [("grpc-status", "0")]
MESSAGE = b"\0\0\0\0\x02hi"


def head(path, *more, method="POST"):
    line = {":method": method, ":scheme": "http", ":path": path, ":authority": "proxy.test"}
    return [*line.items(), *more]


class Peer:
    """Anything but the methods below is passed to h2, and what that makes is sent at once."""

    def __init__(self, sock, *, is_client, most_streams=None):
        lax = ["validate_outbound_headers", "normalize_outbound_headers"]
        self.h2 = connection.H2Connection(
            config.H2Configuration(is_client, "latin-1", **dict.fromkeys(lax, False))
        )
        if most_streams:
            limit = {settings.SettingCodes.MAX_CONCURRENT_STREAMS: most_streams}
            self.h2.local_settings = settings.Settings(is_client, limit)
        self.socket, self.seen = sock, []
        sock.settimeout(PATIENCE)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.initiate_connection()

    def __getattr__(self, name):
        def act(*arguments, **options):
            getattr(self.h2, name)(*arguments, **options)
            self.socket.sendall(self.h2.data_to_send())

        return act

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def call(self, path, *more, ends=True):
        stream = self.h2.get_next_available_stream_id()
        self.h2.send_headers(stream, head(path, *GRPC, *more))
        self.send_data(stream, MESSAGE, end_stream=ends)
        return stream

    def answer(self, stream):
        self.h2.send_headers(stream, BEGUN)
        self.h2.send_data(stream, MESSAGE)
        self.send_headers(stream, PASSED, end_stream=True)

    def go_away(self, last_stream):
        """Past h2, which would then send no more."""
        self.socket.sendall(b"\0\0\x08\x07\0\0\0\0\0" + last_stream.to_bytes(4) + bytes(4))

    def next(self, kind):
        """The earliest event of a kind that has not been taken yet, or None at the close."""
        while True:
            for at, event in enumerate(self.seen):
                if type(event) is getattr(events, kind):
                    return self.seen.pop(at)
            if not (data := self.socket.recv(1 << 16)):
                return None
            self.seen += self.h2.receive_data(data)
            self.socket.sendall(self.h2.data_to_send())

    def headers(self, kind="ResponseReceived"):
        return dict(self.next(kind).headers)

    def settle(self):
        """Have the other end take in all that was sent, and take in what it did about that."""
        for _ in range(3):
            self.update_settings({})
            self.seen = [e for e in self.seen if type(e) is not events.SettingsAcknowledged]
            self.next("SettingsAcknowledged")


class ScriptedApi:
    def __init__(self, listener):
        self.listener, self.url = listener, f"http://127.0.0.1:{listener.getsockname()[1]}"

    def accept(self, **options):
        return Peer(self.listener.accept()[0], is_client=False, **options)


@contextmanager
def scripted_api():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        yield ScriptedApi(listener)


def client_of(proxy, tls=None):
    sock = socket.create_connection(("127.0.0.1", proxy.port))
    return Peer(tls.wrap_socket(sock, server_hostname="localhost") if tls else sock, is_client=True)
