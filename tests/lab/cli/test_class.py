"""`lab class`, `lab backup` and `lab restore`, against a lab that is running."""

import json

import pytest

from tests.labs import shell_without_docker
from tests.tiny import write_tiny


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    shell = shell_without_docker(tmp_path_factory.mktemp("host"))
    write_tiny(shell.folder / "data/stoplab/course")
    shell.lab("up")
    yield shell
    shell.lab("down")


def test_a_preview_needs_no_lab_and_a_clash_is_a_wrong_call(tmp_path):
    shell = shell_without_docker(tmp_path)
    shown = shell.lab("class", "preview", "-", "--json", typed="Ana Gil <ANA@example.org>").stdout
    assert [(one["name"], one["email"]) for one in json.loads(shown)] == [
        ("Ana Gil", "ana@example.org")
    ]
    shell.lab("class", "preview", "-", typed="Ana <a@example.org>\nBen <a@example.org>", status=2)
    assert "lab up" in shell.lab("class", "list", status=2).stderr


def test_a_script_runs_a_class_from_its_roster_to_its_marks(host):
    def run(*words, **options):
        return host.lab("class", *words, **options)

    run("create", "4B", "--zone", "madrid")
    run("import", "4b", "-", typed="Name,Email\nAna Gil,ana@example.org\nZorro,")
    run("assign", "4B", "echo", "--due", "2027-03-15", "--penalty", "10")
    assert "lose 10%" in run("assign", "4B", "echo", "--due", "2027-03-16").stdout
    run("set", "4B", "--only-assigned")
    assert "20 Mar 2027" in run("extend", "4B", "ana gil", "echo", "2027-03-20").stdout
    assert "Comment" in run("override", "4B", "Zorro", "echo", "1", status=2).stderr
    run("override", "4B", "ana@example.org", "echo", "1.5", "--comment", "Aloud")
    assert "0 of 0" in run("regrade", "4B", "echo").stdout
    exported = run("export", "4B", "--format", "moodle", "--out-of", "10", "--lang", "es")
    assert exported.stdout.splitlines() == [
        "\ufeffDirección de correo,Nombre,Eco",
        "ana@example.org,Ana Gil,5",
    ]
    assert "Zorro" in exported.stderr
    shown = json.loads(run("show", "4B", "--json").stdout)
    assert (shown["zone"], shown["only_assigned"], bool(shown["code"])) == (
        "Europe/Madrid",
        True,
        True,
    )
    assert run("links", "4B").stdout.count("/link/") == 2
    run("delete", "4B", "Zorro", typed="yes\n", status=2)
    assert "deleted" in run("delete", "4B", "Zorro", typed="zorro\n").stdout


def test_a_backup_overwrites_no_file_and_brings_the_instructors_own_modules(host, tmp_path):
    backup, other = tmp_path / "backup.zip", shell_without_docker(tmp_path)
    host.lab("backup", backup)
    assert "already there" in host.lab("backup", backup, status=2).stderr
    try:
        other.lab("up")
        other.lab("restore", "nothing.zip", status=2)
        other.lab("restore", backup)
        assert "echo: Echo" in other.lab("list").stdout
    finally:
        other.lab("down")
