"""The real `lab grade --batch`, and the files that it writes."""

import csv
import io
import json
import os
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from tests.lab.batch.downloads import (
    ALWAYS_DONE,
    RIGHT,
    notebook_of,
    write_folder,
    write_zip,
    zip_of,
)
from tests.labs import LAB, eventually, shell_without_docker
from tests.tiny import write_tiny

GRADE = ("grade", "echo", "--sandbox=process")


def shell_in(folder, *edits):
    shell = shell_without_docker(folder)
    shell.environment["LAB_COURSE"] = str(write_tiny(folder / "course", *edits))
    return shell


def rows_of(text):
    return {row["name"]: row for row in csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))}


def rows_in(path):
    return rows_of(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """The folder in which one mixed class was marked into every format, under an ASCII locale."""
    folder = tmp_path_factory.mktemp("class")
    files = {
        "Ñico Peña_1_assignsubmission_file/work.zip": zip_of({"work/agent.py": RIGHT}),
        "=SUM(A1)_2_assignsubmission_file/agent.py": ALWAYS_DONE,
        "<b>_3_assignsubmission_file/agent.py": r"print('\x00\x1b[2J]]>')",
        "Eva_4_assignsubmission_file/work.zip": "no zip",
    }
    write_zip(folder / "moodle.zip", files)
    outputs = ("--csv=marks.csv", "--junit=marks.xml", "--gradescope=each", "--out-of=10")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0"}
    ran = shell_in(folder).lab(*GRADE, "moodle.zip", "--batch", *outputs, status=1, **locale)
    assert ran.stdout == ""
    assert "Marked: 3. With full marks: 1. Unusable: 1." in ran.stderr
    return folder


def test_the_csv_has_a_row_for_everyone_and_no_formula(marked):
    rows = rows_in(marked / "marks.csv")
    keys = ("id", "score", "scaled_score", "status", "mistake")
    assert {name: [row[key] for key in keys] for name, row in rows.items()} == {
        "Ñico Peña": ["1", "3", "10", "graded", ""],
        "'=SUM(A1)": ["2", "1", "3.33", "graded", "always-done"],
        "<b>": ["3", "0", "0", "graded", ""],
        "Eva": ["4", "", "", "unusable", ""],
    }


def test_junit_is_well_formed_whatever_a_program_prints(marked):
    suites = ElementTree.parse(marked / "marks.xml").getroot()
    keys = ("tests", "failures", "errors", "skipped")
    assert {suite.get("name"): [int(suite.get(key)) for key in keys] for suite in suites} == {
        "Ñico Peña (1)": [2, 0, 0, 0],
        "=SUM(A1) (2)": [2, 1, 0, 0],
        "<b> (3)": [2, 1, 0, 1],
        "Eva (4)": [1, 0, 1, 0],
    }


def test_gradescope_gets_a_file_each_with_a_score_only_where_there_is_a_mark(marked):
    results = {p.parent.name: json.loads(p.read_text()) for p in marked.glob("each/*/results.json")}
    scores = {name: result.get("score") for name, result in results.items()}
    assert scores == {"Ñico_Peña_1": 10, "SUM_A1__2": 3.33, "b__3": 0, "Eva_4": None}
    assert "tests" not in results["Eva_4"]
    assert "You always say done." in results["SUM_A1__2"]["tests"][1]["output"]


def test_one_submission_can_be_written_for_gradescope(tmp_path):
    write_folder(tmp_path, {"ana/agent.py": RIGHT})
    shell_in(tmp_path).lab(*GRADE, "ana", "--gradescope=results/")
    assert json.loads((tmp_path / "results/results.json").read_text())["score"] == 3


def test_a_class_with_full_marks_exits_with_0_and_can_print_json(tmp_path):
    write_folder(tmp_path, {"class/json.py": RIGHT, "class/ana.py": RIGHT, "class/eva.py": RIGHT})
    reports = json.loads(shell_in(tmp_path).lab(*GRADE, "class", "--batch", "--json").stdout)
    assert [(r["name"], r["score"]) for r in reports] == [("ana", 3), ("eva", 3), ("json", 3)]


def test_a_fault_of_ours_leaves_the_mark_empty_and_exits_with_3(tmp_path):
    write_folder(tmp_path, {"class/ana.py": RIGHT})
    fault = ("checks.py", "return (says", "1 / (seed - 13)\n    return (says")
    ran = shell_in(tmp_path, fault).lab(*GRADE, "class", "--batch", "--seed=13", status=3)
    row = rows_of(ran.stdout)["ana"]
    assert (row["score"], row["status"]) == ("", "error")


def test_without_docker_nothing_is_run_and_earlier_marks_stay(tmp_path):
    write_folder(tmp_path, {"class/ana.py": f"open('{tmp_path}/ran', 'w')", "marks.csv": "ana,3"})
    shell_in(tmp_path).lab("grade", "echo", "class", "--batch", "--csv=marks.csv", status=3)
    assert (tmp_path / "marks.csv").read_text() == "ana,3"
    assert not (tmp_path / "ran").exists()


def test_ctrl_c_keeps_every_finished_mark_and_gives_none_to_the_rest(tmp_path):
    def waits(name):
        note = f"open('{tmp_path}/{name}.pid', 'w').write(str(os.getpid()))"
        return f"import os, time\n{note}\ntime.sleep(60)"

    # With two workers, `c` starts only once `b` is finished, while `a` still holds its row back.
    write_folder(tmp_path / "class", {"a.py": waits("a"), "b.py": RIGHT, "c.py": waits("c")})
    command = [LAB, *GRADE, "class", "--batch", "--csv=marks.csv", "--junit=marks.xml"]
    environment = shell_in(tmp_path).environment
    environment["LAB_WORKERS"] = "2"
    note = tmp_path / "c.pid"
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as lab:
        program = int(eventually(lambda: note.exists() and note.read_text(), 60))
        lab.send_signal(signal.SIGINT)
        assert b"Stopped after 1 of 3" in lab.communicate()[1]
    assert lab.returncode == 130
    assert {n: row["score"] for n, row in rows_in(tmp_path / "marks.csv").items()} == {"b": "3"}
    assert len(ElementTree.parse(tmp_path / "marks.xml").getroot()) == 1
    eventually(lambda: has_ended(program), 10)


def has_ended(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("all.zip", "add --batch"),
        ("all", "Add --batch"),
        ("all --batch --out-of=0", "above 0"),
        ("all --batch", "only work.pdf"),
    ],
)
def test_a_wrong_call_or_a_class_with_no_program_exits_with_2(tmp_path, words, advice):
    files = {"ana_101_901_work.pdf": "", "luis_102_902_work.pdf": ""}
    write_zip(tmp_path / "all.zip", files)
    write_folder(tmp_path / "all", files)
    assert advice in shell_in(tmp_path).lab(*GRADE, *words.split(), status=2).stderr


