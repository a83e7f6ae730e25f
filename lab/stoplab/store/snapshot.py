"""Copies a database of any revision into a new SQLite file, while others go on writing to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import JSON, URL, Engine, MetaData, Text, cast, create_engine, select

from stoplab.store.database import connect
from stoplab.store.upgrade import revision_in, upgrade

_POSTGRESQL_SIZE = """
    SELECT (SELECT coalesce(sum(pg_total_relation_size(oid)), 0) FROM pg_class
            WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace) * 5"""
"""PostgreSQL compresses long values such as reports, which SQLite does not."""
_SQLITE_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


def size_of(engine: Engine) -> int:
    """Return about how many bytes a copy takes."""
    query = _SQLITE_SIZE if engine.name == "sqlite" else _POSTGRESQL_SIZE
    with engine.connect() as connection:
        return int(connection.exec_driver_sql(query).scalar_one())


def copy_to_file(engine: Engine, path: Path) -> None:
    """Copy every row as it was at one moment, except for browsers' sign-ins."""
    if engine.name == "sqlite":
        with closing(sqlite3.connect(str(engine.url.database), timeout=30)) as live:
            live.execute("PRAGMA synchronous=OFF")  # A flush would hold up those of the writers.
            live.execute("VACUUM INTO ?", [str(path)])
    else:
        _copy_rows(engine, path)
    with closing(sqlite3.connect(path)) as copy:
        copy.executescript("PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; DELETE FROM sign_ins")


def _copy_rows(engine: Engine, path: Path) -> None:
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
                        named = [dict(zip(table.c.keys(), row, strict=True)) for row in rows]
                        copy.execute(table.insert(), named)
        finally:
            target.dispose()
