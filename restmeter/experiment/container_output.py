"""Copies what a container prints into the run's folder, with the times at which it did."""

import re
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path

from docker import DockerClient
from docker.errors import DockerException, NotFound
from docker.types import CancellableStream

from restmeter.proxy_addons.api_output import TimedLog

STREAMS = ("stdout", "stderr")
_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(?:Z|[+-]\d\d:\d\d) ")
_LISTENER_PATIENCE_S = 2


class ContainerOutput:
    """The stdout and stderr of one container, each in a log with its `.times`, until `close`.

    Docker stamps each line to the nanosecond, so `save` is enough. Podman's service gives whole
    seconds, which tell no two requests apart, so there `listen` takes the output as it comes.
    """

    def __init__(self, client: DockerClient, container: str, paths: Mapping[str, Path]) -> None:
        """Opens the file of each stream now, so that no container can put a link in its place."""
        self._client, self._container = client, container
        with ExitStack() as stack:
            self._logs = {
                stream: stack.enter_context(closing(TimedLog(paths[stream]))) for stream in STREAMS
            }
            self._stack = stack.pop_all()
        self._saved = dict.fromkeys(STREAMS, 0)  # bytes
        self._lock = threading.Lock()
        self._listener: threading.Thread | None = None

    def listen(self) -> None:
        """Keep the output from now on as it comes. Call it before the container's first start."""
        with suppress(DockerException):  # `save` still gets all of it
            pieces = self._client.api.attach(self._container, stream=True, demux=True)
            self._listener = threading.Thread(target=self._keep_live, args=[pieces], daemon=True)
            self._listener.start()
            self._stack.callback(self._stop_listening, pieces)

    def save(self, has_ended: bool) -> None:
        """Add what the engine has logged and the files still lack."""
        if self._listener and has_ended:
            self._listener.join(_LISTENER_PATIENCE_S)
        for stream in STREAMS:
            is_out, position = stream == "stdout", 0
            with suppress(NotFound):
                for piece in self._client.api.logs(
                    self._container,
                    stdout=is_out,
                    stderr=not is_out,
                    stream=True,
                    follow=False,
                    timestamps=True,
                ):
                    position = self._keep(stream, position, *split_stamp(piece))

    def close(self) -> None:
        self._stack.close()

    def _keep_live(self, pieces: Iterable[tuple[bytes | None, bytes | None]]) -> None:
        positions = dict.fromkeys(STREAMS, 0)
        with suppress(DockerException, OSError, ValueError):  # the connection broke, or was closed
            for pair in pieces:
                at = time.time()
                for stream, data in zip(STREAMS, pair, strict=True):
                    positions[stream] = self._keep(stream, positions[stream], data or b"", at)

    def _keep(self, stream: str, position: int, data: bytes, at: float | None) -> int:
        """Write what is new of the bytes at this position of a stream. Returns where they end."""
        end = position + len(data)
        with self._lock:
            if end > self._saved[stream]:
                self._logs[stream].write(data[self._saved[stream] - position :], at)
                self._saved[stream] = end
        return end

    def _stop_listening(self, pieces: CancellableStream) -> None:
        with suppress(DockerException, OSError):
            pieces.close()
        if self._listener:
            self._listener.join(_LISTENER_PATIENCE_S)


def split_stamp(piece: bytes) -> tuple[bytes, float | None]:
    """A piece of an engine's log without its stamp, and its time if that is finer than seconds."""
    stamp = _STAMP.match(piece)
    if not stamp:
        return piece, None
    at = datetime.fromisoformat(stamp[0].decode().rstrip()).timestamp() if stamp[1] else None
    return piece[stamp.end() :], at
