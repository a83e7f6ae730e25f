"""Brings a database's schema up to date: wholly or not at all."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine

from stoplab.messages import _
from stoplab_grader.errors import LabError

MIGRATIONS = Path(__file__).with_name("migrations")
NEWER = _("This data was written by a newer Stoplab. Upgrade Stoplab to open it.")


def known_revisions() -> list[str]:
    """Return the revisions that this release can open, with its own first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def revision_in(connection: Connection) -> str | None:
    """Return None for a database that has no tables yet."""
    return MigrationContext.configure(connection).get_current_revision()


def upgrade(engine: Engine, target: str = "head") -> None:
    """Run the migrations. Raises `LabError` for a newer release's data, or for orphaned rows."""
    config, known = _config(), known_revisions()
    is_sqlite = engine.name == "sqlite"
    with engine.execution_options(writes=True).connect() as connection:
        if is_sqlite:
            # SQLite alters a table by dropping it, which with foreign keys on would cascade. The
            # pragma works only outside a transaction, and this connection is never used again.
            connection.detach()
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        with connection.begin():
            revision = revision_in(connection)
            if revision == known[0]:
                return
            if revision and revision not in known:
                raise LabError(NEWER)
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


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
