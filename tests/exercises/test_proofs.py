"""The built-in course passes the same proofs as `lab verify`."""

from itertools import chain
from random import Random

import pytest

from stoplab.bundle import course_folder
from stoplab.hosting.verification import LESSON_COMMANDS
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.proof import Harness
from stoplab_grader.verify.stages import seed_proofs, stages

COURSE = load_course(course_folder())
SEED = 20


def marks_of(module, proof):
    if proof.name in ("texts", "code-texts", "cells", "cases", "rules"):  # These run no program.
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


@pytest.mark.slow
@pytest.mark.node
@pytest.mark.parametrize("module", COURSE.modules, ids=COURSE.ids)
def test_a_mistake_gets_the_same_mark_from_three_seeds(module):
    """`make seeds` tries every mistake, with five."""
    proof = Random(SEED).choice(seed_proofs(module, 3))
    assert proof.faults(Harness(module, ProcessSandbox(), SEED)) == []