@pytest.fixture(scope="module")
def slips(tmp_path_factory):
    """A class's rows, what the command said about them, and the folder of its outputs."""
    folder = tmp_path_factory.mktemp("slips")
    files = {
        "copy/agent.py": ALWAYS_DONE,
        "copy/agent (1).py": RIGHT,
        "doubt/agent.py": "if True\n" + RIGHT,
        "doubt/agent_v2.py": RIGHT,
        "crash/agent.py": "import tools\n" + RIGHT,
        "crash/tools.py": "\nimport nowhere",
        "flood.py": "while True: print('x' * 9999)",
        "notebook.ipynb": notebook_of("!pip install openai", RIGHT),
        "text/agent.py.txt": RIGHT,
    }
    write_folder(folder / "class", files)
    outputs = ("--junit=marks.xml", "--gradescope=each")
    ran = shell_in(folder).lab(*GRADE, "class", "--batch", *outputs, status=1)
    return rows_of(ran.stdout), ran.stderr, folder


def test_every_format_names_the_file_that_was_marked(slips):
    rows, _said, folder = slips
    assert (rows["text"]["score"], rows["text"]["file"]) == ("3", "class/text/agent.py.txt")
    assert (rows["notebook"]["score"], rows["notebook"]["file"]) == ("3", "class/notebook.ipynb")
    assert 'value="class/text/agent.py.txt"' in (folder / "marks.xml").read_text()
    results = json.loads((folder / "each/text/results.json").read_text())
    assert results["output"].startswith("File marked: agent.py.txt")


def test_a_second_version_is_named_and_a_0_beside_one_is_no_score(slips):
    rows, said, _folder = slips
    assert rows["copy"]["score"] == "1"
    assert "and not agent (1).py" in rows["copy"]["reason"]
    assert "! copy: agent.py was marked" in said
    assert (rows["doubt"]["score"], rows["doubt"]["status"]) == ("", "unusable")
    assert "agent_v2.py" in rows["doubt"]["reason"]


def test_the_reason_gives_the_cause_of_a_crash_or_a_limit(slips):
    rows = slips[0]
    assert "No module named 'nowhere' (tools.py, line 2)." in rows["crash"]["reason"]
    assert "more than 256 KiB" in rows["flood"]["reason"]
    assert "Look for a loop" in rows["flood"]["reason"]


def test_one_folder_with_a_doubtful_0_has_no_score_either(slips):
    ran = shell_in(slips[2]).lab(*GRADE, "class/doubt", status=2)
    assert (ran.stdout, "agent_v2.py" in ran.stderr) == ("", True)
