"""The WebSocket between a page and its learner's shell.

The page sends JSON. It receives the shell's output as bytes, beginning with whatever it has missed,
and any other news as JSON.
"""

import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Annotated

from flask import Blueprint, session
from flask_sock import Sock
from pydantic import Field, ValidationError
from simple_websocket import ConnectionClosed, Server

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
_Extent = Annotated[int, Field(ge=1, le=1000)]


class _Message(Frozen):
    keys: str = ""
    size: tuple[_Extent, _Extent] | None = None
    stop: bool = False
    restart: bool = False


@Sock().route("/terminal", bp=routes)  # type: ignore[untyped-decorator]
def terminal(page: Server) -> None:
    person, token, parts = me().id, session.get(SIGN_IN, ""), lab()
    checked_at = time.monotonic()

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
        first = _Message.model_validate_json(page.receive(_QUIET_SECONDS) or "")
        try:
            stack.enter_context(parts.terminals.watched(person, lambda: _close(page)))
            if first.restart:
                parts.terminals.end(person)
            opened = parts.terminals.of(person, language(), Size(*(first.size or (24, 80))))
        except (InputError, LabError) as error:
            page.send(json.dumps({"error": error.text.say(language())}))
            return
        threading.Thread(
            target=_forward_output, args=(opened, page, is_allowed), daemon=True
        ).start()
        while (received := page.receive()) and is_allowed(0):
            message = _Message.model_validate_json(received)
            if message.size:
                opened.shell.resize(Size(*message.size))
            if message.stop:
                opened.shell.end_programs()
            if message.keys:
                parts.workspaces.note_use(person)
                opened.type(message.keys.encode())


def _forward_output(opened: TerminalSession, page: Server, is_allowed: Callable[[], bool]) -> None:
    """Send the shell's output. An empty piece tells the page and any proxy that it is alive."""
    with suppress(ConnectionClosed, OSError):
        for piece in opened.follow(_QUIET_SECONDS):
            if not is_allowed():
                break
            page.send(piece)
    _close(page)


def _close(page: Server) -> None:
    with suppress(ConnectionClosed, OSError):
        page.send(json.dumps({"ended": True}))
        page.close()
    page.event.set()  # Wakes the thread that waits for the page's next message.
