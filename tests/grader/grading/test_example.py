"""What the browser makes of the course: its buttons, and the picture of a failing run."""

import pytest

from stoplab_ai.text import Language
from stoplab_grader.grading.grade import grade
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission


def test_each_block_for_a_gap_finds_its_one_place_in_the_file(course):
    found = [
        module.program(runtime, language, before).count("\n".join(gap))
        for module in course.modules
        for runtime in module.solutions
        for before, step in enumerate(module.steps)
        for language, gap in zip(Language, module.gap(runtime, step) or ([], []), strict=True)
        for block in module.lessons[language].section(step).blocks(runtime)
        if block.target == "gap"
    ]
    assert (len(found) > 10, set(found)) == (True, {1})


@pytest.mark.parametrize(
    ("name", "mistake", "parting", "used", "failures"),
    [
        ("plan-and-stop", "budget-before-done", "Result: budget after 3 steps", 3, 0),
        ("plan-and-stop", "no-budget", "Step 4", 4, 0),
    ],
)
def test_a_failing_run_has_its_gauges_and_the_place_where_it_parts(
    course, name, mistake, parting, used, failures
):
    module = course.module(name)
    edit = next(one for one in module.mistakes if one.id == mistake).edits[0]
    source = module.program(edit.runtime, Language.EN).replace(edit.old, edit.new)
    report = grade(
        module, Submission.of_source(edit.runtime, source), ProcessSandbox(), 1, Language.EN
    )
    trace = report.first_failure.example.trace
    assert next(event.text for event in trace if event.parts).startswith(parting)
    assert max(event.used or 0 for event in trace) == used
    assert max(event.failures or 0 for event in trace) == failures
