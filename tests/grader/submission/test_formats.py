"""Notebooks, and source files whose names have gained an ending."""

import subprocess
import sys

import pytest

from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.formats import notebook_code
from stoplab_grader.submission.model import Submission

from tests.lab.batch.downloads import notebook_of, write_folder


@pytest.mark.parametrize(
    "cells",
    [
        ["!pip install openai\n%load_ext autoreload\npip install httpx", "print(1)"],
        ["if True:\n    !ls\nfiles = !ls", "%time print(1)"],
        ["%%bash\necho 2", "%%time\nprint(1)"],
        ["print(7\n  % 2\n  if 1\n  != 2 else 0)"],
        ["%%writefile agent.py\nprint(1)", "!python agent.py"],
        ["%%writefile tools.py\nONE = 1", "import tools\nprint(tools.ONE)"],
    ],
)
def test_a_notebooks_cells_run_as_one_program(tmp_path, cells):
    files = {"agent.ipynb": notebook_of(*cells).encode()}
    program = Submission(entry="agent.ipynb", files=files).runnable()
    command = [sys.executable, "-S", program.entry]
    assert subprocess.check_output(command, cwd=write_folder(tmp_path, program.files)) == b"1\n"


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"cells": [1]}', b'{"cells": []}'])
def test_a_damaged_notebook_is_refused_with_the_fix(content):
    with pytest.raises(InputError, match="Export it"):
        notebook_code("agent.ipynb", content)


def test_files_get_back_the_names_under_which_they_run():
    sent = Submission(entry="agent.js.txt", files={"agent.js.txt": b"1", "Tools.JS": b"2"})
    program = sent.runnable()
    assert (sent.runtime, program.entry) == (Runtime.JAVASCRIPT, "agent.js")
    assert (program.files["agent.js"], program.files["Tools.js"]) == (b"1", b"2")
