import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from stoplab.bundle import bundle_root

from tests.goldens import assert_golden
from tests.labs import shell_without_docker


@pytest.fixture
def shell(tmp_path):
    return shell_without_docker(tmp_path)


@pytest.mark.parametrize("language", ["en", "es"])
def test_help_lists_the_commands_in_either_language(shell, language):
    assert_golden(f"help-{language}", shell.lab("--help", LAB_LANG=language).stdout)


def test_every_listed_command_is_in_the_file_of_its_name(lab):
    names = re.findall(r"^  ([a-z]+)  ", lab("--help").stdout, re.MULTILINE)
    assert {"list", "class"} < set(names)
    for name in names:
        assert lab(name, "--help").stdout.startswith(f"Usage: lab {name} ")


def test_click_speaks_the_chosen_language(shell):
    assert "Falta el argumento" in shell.lab("start", "--lang", "es", status=2).stderr


def test_a_learners_command_with_no_lab_says_how_to_start_one(shell):
    assert "lab up" in shell.lab("list", status=2).stderr


def test_a_check_can_be_sent_before_any_large_library_is_loaded():
    loaded = "import sys, stoplab.cli.main, stoplab.cli.learner.check; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", loaded], text=True).split()
    assert {"pydantic", "rich", "httpx"}.isdisjoint(names)


def test_the_release_is_shown_and_has_its_upgrade_steps(shell):
    shown = shell.lab("--version").stdout
    assert shown == f"Stoplab {version('stoplab')}\n"
    assert f"## {version('stoplab')}\n" in (bundle_root() / "CHANGELOG.md").read_text()
