import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from stoplab.bundle import bundle_root

from tests.goldens import assert_golden
from tests.labs import shell_without_docker
from tests.tiny import write_tiny


@pytest.fixture
def shell(tmp_path):
    return shell_without_docker(tmp_path)


@pytest.mark.parametrize("language", ["en", "es"])
def test_help_lists_the_commands_in_either_language(shell, language):
    assert_golden(f"help-{language}", shell.lab("--help", LAB_LANG=language).stdout)


def test_a_learners_command_with_no_lab_says_how_to_start_one(shell):
    assert "lab up" in shell.lab("list", status=2).stderr


def test_verify_finds_a_missing_signature_and_update_writes_it(shell):
    signatures = write_tiny(shell.folder / "course") / "echo/signatures.json"
    right = json.loads(signatures.read_text())
    signatures.unlink()
    assert "mistakes.toml:2" in shell.lab("verify", "course", status=1).stdout
    assert "proofs hold" in shell.lab("verify", "course", "--update").stdout
    assert json.loads(signatures.read_text()) == right


def test_a_check_can_be_sent_before_any_large_library_is_loaded():
    loaded = "import sys, stoplab.cli.main, stoplab.cli.learner.check; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", loaded], text=True).split()
    assert {"pydantic", "rich", "httpx", "watchfiles"}.isdisjoint(names)


def test_the_release_is_shown_and_has_its_upgrade_steps(tmp_path):
    shown = shell_without_docker(tmp_path).lab("--version").stdout
    assert shown == f"Stoplab {version('stoplab')}\n"
    assert f"## {version('stoplab')}\n" in (bundle_root() / "CHANGELOG.md").read_text()
