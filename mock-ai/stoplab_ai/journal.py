"""The journal records each request to the model or a tool, in one form for both endpoints."""

import threading
import time
from collections import deque
from typing import NamedTuple

from pydantic import Field

from stoplab_ai.conversation import Message, Reply, Tool
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_ai.tokens import Usage
from stoplab_ai.tools.use import ToolUse

MAX_CALLS = 200
MAX_BYTES = 512 * 1024


class Call(Frozen):
    at: float = Field(default_factory=time.time)
    """The request arrived at this time, in seconds since 1970."""
    status: int
    messages: tuple[Message, ...] = ()
    """There are no messages if the request was refused."""
    tools: tuple[Tool, ...] = ()
    reply: Reply | None = None
    usage: Usage = Usage()
    cut: bool = False
    """The connection dropped before the reply was whole."""
    error: Text | None = None
    param: str | None = None
    code: str | None = None


class Stored(NamedTuple):
    """A response that a later request may continue from."""

    id: str
    history: tuple[Message, ...]


class Journal:
    """Keeps the latest entries that fit its limits, and the very last whatever its size."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: deque[tuple[Call | ToolUse, int, Stored | None]] = deque()
        self._bytes = 0

    def add(self, call: Call | ToolUse, size: int, stored: Stored | None = None) -> None:
        with self._lock:
            self._entries.append((call, size, stored))
            self._bytes += size
            while len(self._entries) > (MAX_CALLS if self._bytes <= MAX_BYTES else 1):
                self._bytes -= self._entries.popleft()[1]

    @property
    def calls(self) -> list[Call]:
        with self._lock:
            return [call for call, _size, _stored in self._entries if isinstance(call, Call)]

    @property
    def uses(self) -> list[ToolUse]:
        with self._lock:
            return [use for use, _size, _stored in self._entries if isinstance(use, ToolUse)]

    def history_of(self, response: str) -> tuple[Message, ...] | None:
        with self._lock:
            histories = (s.history for _call, _size, s in self._entries if s and s.id == response)
            return next(histories, None)
