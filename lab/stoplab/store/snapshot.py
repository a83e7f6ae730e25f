"""Copies a database of any revision into a new SQLite file, while others go on writing to it."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import JSON, URL, Engine, MetaData, Text, cast, create_engine, select

from stoplab.store.database import connect
from stoplab.store.upgrade import revision_in, upgrade

_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


def copy_to_file(engine: Engine, path: Path, require_room: Callable[[int], None]) -> None:
    """Copy every row as it was at one moment, except for browsers' sign-ins.

    `require_room` is told how many more bytes are about to be written, and may raise.
    """
    if engine.name == "sqlite":
        with closing(sqlite3.connect(str(engine.url.database), timeout=30)) as live:
            require_room(live.execute(_SIZE).fetchone()[0])
            live.execute("PRAGMA synchronous=OFF")  # A flush would hold up those of the writers.
            live.execute("VACUUM INTO ?", [str(path)])
    else:
        _copy_rows(engine, path, require_room)
    with closing(sqlite3.connect(path)) as copy:
        copy.executescript("PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; DELETE FROM sign_ins")


def _copy_rows(engine: Engine, path: Path, require_room: Callable[[int], None]) -> None:
    with engine.connect().execution_options(isolation_level="REPEATABLE READ") as live:
        upgrade(empty := connect(path), str(revision_in(live)))
        empty.dispose()
        target = create_engine(URL.create("sqlite", database=str(path)))
        try:
            with target.begin() as copy:
                copy.exec_driver_sql("PRAGMA journal_mode=OFF")
                (tables := MetaData()).reflect(copy)
                for table in tables.tables.values():
                    columns = [cast(c, Text) if isinstance(c.type, JSON) else c for c in table.c]
                    for column in (one for one in table.c if isinstance(one.type, JSON)):
                        column.type = Text()  # Decoding it would turn a NULL into JSON's null.
                    copy.execute(table.delete())
                    query = select(*columns).execution_options(yield_per=200)
                    for rows in live.execute(query).partitions():
                        values = (value for row in rows for value in row)
                        require_room(sum(len(v) for v in values if isinstance(v, str | bytes)))
                        named = [dict(zip(table.c.keys(), row, strict=True)) for row in rows]
                        copy.execute(table.insert(), named)
        finally:
            target.dispose()
