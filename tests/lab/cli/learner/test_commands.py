"""A learner's commands, against the web app with the tiny module and no grader."""

import json
import re
import shutil

import pytest

from stoplab.guest.project import main_file

from tests.labs import lab_ai
from tests.provider import provider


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


def test_history_lists_compares_and_restores_and_keeps_what_it_replaces(in_workspace, school, file):
    assert "no attempts here yet" in in_workspace("history").stdout
    for text, school.score in (("one\n", 1), ("two\n", 1), ("three\n", 0)):
        file.write_text(text)
        in_workspace("check", status=1)
    file.write_text("four\x1b[2J\n")
    listed = in_workspace("history").stdout
    assert re.findall(r"(\d) .*\(UTC\)  agent.py  (\d) of 3", listed) == [
        ("1", "1"),
        ("2", "1"),
        ("3", "0"),
    ]
    assert "--restore 2" in listed

    def changed(*options):
        return re.findall("1 ([-+] .*)", in_workspace("history", *options).stdout)

    assert changed("--from", "1", "--to", "3") == ["- one", "+ three"]
    since_passing = changed("--diff")
    assert (since_passing[0], "\x1b" in since_passing[1]) == ("- two", False)
    assert "no attempt 4" in in_workspace("history", "--restore", "4", status=2).stderr
    in_workspace("history", "--restore", "1")
    assert file.read_text() == "one\n"
    assert file.with_name("agent.py.1.bak").read_text().startswith("four")


def test_a_deleted_folder_is_offered_back(in_workspace, school, file):
    file.write_text("import tools")
    (file.parent / "data").mkdir()
    (file.parent / "data/año.bin").write_bytes(b"\0\xff")
    school.score = 1
    in_workspace("check", status=1)
    shutil.rmtree(file.parent)
    assert "lab history echo" in in_workspace("run", status=2).stderr
    in_workspace("history", "--restore", "1")
    assert (file.parent / "data/año.bin").read_bytes() == b"\0\xff"
    assert "Step 2 of 2" in in_workspace("read").stdout


def test_either_language_can_be_asked_for_and_the_other_is_left_alone(in_workspace, school, file):
    (school.folder / "echo/solution/agent.js").write_text("// In JavaScript")
    in_workspace("start", "echo", "--js")
    assert "agent.js" in in_workspace("start", "echo").stdout
    assert "In JavaScript" in in_workspace("solution").stdout
    assert "urllib" in in_workspace("solution", "--python").stdout
    school.score = 1
    in_workspace("check", status=1)

    in_workspace("start", "echo", "--python")
    assert main_file(file.parents[1], "echo") == file
    assert "urllib" in in_workspace("solution").stdout
    file.write_text("newer Python")
    in_workspace("history", "--restore", "1")
    assert (main_file(file.parents[1], "echo").name, file.read_text()) == (
        "agent.js",
        "newer Python",
    )


@pytest.mark.slow
def test_run_says_why_a_real_model_failed(in_workspace, file, tmp_path, monkeypatch):
    file.write_text(
        "import os, httpx\n"
        "body = {'model': 'lab', 'messages': [{'role': 'user', 'content': 'Hi'}]}\n"
        "key = {'Authorization': 'Bearer ' + os.environ['OPENAI_API_KEY']}\n"
        "httpx.post(os.environ['OPENAI_BASE_URL'] + '/chat/completions', json=body, headers=key)\n"
    )
    with provider() as real, lab_ai(tmp_path, **real.settings | {"LAB_UPSTREAM_KEY": "no"}) as url:
        monkeypatch.setenv("AI_URL", url)
        assert "LAB_UPSTREAM_KEY" in in_workspace("run").stderr


@pytest.mark.parametrize("command", ["read", "start"])
def test_a_reader_is_told_that_a_module_lacks_their_language(in_workspace, school, command):
    assert "written only" not in in_workspace(command, "echo").stdout
    for file in school.folder.glob("echo/*.en.md"):
        file.unlink()
    assert "written only in Spanish" in in_workspace(command, "echo").stdout
