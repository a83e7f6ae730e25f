"""The journal's entry for one request to a tool, and the state that the tools are left in."""

import time
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import Field, JsonValue

from stoplab_ai.frozen import Frozen
from stoplab_ai.tools.world import Record

MAX_RECORDS = 200
T = TypeVar("T")
Answer = dict[str, Any]


class ToolUse(Frozen):
    at: float = Field(default_factory=time.time)
    """The request arrived at this time, in seconds since 1970."""
    method: str
    path: str
    """The path is relative to `TOOLS_URL`, such as `/weather`."""
    query: dict[str, str] = Field(default_factory=dict)
    sent: Record = Field(default_factory=dict)
    """These are the fields of the request's body."""
    authorization: str = ""
    idempotency_key: str = ""
    status: int = 200
    answer: JsonValue = None
    delay: float = 0
    cut: bool = False
    """The answer never arrived whole."""

    def field(self, name: str, kind: type[T]) -> T:
        value = self.sent.get(name)
        if type(value) is not kind or len(str(value)) > 20_000:
            wanted = "a whole number" if kind is int else "text of at most 20000 characters"
            raise ToolError(f'The body must be a JSON object in which "{name}" is {wanted}.')
        return value


class State(Frozen):
    tables: dict[str, list[Record]] = Field(default_factory=dict)
    """These are the committed rows. There are no tables if the database was never used."""
    changed: tuple[str, ...] = ()
    """These tables, views, indexes and triggers differ from how they started."""
    open_transaction: bool = False
    refunds: tuple[Record, ...] = ()
    messages: tuple[Record, ...] = ()
    tokens: tuple[Record, ...] = ()
    """Each has its `token` and its `scope`."""
    paid: tuple[int, ...] = ()
    """An invoice's id is listed once for each time that it was paid."""


class ToolError(Exception):
    def __init__(self, message: str, status: int = 400, **more: str) -> None:
        super().__init__(message)
        self.status, self.answer = status, {"error": message, **more}


def append_capped(records: list[T], record: T) -> T:
    if len(records) >= MAX_RECORDS or len(str(record)) > 2000:
        raise ToolError("The tool has no room for that. POST to AI_URL/reset to empty it.", 413)
    records.append(record)
    return record


def in_turn(answers: Sequence[T], asked_before: int) -> T:
    """Return the next answer of a list. The last one repeats."""
    return answers[min(asked_before, len(answers) - 1)]
