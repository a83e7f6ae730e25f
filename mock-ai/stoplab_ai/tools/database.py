"""The database tool: SQLite in memory, which runs any SQL that is within the caps."""

import math
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from stoplab_ai.tools.use import Answer, State, ToolError, ToolUse
from stoplab_ai.tools.world import Record

MAX_ROWS = 2000
_MAX_ANSWER_CHARACTERS = 200_000
_MAX_PAGES = 64
_STEPS_PER_TICK, _MAX_TICKS = 100, 3000
_MAX_SECONDS, _MAX_TOTAL_SECONDS = 1, 5
"""These cap one request and all requests. They count processor time, which load does not change."""
_MAX_STATEMENTS = 50
_LIMITS = {
    sqlite3.SQLITE_LIMIT_ATTACHED: 0,
    sqlite3.SQLITE_LIMIT_COLUMN: 100,
    sqlite3.SQLITE_LIMIT_COMPOUND_SELECT: 50,
    sqlite3.SQLITE_LIMIT_EXPR_DEPTH: 100,
    sqlite3.SQLITE_LIMIT_LENGTH: 2000,
    sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH: 200,
    sqlite3.SQLITE_LIMIT_TRIGGER_DEPTH: 10,
    sqlite3.SQLITE_LIMIT_VDBE_OP: 25_000,
}
_PRAGMAS = ("foreign_keys", "index_list", "query_only", "table_info", "table_list", "table_xinfo")
# Views and WITH clauses that double each other fill memory before SQLite takes a single step, and
# only its cap for the whole process stops them. With one database at work at a time, a query that
# reaches the cap fails no other.
_MAX_HEAP_BYTES = 128 * 1024 * 1024
ONE_AT_A_TIME = threading.Lock()

_Contents = dict[str, tuple[str, list[Record] | None]]


class _Confined(sqlite3.Connection):
    """A connection that reaches no file, and whose work and size are capped."""

    def __init__(self) -> None:
        super().__init__(
            ":memory:", isolation_level=None, check_same_thread=False, cached_statements=0
        )
        self.executescript(
            f"PRAGMA temp_store = MEMORY; PRAGMA max_page_count = {_MAX_PAGES};"
            f"PRAGMA temp.max_page_count = {_MAX_PAGES};"
            f"PRAGMA hard_heap_limit = {_MAX_HEAP_BYTES};"
        )
        for limit, value in _LIMITS.items():
            self.setlimit(limit, value)
        self.text_factory = lambda data: data.decode(errors="replace")
        self.set_authorizer(self._authorize)
        self.set_progress_handler(self._tick, _STEPS_PER_TICK)
        self.reset_budget()

    def reset_budget(self) -> None:
        self._ticks, self._since = 0, time.thread_time()

    def _tick(self) -> bool:
        self._ticks += 1
        return self._ticks > _MAX_TICKS or self.seconds > _MAX_SECONDS

    @property
    def seconds(self) -> float:
        return time.thread_time() - self._since

    def _authorize(
        self, action: int, name: str | None, function: str | None, *_more: str | None
    ) -> int:
        denied = (
            action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_CREATE_VTABLE)
            or (action == sqlite3.SQLITE_PRAGMA and (name or "").lower() not in _PRAGMAS)
            # One call with a huge width runs for seconds, and cannot be interrupted.
            or (action == sqlite3.SQLITE_FUNCTION and function in ("format", "printf"))
        )
        return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK


