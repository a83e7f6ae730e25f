"""A real SQLite database, in memory. It runs any SQL that stays inside it and within the caps."""

import math
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from stoplab_ai.tools.use import Answer, ToolError, ToolUse
from stoplab_ai.tools.world import Record

MAX_ROWS = 2000
_MAX_ANSWER_CHARACTERS = 200_000
_MAX_PAGES = 64
_STEPS_PER_TICK, _MAX_TICKS = 100, 3000
_MAX_SECONDS, _MAX_TOTAL_SECONDS = 1, 5
"""Of processor time, which a busy machine does not change: for a request, and for them all."""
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


class _Confined:
    """A connection that reaches no file, and whose work and size are capped."""

    def __init__(self) -> None:
        self.connection = sqlite3.connect(
            ":memory:", isolation_level=None, check_same_thread=False, cached_statements=0
        )
        self.connection.executescript(
            f"PRAGMA temp_store = MEMORY; PRAGMA max_page_count = {_MAX_PAGES};"
            f"PRAGMA temp.max_page_count = {_MAX_PAGES};"
            f"PRAGMA hard_heap_limit = {_MAX_HEAP_BYTES};"
        )
        for limit, value in _LIMITS.items():
            self.connection.setlimit(limit, value)
        self.connection.text_factory = lambda data: data.decode(errors="replace")
        self.connection.set_authorizer(self._authorize)
        self.connection.set_progress_handler(self._tick, _STEPS_PER_TICK)
        self.allow_work()

    def allow_work(self) -> None:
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

    def close(self) -> None:
        self.connection.close()


class SqlTool:
    """One connection for all requests, so a transaction lasts from BEGIN to COMMIT or ROLLBACK."""

    def __init__(self, setup: str) -> None:
        self._live, self._committed = _Confined(), _Confined()
        self._seconds = 0.0
        try:
            self._live.connection.executescript(setup)
            self._live.connection.commit()
        except (sqlite3.Error, MemoryError, ValueError) as error:
            self.close()
            raise ToolError(f"The scenario's database cannot be made: {error}") from error
        self._at_start = self.contents()

    def close(self) -> None:
        self._live.close()
        self._committed.close()

    @property
    def in_transaction(self) -> bool:
        return self._live.connection.in_transaction

    def run(self, use: ToolUse) -> Answer:
        """Runs each statement in turn, and answers with the rows of the last."""
        if self._seconds > _MAX_TOTAL_SECONDS:
            raise ToolError("The database has done too much work. POST to AI_URL/reset.", 429)
        statements = list(_statements(use.field("sql", str)))
        params: Any = use.sent.get("params") or []
        self._live.allow_work()
        answer: Answer = {"columns": [], "rows": [], "changed": 0}
        before = self._live.connection.total_changes
        try:
            for statement in statements:
                self._note_commits()
                cursor = self._live.connection.execute(statement, params)
                with closing(cursor):
                    rows = _rows_of(cursor)
                    if cursor.description:
                        answer |= {"columns": [c[0] for c in cursor.description], "rows": rows}
        except (sqlite3.Error, MemoryError, OverflowError, ValueError) as error:
            slow = isinstance(error, MemoryError) or str(error) == "interrupted"
            raise ToolError("The query takes too much work." if slow else str(error)) from error
        finally:
            self._seconds += self._live.seconds
        return answer | {"changed": self._live.connection.total_changes - before}

    def contents(self) -> dict[str, tuple[str, list[Record] | None]]:
        """Each committed thing's definition, and its rows if it is a table."""
        self._note_commits()
        connection = self._committed.connection
        self._committed.allow_work()
        things = connection.execute("SELECT name, type, sql FROM sqlite_master").fetchall()
        return {
            name: (sql, self._records(name) if kind == "table" else None)
            for name, kind, sql in things
        }

    def changes(self, now: dict[str, tuple[str, list[Record] | None]]) -> tuple[str, ...]:
        names = now.keys() | self._at_start.keys()
        return tuple(sorted(name for name in names if now.get(name) != self._at_start.get(name)))

    def _records(self, table: str) -> list[Record]:
        quoted = table.replace('"', '""')
        try:
            with closing(self._committed.connection.execute(f'SELECT * FROM "{quoted}"')) as cursor:
                columns = [column[0] for column in cursor.description]
                return [dict(zip(columns, row, strict=True)) for row in _rows_of(cursor)]
        except (sqlite3.Error, ToolError):  # Made too large to read, which is a change too.
            return [{"unreadable": True}]

    def _note_commits(self) -> None:
        if not self.in_transaction:
            self._live.connection.backup(self._committed.connection)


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
