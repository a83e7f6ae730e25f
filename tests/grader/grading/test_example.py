"""The picture of a failing run: its gauges, and the event at which it diverged."""

import pytest

from stoplab_ai.text import Language
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

from tests.tiny import with_checks


@pytest.mark.parametrize(
    ("check", "old", "new", "divergence", "used"),
    [
        (
            "done-before-budget",
            "left == 0",
            "left == 0 and used < BUDGET",
            "Result: budget after 3 steps",
            3,
        ),
        ("budget", "used == BUDGET", "False", "Step 4", 4),
    ],
)
def test_a_failing_run_has_its_gauges_and_its_divergence(module, check, old, new, divergence, used):
    source = module.program(Runtime.PYTHON, Language.EN).replace(old, new)
    submission = Submission.of_source(Runtime.PYTHON, source)
    report = grade(with_checks(module, check), submission, ProcessSandbox(), 1, Language.EN)
    trace = report.first_failure.example.trace
    assert next(event.text for event in trace if event.parts).startswith(divergence)
    assert max(event.used or 0 for event in trace) == used
    assert {event.failures for event in trace} == {None, 0}
