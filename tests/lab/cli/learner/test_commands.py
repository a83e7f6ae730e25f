"""A learner's commands, against the web app with the tiny module and no grader."""

import json

import pytest


@pytest.fixture
def file(in_workspace, tmp_path):
    in_workspace("start", "echo")
    return tmp_path / "project/echo/agent.py"


def test_start_and_reset_never_destroy_work(in_workspace, file):
    starter = file.read_text()
    for work in ("first try", "second try"):
        file.write_text(work)
        assert "left as it is" in in_workspace("start", "echo").stdout
        in_workspace("reset")
    in_workspace("reset")
    kept = {path.name: path.read_text() for path in file.parent.iterdir()}
    assert kept == {
        "agent.py": starter,
        "agent.py.1.bak": "first try",
        "agent.py.2.bak": "second try",
    }


def test_each_command_leads_to_the_next(in_workspace, school):
    assert "Empieza en Python:  lab start echo" in in_workspace("list", "--lang", "es").stdout
    assert "cd ~/project/echo" in in_workspace("start", "echo").stdout
    assert "Step 1 of 2" in in_workspace("read").stdout
    school.score = 1
    assert "Read step 2:  lab read" in in_workspace("check", status=1).stdout
    assert "lab solution --step 2" in in_workspace("hint").stdout
    assert "Result: {reply}" in in_workspace("solution", "--step", "2").stdout
    school.score = 3
    assert json.loads(in_workspace("check", "--json").stdout)["score"] == 3
    assert "Best mark: 3 of 3" in in_workspace("list").stdout


@pytest.mark.usefixtures("file")
@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["chekc"], "Did you mean check"),
        (["up"], "works outside the lab"),
        (["start", "eco"], "Did you mean echo"),
        (["read", "9"], "from 1 to 2"),
        (["run", "--case", "nothing"], "stuck"),
        (["check", "missing.py"], "does not exist"),
    ],
)
def test_a_wrong_call_says_what_to_do(in_workspace, words, advice):
    assert advice in in_workspace(*words, status=2).stderr
