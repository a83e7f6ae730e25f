"""Gunicorn's threaded worker, changed so that no client can hold up another.

Gunicorn waits for a client's close on its main loop, lets a silent or slow client keep a thread
for ever, and ends when it runs out of files. Here the main loop never waits for a client, and one
rule ends them all: a client that keeps us waiting is dropped after `PATIENCE`, or after
`PATIENCE_WHEN_FULL` if others need its place.
"""

import errno
import logging
import math
import selectors
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from types import SimpleNamespace
from typing import Any, TypeVar

from gunicorn import http, util
from gunicorn.http import errors
from gunicorn.workers.gthread import TConn, ThreadWorker

PATIENCE, PATIENCE_WHEN_FULL = 620, 1
"""In seconds. A proxy answers 502 if we close a connection just as it sends a request, so it must
be the one to close: Caddy does after 2 minutes, nginx after 1, and Chromium after 5."""
_SWEEP_SECONDS, _WARNING_SECONDS = 0.2, 300
_PIECE_BYTES = 256 * 1024
_STATUSES = {
    errors.LimitRequestLine: HTTPStatus.REQUEST_URI_TOO_LONG,
    errors.LimitRequestHeaders: HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
    errors.InvalidResponseHeader: HTTPStatus.INTERNAL_SERVER_ERROR,
    errors.InvalidResponseHeaderName: HTTPStatus.INTERNAL_SERVER_ERROR,
}
_log = logging.getLogger(__name__)
T = TypeVar("T")


class _Client(socket.socket):
    """A socket that knows how long its client has kept us waiting."""

    waiting_since: float | None = None
    waited = 0.0
    """The sum of the request's earlier waits, which shows a client that sends a byte at a time."""

    def read_request(self, size: int) -> bytes:
        # Gunicorn would pass half a body to the app as though it were whole.
        if not (piece := self._waiting_for(partial(self.recv, size))):
            raise ConnectionResetError(errno.ECONNRESET, "The client has hung up.")
        return piece

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._waiting_for(partial(self.send, rest[:_PIECE_BYTES], flags)) :]

    def sendfile(self, file: Any, offset: int = 0, count: Any = None) -> int:
        starts, send = range(offset, offset + count, _PIECE_BYTES), super().sendfile
        return sum(
            self._waiting_for(partial(send, file, start, min(_PIECE_BYTES, starts.stop - start)))
            for start in starts
        )

    def close(self) -> None:
        """Do nothing. A WebSocket's thread calls this while the main loop may be polling us."""

    def _waiting_for(self, act: Callable[[], T]) -> T:
        self.waiting_since = began = time.monotonic()
        try:
            return act()
        finally:
            self.waiting_since, self.waited = None, self.waited + time.monotonic() - began


class Worker(ThreadWorker):  # type: ignore[misc]
    """A connection is either in a thread, or parked on the main loop until its client speaks."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self._in_threads: set[TConn] = set()
        self._parked: set[TConn] = set()
        self._swept_at = self._warned_at = -math.inf

    def accept(self, listener: socket.socket) -> None:
        try:
            accepted, address = listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError:
            self.worker_connections = 0  # We are out of files, and count as full until a sweep.
            return
        client = _Client(fileno=accepted.detach())
        connection = TConn(self.cfg, client, address, listener.getsockname())
        # A WebSocket reads the socket itself, and so may be silent for as long as it likes.
        connection.parser = http.get_parser(
            self.cfg, SimpleNamespace(recv=client.read_request), address
        )
        connection.data_ready = True
        self.nr_conns += 1
        self._park(connection, self._start)

    def murder_keepalived(self, force: bool = False) -> None:
        """Drop the clients that have kept us waiting too long. Gunicorn calls this at each turn."""
        now = time.monotonic()
        if self.alive and now - self._swept_at < _SWEEP_SECONDS:
            return
        is_crowded = self.nr_conns >= self.worker_connections
        is_full = is_crowded or len(self._in_threads) > self.cfg.threads
        self._swept_at, self.worker_connections = now, self.cfg.worker_connections
        if is_full and now - self._warned_at > _WARNING_SECONDS:
            self._warned_at = now
            _log.warning(
                "The server is full with %d connections, and drops idle ones.", self.nr_conns
            )

        def is_overdue(client: _Client, is_in_the_way: bool) -> bool:
            if (since := client.waiting_since) is None:
                return False
            is_slow = now - since + client.waited > PATIENCE_WHEN_FULL
            return now - since > PATIENCE or (is_in_the_way and is_slow)

        for connection in self._in_threads:
            if is_overdue(connection.sock, is_full):
                with suppress(OSError):
                    connection.sock.shutdown(socket.SHUT_RDWR)  # Its thread sees a hang-up.
        for connection in list(self._parked):
            if is_overdue(connection.sock, is_crowded) or not self.alive:
                self._close(connection)

    def handle_error(
        self, _request: object, client: _Client, _peer: object, error: Exception
    ) -> None:
        """Answer a request that failed. Gunicorn would log its path, which can be a secret link."""
        is_malformed = isinstance(error, errors.ParseException)
        usual = HTTPStatus.BAD_REQUEST if is_malformed else HTTPStatus.INTERNAL_SERVER_ERROR
        status = _STATUSES.get(type(error), usual)
        if status == HTTPStatus.INTERNAL_SERVER_ERROR:
            _log.error("A request failed.", exc_info=error)
        with suppress(OSError, UnicodeError):
            util.write_error(client, status.value, status.phrase, str(error) * is_malformed)

    def _park(self, connection: TConn, when_readable: Callable[[TConn], None]) -> None:
        connection.sock.setblocking(False)
        connection.sock.waiting_since, connection.sock.waited = time.monotonic(), 0
        self._parked.add(connection)
        self.poller.register(
            connection.sock, selectors.EVENT_READ, lambda _: when_readable(connection)
        )

    def _unpark(self, connection: TConn) -> None:
        if connection in self._parked:
            self._parked.remove(connection)
            self.poller.unregister(connection.sock)

    def _start(self, connection: TConn) -> None:
        self._unpark(connection)
        connection.sock.waiting_since = None
        self._in_threads.add(connection)
        try:
            self.tpool.submit(self._serve, connection)
        except RuntimeError:  # No thread can be started, so it waits for one that exists.
            self.worker_connections = 0

    def _serve(self, connection: TConn) -> None:
        stays_open = False
        try:
            stays_open = self.handle(connection)
        finally:
            self.method_queue.defer(self._finish, connection, stays_open)

    def _finish(self, connection: TConn, stays_open: bool) -> None:
        self._in_threads.remove(connection)
        if not stays_open:
            # Closing with bytes unread resets the connection, and the client loses our answer.
            with suppress(OSError):
                connection.sock.shutdown(socket.SHUT_WR)
            self._park(connection, self._discard)
        elif connection.parser.unreader.buf.getvalue():  # The next request has been read already.
            self._start(connection)
        else:
            self._park(connection, self._start)

    def _discard(self, connection: TConn) -> None:
        with suppress(OSError):
            try:
                if connection.sock.recv(_PIECE_BYTES):
                    return
            except BlockingIOError:
                return
        self._close(connection)

    def _close(self, connection: TConn) -> None:
        self._unpark(connection)
        self.nr_conns -= 1
        with suppress(OSError):
            connection.sock.shutdown(socket.SHUT_RD)  # Wakes the thread of a WebSocket that ended.
        socket.socket.close(connection.sock)
