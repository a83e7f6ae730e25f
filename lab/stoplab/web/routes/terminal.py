"""The WebSocket between a page and its learner's shell.

The page sends JSON. It receives the shell's output as bytes, beginning with whatever it has missed,
and any other news as JSON.
"""

import json
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from socket import SHUT_RDWR, SO_SNDTIMEO, SOL_SOCKET
from typing import Annotated

from flask import Blueprint, session
from flask_sock import Sock
from pydantic import Field, ValidationError
from simple_websocket import ConnectionClosed, Server
from wsproto.utilities import LocalProtocolError

from stoplab.accounts.sign_ins import signed_in
from stoplab.classroom.module_access import has_lab
from stoplab.web.access import SIGN_IN
from stoplab.web.context import lab, language, me
from stoplab.workspaces.interface import Size
from stoplab.workspaces.terminals import TerminalSession
from stoplab_ai.frozen import Frozen
from stoplab_grader.errors import InputError, LabError

routes = Blueprint("terminal", __name__)
_QUIET_SECONDS, _RECHECK_SECONDS = 15, 1
_CLOSED = (ConnectionClosed, LocalProtocolError, OSError)
_Extent = Annotated[int, Field(ge=1, le=1000)]


class _Message(Frozen):
    keys: str = ""
    size: tuple[_Extent, _Extent] | None = None
    stop: bool = False
    restart: bool = False


class PageWriter:
    """Writes to a page for any thread, one at a time. The page may hang up at any moment.

    A page that takes nothing for `patience` seconds is dropped, and can connect again.
    """

    def __init__(self, socket: Server, patience: int = _QUIET_SECONDS) -> None:
        self._socket, self._lock = socket, threading.Lock()
        with suppress(*_CLOSED):  # `settimeout` would also limit how long the page may be silent.
            socket.sock.setsockopt(SOL_SOCKET, SO_SNDTIMEO, struct.pack("ll", patience, 0))

    def send(self, piece: bytes) -> bool:
        """Return whether the page is still there."""
        with self._writing():
            self._socket.send(piece)
            return True
        return False

    def close(self, **news: object) -> None:
        with self._writing():
            self._socket.send(json.dumps({"ended": True, **news}))
            self._socket.close()
        self._socket.event.set()  # Wakes the thread that waits for the page's next message.

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock, suppress(*_CLOSED):
            try:
                yield
            except BlockingIOError:
                self._socket.sock.shutdown(SHUT_RDWR)


@Sock().route("/terminal", bp=routes)  # type: ignore[untyped-decorator]
def terminal(socket: Server) -> None:
    person, token, parts = me().id, session.get(SIGN_IN, ""), lab()
    page, checked_at = PageWriter(socket), time.monotonic()

    def is_allowed(interval: float = _RECHECK_SECONDS) -> bool:
        """Return False once the person has signed out, left their last class or been erased."""
        nonlocal checked_at
        if time.monotonic() - checked_at >= interval:
            with parts.database.read() as db:
                if not (who := signed_in(db, token)) or not has_lab(db, who):
                    return False
            checked_at = time.monotonic()
        return True

    with suppress(ValidationError, OSError), ExitStack() as stack:
        first = _Message.model_validate_json(socket.receive(_QUIET_SECONDS) or "")
        try:
            stack.enter_context(parts.terminals.watched(person, page.close))
            if first.restart:
                parts.terminals.end(person)
            opened = parts.terminals.of(person, language(), Size(*(first.size or (24, 80))))
        except (InputError, LabError) as error:
            page.close(error=error.text.say(language()))
            return
        threading.Thread(
            target=_forward_output, args=(opened, page, is_allowed), daemon=True
        ).start()
        while (received := socket.receive()) and is_allowed(0):
            message = _Message.model_validate_json(received)
            if message.size:
                opened.shell.resize(Size(*message.size))
            if message.stop:
                opened.shell.end_programs()
            if message.keys:
                parts.workspaces.note_use(person)
                opened.type(message.keys.encode())


def _forward_output(opened: TerminalSession, page: PageWriter, allowed: Callable[[], bool]) -> None:
    """Send the shell's output. An empty piece tells the page and any proxy that it is alive."""
    for piece in opened.follow(_QUIET_SECONDS):
        if not (allowed() and page.send(piece)):
            break
    page.close()
