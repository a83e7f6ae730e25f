"""No mutant of a built-in solution survives unrecorded. `make mutants` runs all of them."""

import pytest

from stoplab.bundle import course_folder
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.mutation_run import Selection, run_mutants
from stoplab_grader.verify.proof import Harness

SEED, SAMPLE = 20, 4  # Of each of a module's two solutions.


def marks_of(module):
    return [pytest.mark.node] * (Runtime.JAVASCRIPT in module.solutions)


@pytest.mark.slow
@pytest.mark.parametrize(
    "module",
    [pytest.param(m, id=m.id, marks=marks_of(m)) for m in load_course(course_folder()).modules],
)
def test_a_sample_of_mutants_is_killed(module):
    result = run_mutants(Harness(module, ProcessSandbox(), SEED), Selection(sample=SAMPLE), 1)
    assert result.faults == []
    assert len(result.killed) == SAMPLE * len(module.solutions)


@pytest.mark.slow
def test_no_mutant_of_the_template_survives():
    (template,) = load_course(course_folder() / "_template").modules
    result = run_mutants(Harness(template, ProcessSandbox(), SEED), Selection(), 1)
    assert result.faults == []
    assert len(result.killed) + len(result.harmless) == result.made > 0
