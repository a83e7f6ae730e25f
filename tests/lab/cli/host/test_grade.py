"""`lab grade`, with no lab running."""

import json

import pytest

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.goldens import assert_golden
from tests.labs import shell_without_docker


@pytest.fixture
def grade(tmp_path):
    def run(source, *words, sandbox="process", **options):
        (tmp_path / "agent.py").write_text(source)
        arguments = ["grade", "plan-and-stop", "agent.py", "--seed=7", f"--sandbox={sandbox}"]
        return shell_without_docker(tmp_path).lab(*arguments, *words, **options)

    return run


@pytest.mark.parametrize("language", Language)
def test_a_report_shows_one_failure_with_its_case_and_its_mistake(grade, module, language):
    source = module.program(Runtime.PYTHON, language).replace("else 0", "else failures")
    ran = grade(source, "--lang", language, status=1)
    assert_golden(f"grade-mistake-{language}", ran.stdout)
    assert ran.stderr == ""


def test_json_is_the_report_alone(grade, module):
    report = json.loads(grade(module.program(Runtime.PYTHON, Language.EN), "--json").stdout)
    head = {"format": 1, "module": "plan-and-stop", "seed": 7, "status": "graded", "score": 20}
    assert report.items() >= (head | {"file": "agent.py", "mistakes": []}).items()
    assert report["max_score"] == 20
    assert report["cases"] == len(
        {c.id for check in module.checks for c in check.cases(7, Language.EN)}
    )
    assert report["checks"][0].keys() >= {"id", "step", "title", "status", "score", "max_score"}


def test_a_syntax_error_is_shown_once_in_pythons_words(grade):
    output = grade("print('fine')\nif True\n    pass", "--all", status=1).stdout
    assert "0 of 20" in output
    assert output.count("SyntaxError") == output.count('File "agent.py", line 2') == 1


def test_a_programs_output_cannot_steer_the_terminal(grade):
    output = grade(r"print('[red]a\x1b[2J\x1b]0;title\x07\x1bc\x9b\u202eb')", status=1).stdout
    assert "[red]a" in output
    assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_without_docker_nothing_runs_unconfined_unless_that_is_asked_for(grade, tmp_path):
    ran = grade(f"open('{tmp_path}/ran', 'w')", "--json", sandbox="docker", status=3)
    report = json.loads(ran.stdout)
    assert (report["status"], report["score"]) == ("error", None)
    assert "--sandbox process" in report["error"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("words", [["second.py"], ["--seed", "x"], ["--lang", "fr"]])
def test_a_wrong_call_exits_with_2_and_prints_no_report(grade, words):
    assert grade("", "--json", *words, status=2).stdout == ""


@pytest.mark.slow
@pytest.mark.parametrize("language", Language)
def test_a_report_on_tools_shows_the_limits_and_each_request(course, tmp_path, language):
    right = course.module("call-apis").program(Runtime.PYTHON, language, 3)
    (tmp_path / "agent.py").write_text(right.replace(" or body is not None", ""))
    options = ("--seed=7", "--sandbox=process", f"--lang={language}")
    ran = shell_without_docker(tmp_path).lab("grade", "call-apis", "agent.py", *options, status=1)
    assert_golden(f"grade-tools-{language}", ran.stdout)
