import pytest

from stoplab.store.database import open_database

from tests.school import School


@pytest.fixture
def database(tmp_path):
    database = open_database(tmp_path / "lab.sqlite")
    yield database
    database.engine.dispose()


@pytest.fixture
def school(tmp_path, database, monkeypatch):
    # A real hash takes a tenth of a second, which a test of a whole class cannot spare.
    monkeypatch.setattr("stoplab.accounts.passwords._METHOD", "scrypt:1024:8:1")
    return School(tmp_path, database)
