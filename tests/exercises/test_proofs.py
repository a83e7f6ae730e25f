"""The built-in course passes the same proofs as `lab verify`."""

from itertools import chain

import pytest

from stoplab.bundle import course_folder
from stoplab.hosting.verification import LESSON_COMMANDS
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.proof import Harness
from stoplab_grader.verify.stages import stages

COURSE = load_course(course_folder())
SEED = 20  # The signatures were worked out with another seed.


def marks_of(module, proof):
    if proof.name in ("texts", "code-texts", "cells", "cases"):  # These run no program.
        return []
    return [pytest.mark.slow, *[pytest.mark.node] * (Runtime.JAVASCRIPT in module.solutions)]


@pytest.mark.parametrize(
    ("module", "proof"),
    [
        pytest.param(module, proof, id=f"{module.id}-{proof.name}", marks=marks_of(module, proof))
        for module in COURSE.modules
        for proof in chain(*stages(module, LESSON_COMMANDS))
    ],
)
def test_the_proof_holds(module, proof):
    assert proof.faults(Harness(module, ProcessSandbox(), SEED)) == []
