"""Talks to a process in a container, over the socket that the engine attaches to it."""

import selectors
import socket
import struct
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

import docker

from stoplab_grader.sandbox.interface import WRITE_SECONDS

_STDOUT, _PIPE_ENDED = 1, 109


class AttachedPipe:
    """Wraps Docker's attach socket, whose output comes in frames that may arrive in pieces."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # Over a Unix socket the SDK hands out a read-only file, and the socket is behind it.
        self.socket: socket.socket = getattr(attached, "_sock", attached)
        self._buffer = _read_with_the_header(attached)

    def write(self, data: bytes) -> None:
        self.socket.settimeout(WRITE_SECONDS)
        self.socket.sendall(data)

    def read(self, timeout: float) -> bytes:
        self.socket.settimeout(timeout)
        while True:
            if len(self._buffer) >= 8:
                stream, size = struct.unpack(">BxxxL", self._buffer[:8])
                if len(self._buffer) >= 8 + size:
                    frame, self._buffer = self._buffer[8 : 8 + size], self._buffer[8 + size :]
                    if frame and stream == _STDOUT:
                        return frame
                    continue
            data = self._receive(65536)
            if not data:
                return b""
            self._buffer += data

    def read_terminal(self, most_bytes: int) -> bytes:
        """Return output of a process that has a TTY, and so no frames. It may wait for ever."""
        early, self._buffer = self._buffer[:most_bytes], self._buffer[most_bytes:]
        return early or self._receive(most_bytes)

    def _receive(self, most_bytes: int) -> bytes:
        try:
            return self.socket.recv(most_bytes)
        except Exception as error:  # Docker Desktop's named pipe ends with an error of Windows.
            if error.args[:1] == (_PIPE_ENDED,):
                return b""
            raise

    def is_quiet(self) -> bool:
        """Return whether the process is still there, and has said nothing that is unread."""
        with suppress(ValueError), selectors.DefaultSelector() as selector:  # It may be closed.
            selector.register(self.socket, selectors.EVENT_READ)
            return not (self._buffer or selector.select(0))
        return False

    def close(self) -> None:
        self._attached._response.close()
        self._attached.close()
        self.socket.close()


def attach(api: docker.APIClient, container: str) -> AttachedPipe:
    """Attach to a container. Do so before its start, or the first bytes could be lost."""
    streams = {"stdin": 1, "stdout": 1, "stream": 1, "detachKeys": ""}
    return AttachedPipe(api.attach_socket(container, streams))


def output_of(
    api: docker.APIClient,
    container: str,
    command: Sequence[str],
    timeout: float = 60,
    most_bytes: int = 65536,
) -> bytes:
    """Run a command in a container, and return the start of its standard output."""
    run, output = api.exec_create(container, list(command), stderr=False)["Id"], b""
    with closing(AttachedPipe(api.exec_start(run, socket=True))) as pipe:
        while len(output) < most_bytes and (piece := pipe.read(timeout)):
            output += piece
    return output[:most_bytes]


def _read_with_the_header(attached: Any) -> bytes:
    """Return the output that came with the engine's 101 header, which the SDK leaves behind.

    It is in the buffer through which the header was read. That reader is not used again, so it is
    cut off from the socket, which keeps it from waiting when its buffer is empty.
    """
    reader = attached._response.raw._fp.fp
    reader.raw.readinto = lambda _buffer: None
    return bytes(reader.read1())
