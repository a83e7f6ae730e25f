"""Brings a database's schema up to date: wholly or not at all, and with a copy kept first."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, inspect

from stoplab.messages import _
from stoplab_grader.errors import LabError

MIGRATIONS = Path(__file__).with_name("migrations")
NEWER = _("This data was written by a newer Stoplab. Upgrade Stoplab to open it.")


def upgrade(engine: Engine, target: str = "head") -> None:
    """Run the migrations. Raises `LabError` for a newer release's data, or for orphaned rows."""
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    is_sqlite = engine.name == "sqlite"
    with engine.execution_options(writes=True).connect() as connection:
        if is_sqlite:
            # SQLite alters a table by dropping it, which with foreign keys on would cascade. The
            # pragma works only outside a transaction, and this connection is never used again.
            connection.detach()
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        with connection.begin():
            revision = MigrationContext.configure(connection).get_current_revision()
            if revision == known[0]:
                return
            if revision and revision not in known:
                raise LabError(NEWER)
            if revision:
                (_copy_file if is_sqlite else _copy_schema)(connection, revision)
            config.attributes["connection"] = connection
            command.upgrade(config, target)
            if is_sqlite and (
                orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").all()
            ):
                text = _(
                    "The database was not upgraded, and is unchanged: rows of its table {table} "
                    "refer to rows that do not exist. Restore a backup into an empty lab."
                )
                raise LabError(text.format(table=orphan[0][0]))


def _copy_file(connection: Connection, revision: str) -> None:
    """Copy the SQLite file. The caller holds the write lock, so nothing changes meanwhile."""
    path = Path(str(connection.engine.url.database))
    draft = path.with_name("before-upgrade.part")
    draft.unlink(missing_ok=True)
    draft.touch(path.stat().st_mode)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)
    os.replace(draft, path.with_name(f"before-upgrade-{revision}.sqlite"))


def _copy_schema(connection: Connection, revision: str) -> None:
    quoted = connection.dialect.identifier_preparer.quote
    schema = quoted(f"before_upgrade_{revision}")
    connection.exec_driver_sql(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
    connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
    for table in map(quoted, inspect(connection).get_table_names()):
        connection.exec_driver_sql(f"CREATE TABLE {schema}.{table} AS TABLE {table}")