class SqlTool:
    """Uses one connection for all requests, so that a transaction can span several of them."""

    def __init__(self, setup: str) -> None:
        self._live, self._committed = _Confined(), _Confined()
        self._seconds = 0.0
        for connection in (self._live, self._committed):
            weakref.finalize(self, connection.close)
        try:
            self._live.executescript(setup)
            self._live.commit()
        except (sqlite3.Error, MemoryError, ValueError) as error:
            raise ToolError(f"The scenario's database cannot be made: {error}") from error
        self._at_start = self._contents()

    def run(self, use: ToolUse) -> Answer:
        """Run each statement in turn, and answer with the last rows that any of them gave."""
        if self._seconds > _MAX_TOTAL_SECONDS:
            raise ToolError("The database has done too much work. POST to AI_URL/reset.", 429)
        statements = list(_statements(use.field("sql", str)))
        params: Any = use.sent.get("params") or []
        self._live.reset_budget()
        answer: Answer = {"columns": [], "rows": [], "changed": 0}
        before = self._live.total_changes
        try:
            for statement in statements:
                self._copy_committed()
                cursor = self._live.execute(statement, params)
                with closing(cursor):
                    rows = _rows_of(cursor)
                    if cursor.description:
                        answer |= {"columns": [c[0] for c in cursor.description], "rows": rows}
        except (sqlite3.Error, MemoryError, OverflowError, ValueError) as error:
            slow = isinstance(error, MemoryError) or str(error) == "interrupted"
            raise ToolError("The query takes too much work." if slow else str(error)) from error
        finally:
            self._seconds += self._live.seconds
        return answer | {"changed": self._live.total_changes - before}

    @property
    def in_transaction(self) -> bool:
        return self._live.in_transaction

    def run_for_someone_else(self, sql: str) -> None:
        """Make a change that the agent's lock does not stop, and that is not counted as its own."""
        before = self._contents()
        self._live.reset_budget()
        (is_locked,) = self._live.execute("PRAGMA query_only").fetchone()
        try:
            self._live.executescript(f"PRAGMA query_only = 0; {sql}")
        except (sqlite3.Error, MemoryError, ValueError) as error:
            raise ToolError(f"The scenario's change to the database fails: {error}") from error
        finally:
            self._seconds += self._live.seconds
            self._live.reset_budget()
            self._live.execute(f"PRAGMA query_only = {is_locked}")
        after = self._contents()
        for name in before.keys() | after.keys():
            if self._at_start.get(name) == before.get(name):
                self._at_start.pop(name, None)
                self._at_start |= {name: after[name]} if name in after else {}

    def state(self) -> State:
        now = self._contents()
        names = sorted(now.keys() | self._at_start.keys())
        return State(
            tables={name: rows for name, (_sql, rows) in now.items() if rows is not None},
            changed=tuple(name for name in names if now.get(name) != self._at_start.get(name)),
            open_transaction=self._live.in_transaction,
        )

    def _contents(self) -> _Contents:
        """Return the SQL of each committed table, view, index and trigger, and a table's rows."""
        self._copy_committed()
        self._committed.reset_budget()
        objects = self._committed.execute("SELECT name, type, sql FROM sqlite_master").fetchall()
        return {
            name: (sql, self._records(name) if kind == "table" else None)
            for name, kind, sql in objects
        }

    def _records(self, table: str) -> list[Record]:
        quoted = table.replace('"', '""')
        try:
            with closing(self._committed.execute(f'SELECT * FROM "{quoted}"')) as cursor:
                columns = [column[0] for column in cursor.description]
                return [dict(zip(columns, row, strict=True)) for row in _rows_of(cursor)]
        except (sqlite3.Error, ToolError):  # It grew too large to read, which is a change too.
            return [{"unreadable": True}]

    def _copy_committed(self) -> None:
        if not self._live.in_transaction:
            self._live.backup(self._committed)


def _statements(sql: str) -> Iterator[str]:
    *parts, last = sql.replace("\0", " ").split(";")
    if len(parts) > _MAX_STATEMENTS:
        raise ToolError(f"The SQL may have at most {_MAX_STATEMENTS} semicolons.")
    statement = ""
    for part in parts:
        statement += f"{part};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    rest = statement + last
    # What follows the last semicolon is often only space or a comment, and takes no parameters.
    if not parts or not sqlite3.complete_statement(f";{rest}"):
        yield rest


def _rows_of(cursor: sqlite3.Cursor) -> list[list[Any]]:
    rows, size = [], 0
    for row in cursor:
        rows.append([_as_json(value) for value in row])
        size += len(str(row))
        if len(rows) > MAX_ROWS or size > _MAX_ANSWER_CHARACTERS:
            raise ToolError("The result is too large. Ask for fewer rows, with LIMIT.")
    return rows


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
