import shutil

import pytest

from stoplab.store.database import open_database

from bench.machines import postgresql_server
from tests.school import School


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """An empty database, since migrating one takes longer than most tests."""
    open_database(path := tmp_path_factory.mktemp("empty") / "lab.sqlite").engine.dispose()
    return path


@pytest.fixture
def database(tmp_path, migrated):
    database = open_database(shutil.copy(migrated, tmp_path / "lab.sqlite"))
    yield database
    database.engine.dispose()


@pytest.fixture
def quick_hashes(monkeypatch):
    """A real hash takes a tenth of a second, which a test of a whole class cannot spare."""
    monkeypatch.setattr("stoplab.accounts.passwords._METHOD", "scrypt:1024:8:1")


@pytest.fixture
def school(tmp_path, database, quick_hashes):
    return School(tmp_path, database)


@pytest.fixture
def postgresql():
    with postgresql_server("127.0.0.1") as url:
        yield url
