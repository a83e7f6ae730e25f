"""An instructor's own module, from `lab new` to a learner's mark."""

import json

import pytest

from tests.labs import shell_without_docker


@pytest.fixture
def shell(tmp_path):
    return shell_without_docker(tmp_path)


@pytest.mark.slow
def test_a_new_module_verifies_as_it_is_and_a_fault_in_it_is_placed(shell):
    folder = shell.folder / "data/stoplab/course/quiet"
    assert str(folder) in shell.lab("new", "quiet").stdout
    assert "✓ quiet" in shell.lab("verify", "quiet").stdout
    checks = folder / "checks.py"
    checks.write_text(checks.read_text().replace("randint(10, 99)", "randint(99, 10)"))
    line = checks.read_text().partition("randint")[0].count("\n") + 1
    assert f"{checks}:{line} cannot be used" in shell.lab("verify", folder, status=1).stdout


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
        assert "module.toml:1 cannot be used" in listed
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
