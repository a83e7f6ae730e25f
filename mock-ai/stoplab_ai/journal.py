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
_START_CALLS, _START_BYTES = 40, 128 * 1024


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


class Gap(Frozen):
    """What a full journal has dropped from its middle."""

    after: int
    """This many requests, to the model and to the tools together, come before the gap."""
    calls: int = 0
    uses: int = 0
    usage: Usage = Usage()

    def including(self, dropped: Call | ToolUse) -> "Gap":
        if isinstance(dropped, ToolUse):
            return Gap(after=self.after, calls=self.calls, uses=self.uses + 1, usage=self.usage)
        usage = self.usage + dropped.usage
        return Gap(after=self.after, calls=self.calls + 1, uses=self.uses, usage=usage)


class Contents(Frozen):
    """What a journal holds at one moment."""

    calls: list[Call]
    uses: list[ToolUse]
    gap: Gap | None = None


class _Entry(NamedTuple):
    request: Call | ToolUse
    size: int
    stored: Stored | None


class Journal:
    """Keeps the first and the latest entries that fit its limits, and counts those between.

    The very last is kept whatever its size.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start: list[_Entry] = []
        self._latest: deque[_Entry] = deque()
        self._bytes = 0
        self._gap: Gap | None = None

    def add(self, call: Call | ToolUse, size: int, stored: Stored | None = None) -> None:
        with self._lock:
            self._bytes += size
            fits = len(self._start) < _START_CALLS and self._bytes <= _START_BYTES
            entries = self._start if fits and not self._latest else self._latest
            entries.append(_Entry(call, size, stored))
            room = MAX_CALLS - len(self._start)
            while len(self._latest) > (room if self._bytes <= MAX_BYTES else 1):
                dropped = self._latest.popleft()
                self._bytes -= dropped.size
                self._gap = (self._gap or Gap(after=len(self._start))).including(dropped.request)

    def contents(self) -> Contents:
        with self._lock:
            requests, gap = [e.request for e in (*self._start, *self._latest)], self._gap
        return Contents(
            calls=[request for request in requests if isinstance(request, Call)],
            uses=[request for request in requests if isinstance(request, ToolUse)],
            gap=gap,
        )

    @property
    def calls(self) -> list[Call]:
        return self.contents().calls

    def history_of(self, response: str) -> tuple[Message, ...] | None:
        with self._lock:
            stored = (entry.stored for entry in (*self._start, *self._latest))
            return next((s.history for s in stored if s and s.id == response), None)
