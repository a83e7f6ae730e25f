"""Without Docker, a program can import whatever the `lab` command's own Python can."""

import site
import sys
import sysconfig
from pathlib import Path

import pytest

from stoplab_ai.scenario import Scenario
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

pytestmark = pytest.mark.parametrize("warm", [True, False])


def printed_by_library_in(folder, warm):
    folder.mkdir(parents=True)
    (folder / "teapot.py").write_text("print('found')")
    submission = Submission.of_source(Runtime.PYTHON, "import teapot")
    with Program(submission, ProcessSandbox(), Limits(), warm=warm) as program:
        return program.run(Scenario()).lines


def test_a_library_that_was_installed_for_the_user_is_found(tmp_path, monkeypatch, warm):
    # A virtual environment ignores the user's libraries, so this takes the Python behind it.
    monkeypatch.setattr(sys, "executable", sys._base_executable)
    monkeypatch.setattr(site, "USER_BASE", str(tmp_path))
    scheme = sysconfig.get_preferred_scheme("user")
    folder = sysconfig.get_path("purelib", scheme, {"userbase": str(tmp_path)})
    assert printed_by_library_in(Path(folder), warm) == ["found"]


def test_a_library_in_a_relative_pythonpath_is_found(tmp_path, monkeypatch, warm):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", "libraries")
    assert printed_by_library_in(tmp_path / "libraries", warm) == ["found"]


def test_the_files_of_the_current_folder_are_not_imported(tmp_path, monkeypatch, warm):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "json.py").write_text("raise SystemExit")
    (tmp_path / "teapot.py").touch()
    submission = Submission.of_source(Runtime.PYTHON, "import json, teapot")
    with Program(submission, ProcessSandbox(), Limits(), warm=warm) as program:
        assert program.run(Scenario()).exception == "ModuleNotFoundError"
