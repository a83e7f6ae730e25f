"""Opens the database and brings its schema up to date."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.orm import Session

from stoplab.messages import _
from stoplab.store import class_tables, comment_tables, live_tables, upload_tables  # noqa: F401
from stoplab.store.tables import OWNER, Person, Role
from stoplab.store.upgrade import known_revisions, revision_in, upgrade
from stoplab_grader.errors import LabError

_WRITERS_LOCK = 7_770_001


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._turn = threading.Lock()

    @property
    def is_shared(self) -> bool:
        """Whether other machines may be writing to it."""
        return self.engine.name != "sqlite"

    def read(self) -> Session:
        """Open a session for reading, to use in a `with`. It waits for no writer."""
        return Session(self.engine, expire_on_commit=False)

    @contextmanager
    def begin(self) -> Iterator[Session]:
        """Begin a write. Keep it short: writers take turns, so that what one reads stays true."""
        writing = self.engine.execution_options(writes=True)
        with self._turn, Session(writing, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self.engine.dispose()

    def truncate_log(self) -> None:
        """Empty SQLite's write-ahead log, which would otherwise still hold erased rows."""
        if self.engine.name != "sqlite":
            return
        # A checkpoint that waits for a reader holds up every writer, so we retry and never wait.
        with closing(sqlite3.connect(str(self.engine.url.database), timeout=0)) as connection:
            for _try in range(20):
                with suppress(sqlite3.OperationalError):
                    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0:
                        return
                time.sleep(0.1)


def is_writing(session: Session) -> bool:
    return bool(session.get_bind().get_execution_options().get("writes"))


def connect(place: Path | str) -> Engine:
    """Reach a SQLite file, or the PostgreSQL database at a URL, and leave its schema as it is."""
    return _sqlite(place) if isinstance(place, Path) else _postgresql(place)


def open_database(place: Path | str, *, may_upgrade: bool = True) -> Database:
    """Open a database and bring it up to date. Only the lab may, as it makes a backup first.

    Raises `LabError`, with the database unchanged, where it cannot be brought up to date.
    """
    engine = connect(place)
    try:
        if not may_upgrade:
            with engine.connect() as connection:
                if revision_in(connection) in known_revisions()[1:]:
                    raise LabError(_("The database is an older release's. Upgrade the lab first."))
        upgrade(engine)
    except BaseException:
        engine.dispose()
        raise
    database = Database(engine)
    with database.begin() as session:
        if not session.get(Person, OWNER):
            session.add(Person(id=OWNER, role=Role.OWNER, name=""))
    return database


def _sqlite(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)), connect_args={"timeout": 30}, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        # An attempt that was acknowledged must also survive a power cut.
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgresql(url: str) -> Engine:
    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        # A machine that dies in mid-write must not keep its turn.
        connect_args={
            "connect_timeout": 10,
            "options": "-c idle_in_transaction_session_timeout=60s",
        },
    )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if connection.get_execution_options().get("writes"):
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")

    return engine
