"""What release 0.1 stored, and what every later one must make of it."""

import csv
import io
import zipfile
from pathlib import Path

from sqlalchemy import MetaData, create_engine

RELEASE = Path(__file__).with_name("0.1")


def database_of_release(path):
    with zipfile.ZipFile(RELEASE / "backup.zip") as backup:
        path.write_bytes(backup.read("lab.sqlite"))
    return path


def rows_of(source):
    """Every table of an engine or of a SQLite file, whatever its revision."""
    engine = create_engine(f"sqlite:///{source}") if isinstance(source, Path) else source
    (metadata := MetaData()).reflect(engine)
    tables = [table for table in metadata.tables.values() if table.name != "alembic_version"]
    with engine.connect() as connection:
        rows = {t.name: [row._asdict() for row in connection.execute(t.select())] for t in tables}
    if engine is not source:
        engine.dispose()
    return rows


def expect_exports_of_release(shell):
    for name in ("AI101-A", "AI101-B"):
        exported = csv.reader(io.StringIO(shell.lab("class", "export", name).stdout))
        old = list(csv.reader((RELEASE / f"{name}.csv").read_text().splitlines()))
        assert [row[: len(old[0])] for row in exported] == old
