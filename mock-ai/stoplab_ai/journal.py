"""The journal records each request to the model or a tool, in one form for both endpoints."""

import threading
import time
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import Field

from stoplab_ai.conversation import Message, Reply, Tool
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_ai.tokens import Usage
from stoplab_ai.tools.use import ToolUse

MAX_CALLS = 200
MAX_BYTES = 1024 * 1024
"""A journal holds this much. A message or a tool that several calls repeat counts once."""
MAX_WRITTEN_BYTES = 16 * MAX_BYTES
"""Written out, with every repetition, it comes to about this much at most."""
_START_CALLS, _START_SHARE = 40, 0.25
_SMALL_BYTES = 2048
"""So many calls of this size fit that it is not worth looking for what they repeat."""
_PART_BYTES, _REFERENCE_BYTES = 200, 8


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


@dataclass(slots=True)
class _Part:
    """A message or a tool, which the calls that repeat it share."""

    key: Hashable
    value: Any
    size: int
    users: int = 0


class _Entry(NamedTuple):
    request: Call | ToolUse
    size: int
    """It holds this many bytes besides its parts."""
    written: int
    parts: Sequence[_Part] = ()


class Journal:
    """Keeps the first and the latest entries that fit its limits, and counts those between.

    The very last is kept whatever its size.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start: list[_Entry] = []
        self._latest: deque[_Entry] = deque()
        self._parts: dict[Hashable, _Part] = {}
        self._bytes = self._written = 0
        self._gap: Gap | None = None

    def add(self, request: Call | ToolUse, size: int) -> None:
        """Add an entry. The `size` is that of what was asked, and leaves out a model's reply."""
        if isinstance(request, Call) and request.reply:
            size += request.reply.length
        with self._lock:
            if size > _SMALL_BYTES and isinstance(request, Call):
                entry = self._shared(request)
            else:
                entry = _Entry(request, size, size)
            self._bytes += entry.size
            self._written += entry.written
            is_early = not self._latest and len(self._start) < _START_CALLS
            (self._start if is_early and self._fits(_START_SHARE) else self._latest).append(entry)
            while len(self._latest) > (MAX_CALLS - len(self._start) if self._fits() else 1):
                self._drop(self._latest.popleft())

    def _fits(self, share: float = 1) -> bool:
        return self._bytes <= MAX_BYTES * share and self._written <= MAX_WRITTEN_BYTES * share

    def _shared(self, call: Call) -> _Entry:
        """Make an entry that uses the journal's own copy of each message and tool that it has."""
        messages = [self._part(message, message) for message in call.messages]
        tools = [self._part(repr(tool), tool) for tool in call.tools]
        shared = {"messages": messages, "tools": tools}
        values = {name: tuple(part.value for part in parts) for name, parts in shared.items()}
        parts, own = messages + tools, len(repr((call.reply, call.error, call.param)))
        return _Entry(
            call.model_copy(update=values),
            own + 2 * _REFERENCE_BYTES * len(parts),
            own + sum(part.size for part in parts),
            parts,
        )

    def _part(self, key: Hashable, value: Message | Tool) -> _Part:
        if (part := self._parts.get(key)) is None:
            part = self._parts[key] = _Part(key, value, _PART_BYTES + len(repr(value)))
            self._bytes += part.size
        part.users += 1
        return part

    def _drop(self, entry: _Entry) -> None:
        self._bytes -= entry.size
        self._written -= entry.written
        for part in entry.parts:
            part.users -= 1
            if not part.users:
                self._bytes -= self._parts.pop(part.key).size
        self._gap = (self._gap or Gap(after=len(self._start))).including(entry.request)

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
