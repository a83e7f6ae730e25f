"""An instructor's own module, from `lab new` to a learner's mark."""

import json

import pytest

from tests.labs import shell_without_docker


@pytest.fixture
def shell(tmp_path):
    return shell_without_docker(tmp_path)


@pytest.mark.parametrize(
    ("spoken", "options", "lessons", "comment"),
    [
        ("es", [], ["lesson.es.md"], "# Los ajustes"),
        ("en", [], ["lesson.en.md"], "# The settings"),
        ("es", ["--language", "both"], ["lesson.en.md", "lesson.es.md"], "# The settings"),
    ],
)
def test_a_new_module_is_in_its_authors_language_and_verifies_as_it_is(
    lab, tmp_path, monkeypatch, spoken, options, lessons, comment
):
    """The walks in tests/exercises run the lessons' commands, which need a lab."""
    monkeypatch.setattr("stoplab.hosting.verification.commands", lambda module: {})
    monkeypatch.setenv("LAB_LANG", spoken)
    folder = tmp_path / "data/stoplab/course/quiet"
    assert str(folder) in lab("new", "quiet", *options).stdout
    assert sorted(file.name for file in folder.glob("lesson.*")) == lessons
    assert (folder / "module.toml").read_text().startswith(comment)
    assert ("Tu agente" in (folder / "checks.py").read_text()) == ("lesson.es.md" in lessons)
    assert "✓ quiet" in lab("verify", "quiet", "--sandbox", "process").stdout


@pytest.mark.slow
def test_a_running_lab_serves_it_follows_its_edits_and_outlives_its_faults(shell):
    shell.environment["LAB_COURSE"] = str(shell.folder / "my course")
    manifest = shell.folder / "my course/quiet/module.toml"
    shell.lab("up")
    try:
        shell.lab("new", "quiet")
        shell.lab("start", "quiet")
        (shell.folder / "project/quiet/agent.py").write_text(shell.lab("solution").stdout)
        assert json.loads(shell.lab("check", "--json").stdout)["score"] == 5
        manifest.write_text(manifest.read_text().replace("format = 2", "format = 3"))
        listed = " ".join(shell.lab("list").stdout.split())
        assert "plan-and-stop: Plan and stop" in listed
        assert "module.toml:2 cannot be used" in listed
        assert "up to format 2" in " ".join(shell.lab("check", status=3).stderr.split())
        assert "Your agent on a real model" in shell.lab("read", "real-model").stdout
    finally:
        shell.lab("down")


@pytest.mark.parametrize("name", ["../up", "Two Words", "_draft", "plan-and-stop", "twice"])
def test_a_name_that_is_unfit_or_taken_changes_nothing(lab, tmp_path, name):
    lab("new", "twice")
    (tmp_path / "data/stoplab/course/twice/module.toml").write_text("mine")
    before = {path: path.read_text() for path in tmp_path.rglob("*.toml")}
    lab("new", name, status=2)
    assert {path: path.read_text() for path in tmp_path.rglob("*.toml")} == before
