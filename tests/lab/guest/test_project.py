"""Which program a learner's commands mean."""

import os

import pytest

from stoplab.guest.project import main_file
from stoplab_grader.errors import InputError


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
    ("names", "advice"), [((), "lab start echo"), (("a.py", "main.py"), "more than one program")]
)
def test_any_other_choice_is_left_to_the_learner(tmp_path, names, advice):
    with pytest.raises(InputError, match=advice):
        main_file(write(tmp_path, *names), "echo")
