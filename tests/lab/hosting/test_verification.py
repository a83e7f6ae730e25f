import pytest

from stoplab.hosting.verification import LESSON_COMMANDS
from stoplab_grader.course.loader import load_course
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.proof import Harness

from tests.tiny import write_tiny


@pytest.mark.slow
def test_only_the_command_that_fails_is_a_fault(tmp_path):
    edit = ("lesson.en.md", "Say it.", "```sh\nlab check\nlab chek\n```")
    module = load_course(write_tiny(tmp_path, edit)).module("echo")
    (fault,) = LESSON_COMMANDS.faults(Harness(module, ProcessSandbox(), 1))
    assert (fault.file.name, fault.line) == ("lesson.en.md", 7)
    assert fault.text.en.startswith("This command fails")
