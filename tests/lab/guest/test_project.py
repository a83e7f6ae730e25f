"""Which program a learner's commands mean."""

import os

import pytest

from stoplab.guest.project import main_file, other_agents
from stoplab_grader.errors import InputError

from tests.lab.batch.downloads import RIGHT, write_folder


def write(project, *names):
    """Write the files of one module, each a second after the one before."""
    (project / "echo").mkdir()
    for second, name in enumerate(names):
        (project / "echo" / name).touch()
        os.utime(project / "echo" / name, (second, second))
    return project


@pytest.mark.parametrize("names", [("agent.py", "agent.js"), ("agent.js", "agent.py")])
def test_of_two_agents_the_one_saved_last_counts(tmp_path, names):
    assert main_file(write(tmp_path, *names, "notes.py"), "echo").name == names[1]


@pytest.mark.parametrize(
    ("names", "advice"), [((), "lab start echo"), (("a.py", "b.py"), "more than one program")]
)
def test_any_other_choice_is_left_to_the_learner(tmp_path, names, advice):
    with pytest.raises(InputError, match=advice):
        main_file(write(tmp_path, *names), "echo")


def test_without_an_agent_file_the_program_that_calls_the_model_counts(tmp_path):
    write_folder(tmp_path / "echo", {"main.py": "print('Hello')", "src/tarea.py": RIGHT})
    assert main_file(tmp_path, "echo") == tmp_path / "echo/src/tarea.py"


def test_the_file_in_the_editor_counts_and_another_agent_is_named(tmp_path):
    write_folder(tmp_path / "echo", {"agent.py": "", "tarea.py": RIGHT})
    warning = other_agents(main_file(tmp_path, "echo"))
    assert warning.en.startswith("agent.py was marked, and not tarea.py.")
