"""`lab backup` and `lab restore`."""

import zipfile

import pytest

from tests.labs import shell_without_docker
from tests.tiny import write_tiny


def test_a_backup_has_the_owners_modules_and_overwrites_no_file(on_host, tmp_path):
    write_tiny(tmp_path / "data/stoplab/course")
    on_host("backup", "backup.zip")
    with zipfile.ZipFile("backup.zip") as archive:
        assert {"lab.sqlite", "course/echo/module.toml"} <= set(archive.namelist())
    assert "already there" in on_host("backup", "backup.zip", status=2).stderr
    assert "nothing.zip" in on_host("restore", "nothing.zip", status=2).stderr


@pytest.mark.slow
def test_a_backup_brings_classes_and_the_owners_modules_to_another_lab(tmp_path_factory):
    old, new = (shell_without_docker(tmp_path_factory.mktemp(name)) for name in ("old", "new"))
    write_tiny(old.folder / "data/stoplab/course")
    try:
        old.lab("up")
        old.lab("class", "create", "4B")
        old.lab("backup", new.folder / "backup.zip")
        new.lab("up")
        new.lab("restore", "backup.zip")
        assert "4B (Owner)" in new.lab("class", "list").stdout
        assert "echo: Echo" in new.lab("list").stdout
    finally:
        old.lab("down")
        new.lab("down")
