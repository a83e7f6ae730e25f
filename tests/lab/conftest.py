import pytest

from stoplab.store.database import open_database
from stoplab.store.people import issue_owner_token


@pytest.fixture
def database(tmp_path):
    """With its owner, whose token is in the file `token`."""
    database = open_database(tmp_path / "lab.sqlite")
    with database.begin() as session:
        issue_owner_token(session, tmp_path / "token")
    yield database
    database.kw["bind"].dispose()
