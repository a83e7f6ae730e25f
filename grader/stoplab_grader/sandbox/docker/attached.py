"""Talks to a process in a container, over the socket that the engine attaches to it."""

import selectors
import socket
import struct
from contextlib import suppress
from typing import Any

from stoplab_grader.sandbox.interface import WRITE_SECONDS

_STDOUT = 1


class AttachedPipe:
    """Wraps Docker's attach socket, whose output comes in frames that may arrive in pieces."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # Over a Unix socket the SDK hands out a read-only file, and the socket is behind it.
        self.socket: socket.socket = getattr(attached, "_sock", attached)
        self._buffer = b""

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
            data = self.socket.recv(65536)
            if not data:
                return b""
            self._buffer += data

    def is_quiet(self) -> bool:
        """Return whether the process is still there, and has said nothing that is unread."""
        with suppress(ValueError), selectors.DefaultSelector() as selector:  # It may be closed.
            selector.register(self.socket, selectors.EVENT_READ)
            return not (self._buffer or selector.select(0))
        return False

    def close(self) -> None:
        if response := getattr(self._attached, "_response", None):
            response.close()
        self._attached.close()
        self.socket.close()
