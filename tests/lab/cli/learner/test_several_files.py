"""The learner's commands, and a teacher's, in a module whose program has several files."""

import csv
import shutil

import pytest

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.tiny import SEVERAL_FILES, write_tiny


@pytest.fixture
def folder(school, in_workspace, tmp_path):
    write_tiny(school.folder, *SEVERAL_FILES)
    assert "Your files are in" in in_workspace("start", "echo").stdout
    return tmp_path / "project" / "echo"


def names_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_start_writes_every_file_and_later_only_those_that_are_missing(in_workspace, folder):
    assert names_in(folder) == {"run.py", "lib/words.py", "first/words.py"}
    (folder / "run.py").write_text("mine")
    shutil.rmtree(folder / "first")
    assert "are back: first/words.py" in in_workspace("start", "echo").stdout
    assert (folder / "run.py").read_text() == "mine"
    assert (folder / "first/words.py").read_text() == (folder / "lib/words.py").read_text()


def test_reset_keeps_each_changed_file_and_forgets_the_agents_place(in_workspace, folder):
    starter = (folder / "lib/words.py").read_text()
    (folder / "lib/words.py").write_text("mine")
    (folder / ".lab-code.json").write_text("{}")
    in_workspace("reset", "echo")
    assert names_in(folder) == {"run.py", "lib/words.py", "lib/words.py.1.bak", "first/words.py"}
    assert (folder / "lib/words.py").read_text() == starter
    assert (folder / "lib/words.py.1.bak").read_text() == "mine"


def test_the_named_file_is_the_main_one_whatever_lies_beside_it(in_workspace, school, folder):
    (folder / "agent.py").write_text("import openai; print(1)")
    school.score = 3
    assert "echo, run.py" in in_workspace("check", "echo").stdout
    (folder / "run.py").unlink()
    assert "lab start echo" in in_workspace("check", "echo", status=2).stderr


def test_the_solution_shows_each_file_that_a_step_changes(in_workspace, folder):
    shown = in_workspace("solution", "echo").stdout
    assert "# ===== run.py =====" in shown
    assert "# ===== lib/words.py =====\nRESULT = " in shown
    assert "first/" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("paths", [["class"], ["class/ana", "class/luis.zip", "class/eva"]])
def test_a_batch_takes_a_folder_with_the_named_file_for_one_learner(lab, course, tmp_path, paths):
    files = course.module("check-the-fix").files(Runtime.PYTHON, Language.EN, 1)
    for learner in ("class/ana", "luis/check-the-fix", "class/eva"):
        for name, text in files.items():
            (tmp_path / learner / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / learner / name).write_text(text)
    shutil.make_archive(tmp_path / "class/luis", "zip", tmp_path / "luis")
    (tmp_path / "class/eva/review.py").rename(tmp_path / "class/review.py")
    options = ("--sandbox", "process", "--csv", "marks.csv")
    result = lab("grade", "check-the-fix", "--batch", *paths, *options, status=1)
    with open(tmp_path / "marks.csv", encoding="utf-8-sig") as file:
        marks = {row["name"]: row["score"] for row in csv.DictReader(file)}
    stray = {"review": ""} if paths == ["class"] else {}
    assert marks == {"ana": "1", "luis": "1", "eva": ""} | stray
    assert "has no review.py" in result.stdout + result.stderr
