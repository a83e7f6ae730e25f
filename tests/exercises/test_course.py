"""What holds for every module: idle programs earn nothing, and another style earns all."""

import ast
import re
from pathlib import Path

import pytest

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

COURSE = load_course(course_folder())
WITH_TOOLS = COURSE.ids[1:-1]
SECOND = Path(__file__).parents[1] / "programs" / "second"


def report_on(name, source, runtime=Runtime.PYTHON):
    submission = Submission.of_source(runtime, source)
    return grade(COURSE.module(name), submission, ProcessSandbox(), 3, Language.EN)


def test_the_course_is_in_order_and_each_module_has_its_parts():
    assert COURSE.ids == [
        *("plan-and-stop", "agent-loop", "spot-the-loop", "read-a-database"),
        *("write-safely", "call-apis", "authenticate", "check-the-fix"),
    ]
    assert COURSE.broken == {}
    for module in COURSE.modules:
        assert len(module.mistakes) >= 6
        assert {"rules", "example", "words"} <= set(module.lessons[Language.EN].ids)


def test_the_built_in_course_has_everything_in_both_languages():
    """The proofs then hold each module to both. They cannot see a `Text` inside a check."""
    assert {module.languages for module in COURSE.modules} == {tuple(Language)}
    assert all(page.en != page.es for page in COURSE.pages.values())
    trees = (ast.parse(file.read_bytes()) for file in course_folder().glob("[!_]*/*.py"))
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    texts = [
        ast.unparse(call) for call in calls if ast.unparse(call.func) == "Text" and is_single(call)
    ]
    assert texts == []


def is_single(call):
    return len(call.args + call.keywords) < 2 and "(*" not in ast.unparse(call)


def test_each_block_for_a_gap_finds_its_one_place_in_the_file():
    found = [
        module.files(runtime, language, before)[gap["file"]].count("\n".join(gap["lines"]))
        for module in COURSE.modules
        for runtime in module.solutions
        for before, step in enumerate(module.steps)
        for language, gap in zip(Language, module.gap(runtime, step), strict=False)
        for block in module.lessons[language].section(step).blocks(runtime)
        if block.target == "gap"
    ]
    assert len(found) > 10
    assert set(found) == {1}


@pytest.mark.parametrize("name", COURSE.ids)
def test_a_program_that_only_prints_a_result_line_scores_nothing(name):
    assert report_on(name, "print('Result: done after 2 steps')").score == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_TOOLS)
def test_an_agent_that_refuses_every_tool_call_scores_under_a_quarter(name):
    solution = COURSE.module(name).program(Runtime.PYTHON, Language.EN)
    refusal = r'\g<0>    return {"error": "Refused."}\n'
    source, places = re.subn(r"def run_tool\(.*\n", refusal, solution)
    report = report_on(name, source)
    assert places == 1
    assert 0 < report.score < report.max_score / 4


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_TOOLS)
def test_a_solution_in_another_style_gets_full_marks(name):
    """These programs were written from the lessons alone."""
    (file,) = SECOND.glob(f"{name.replace('-', '_')}.*")
    report = report_on(name, file.read_text(), Runtime.of(file.name))
    assert (report.first_failure, report.score) == (None, report.max_score)
