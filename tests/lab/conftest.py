import glob
import os
import shutil
import subprocess
import tempfile

import pytest

from stoplab.hosting.ports import free_ports
from stoplab.store.database import open_database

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
    """A server of this test's own. It refuses to run as root."""
    programs = os.path.dirname(max(glob.glob("/usr/lib/postgresql/*/bin/initdb")))
    user, port = "postgres" if os.geteuid() == 0 else None, free_ports(1)[0]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *words):
            command = [f"{programs}/{name}", "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb", "--username=lab", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"
        )
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://lab@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
