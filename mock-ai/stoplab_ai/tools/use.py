"""One request to a tool as the journal has it, and the state that the tools are left in."""

import time
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import Field, JsonValue

from stoplab_ai.frozen import Frozen
from stoplab_ai.tools.world import Record

MAX_RECORDS = 200
T = TypeVar("T")


class ToolUse(Frozen):
    at: float = Field(default_factory=time.time)
    """When it arrived, in seconds since 1970."""
    method: str
    path: str
    """Below `TOOLS_URL`, such as `/weather`."""
    query: dict[str, str] = Field(default_factory=dict)
    sent: Record = Field(default_factory=dict)
    """The fields of its body."""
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
        assert isinstance(value, kind)
        return value


class State(Frozen):
    tables: dict[str, list[Record]] = Field(default_factory=dict)
    """What is committed. Empty if the database was never used."""
    changed: tuple[str, ...] = ()
    """The tables, views, indexes and triggers that differ from the start."""
    open_transaction: bool = False
    refunds: tuple[Record, ...] = ()
    messages: tuple[Record, ...] = ()
    tokens: tuple[Record, ...] = ()
    """Each has its `token` and its `scope`."""
    paid: tuple[int, ...] = ()
    """The invoices, once for each payment."""


class ToolError(Exception):
    def __init__(self, message: str, status: int = 400, **more: str) -> None:
        super().__init__(message)
        self.status, self.answer = status, {"error": message, **more}


def keep(records: list[T], record: T) -> T:
    if len(records) >= MAX_RECORDS or len(str(record)) > 2000:
        raise ToolError("The tool has no room for that. POST to AI_URL/reset to empty it.", 413)
    records.append(record)
    return record


def in_turn(answers: Sequence[T], asked_before: int) -> T:
    return answers[min(asked_before, len(answers) - 1)]


Answer = dict[str, Any]
