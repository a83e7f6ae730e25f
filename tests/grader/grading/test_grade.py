import gc

import pytest

from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.grading.grade import grade
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker.container import DockerSandbox
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

from tests.tiny import write_tiny


def graded(module, old="", new="", sandbox=None, language=Language.EN):
    source = module.program(Runtime.PYTHON, Language.EN)
    assert old in source
    submission = Submission.of_source(Runtime.PYTHON, source.replace(old, new) if old else source)
    return grade(module, submission, sandbox or ProcessSandbox(), 7, language)


def test_the_solution_gets_full_marks_and_a_note_that_it_ran_unconfined(tiny):
    report = graded(tiny)
    assert (report.status, report.score, report.max_score, report.cases) == ("graded", 3, 3, 3)
    assert "not confined" in report.notes[0]


@pytest.mark.parametrize("source", ["", "print('Result: done after 0 steps')"])
def test_a_program_that_never_calls_the_model_scores_nothing(tiny, source):
    submission = Submission.of_source(Runtime.PYTHON, source)
    report = grade(tiny, submission, ProcessSandbox(), 7, Language.EN)
    assert (report.score, report.cases) == (0, 1)
    assert [check.status for check in report.checks] == ["failed", "skipped"]


def test_a_failure_shows_its_smallest_case_and_names_a_known_mistake(tiny):
    report = graded(tiny, "{reply}", "done", language=Language.ES)
    example = report.first_failure.example
    assert (example.case, example.expected) == ("stuck", "Resultado: atascado tras 0 pasos")
    assert [event.kind for event in example.trace] == ["request", "reply", "stdout"]
    assert [mistake.message for mistake in report.mistakes] == ["Siempre dices terminado."]


def test_a_program_that_only_begins_like_a_mistake_is_not_given_its_name(tiny):
    report = graded(tiny, "{reply}", "{reply.replace('stuck', 'done')}")
    assert (report.first_failure.example.case, report.mistakes) == ("stuck", ())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("import numpy_that_is_missing", "httpx, requests, openai, python-dotenv and pytest"),
        ("input()", "Take out input()"),
    ],
)
def test_a_common_crash_gets_advice(tiny, line, words):
    example = graded(tiny, "import json", f"{line}\nimport json").first_failure.example
    assert words in example.advice
    assert line in example.traceback


@pytest.mark.node
def test_javascript_that_waits_for_typing_is_told_so(tiny):
    source = "require('readline').createInterface(process.stdin).question('Name?', console.log)"
    submission = Submission.of_source(Runtime.JAVASCRIPT, source)
    example = grade(tiny, submission, ProcessSandbox(), 7, Language.EN).first_failure.example
    assert example.advice.startswith("agent.js, line 1: Nobody can type")


@pytest.mark.parametrize("wait", ["input('Press Enter')", "import getpass; getpass.getpass()"])
def test_a_wait_for_typing_after_the_result_line_costs_nothing_and_gets_a_note(tiny, wait):
    source = f"{tiny.program(Runtime.PYTHON, Language.EN)}\n{wait}\n"
    submission = Submission.of_source(Runtime.PYTHON, source)
    report = grade(tiny, submission, ProcessSandbox(), 7, Language.EN)
    assert report.score == report.max_score
    assert "Its output was complete" in report.notes[0]


def test_a_wait_for_typing_before_the_result_line_fails_with_advice(tiny):
    report = graded(tiny, 'print(f"Result', 'input(); print(f"Result')
    assert report.score < report.max_score
    assert "Take out input()" in report.first_failure.example.advice


def test_a_program_may_load_its_variables_with_dotenv(tiny):
    report = graded(tiny, "import json", "import dotenv\ndotenv.load_dotenv()\nimport json")
    assert report.score == report.max_score


@pytest.fixture
def short_limits(monkeypatch):
    limits = Limits(seconds=1.5, total_seconds=3)
    monkeypatch.setattr("stoplab_grader.grading.grade.Limits", lambda: limits)


@pytest.mark.usefixtures("short_limits")
@pytest.mark.parametrize("hang", ["while True: pass", "import time; time.sleep(999)"])
def test_a_program_that_hangs_everywhere_is_told_so_after_one_time_out(module, hang):
    report = graded(
        module, "    plan = parse(reply)", f"    exec({hang!r})\n    plan = parse(reply)"
    )
    assert (report.score, report.cases) == (1, 2)
    assert report.first_failure.example.actual.startswith(
        "Your program never stopped. In the first"
    )
    assert "remaining checks were skipped" in report.notes[0]


@pytest.mark.usefixtures("short_limits")
def test_a_program_that_hangs_only_in_its_first_case_has_all_the_others_marked(tmp_path):
    edit = ("checks.py", 'says("done", calls', 'says("hang", calls')
    tiny = load_course(write_tiny(tmp_path, edit)).module("echo")
    report = graded(tiny, 'print(f"Result', 'while reply == "hang": pass\nprint(f"Result')
    assert (report.score, report.cases) == (3, 4)


@pytest.mark.usefixtures("short_limits")
def test_a_slow_program_keeps_what_it_earned_before_the_total_limit(module):
    report = graded(module, "import json", "import time; time.sleep(0.65)\nimport json")
    assert (0 < report.score < 20, report.cases <= 7) == (True, True)
    assert "too slow" in report.first_failure.example.actual
    assert "3 seconds in all" in report.notes[0]


def test_a_check_that_raises_is_our_error_and_gives_no_score(tmp_path):
    edit = ("checks.py", "ends_with(outcome, 0)", "Expectation(Text('a', 'b'), lambda t: 1 / 0)")
    report = graded(load_course(write_tiny(tmp_path, edit)).module("echo"))
    assert (report.status, report.score, report.checks) == ("error", None, ())
    assert "ZeroDivisionError" in report.error


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # The SDK leaves the failed socket open.
def test_an_engine_that_is_down_is_our_error_and_gives_no_score(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    report = graded(tiny, sandbox=DockerSandbox("stoplab-workspace", "test"))
    assert (report.status, report.score) == ("error", None)
    assert "lab doctor" in report.error
    gc.collect()
