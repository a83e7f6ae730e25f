"""The built-in course passes the proofs of `lab verify`, with a sample of its mistakes."""

from itertools import chain
from random import Random

import pytest

from stoplab.bundle import course_folder
from stoplab.hosting.verification import LESSON_COMMANDS
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.mistakes import wrong_program
from stoplab_grader.verify.proof import Harness
from stoplab_grader.verify.stages import seed_proofs, stages

COURSE = load_course(course_folder())
SEED, SAMPLE = 20, 4
RUN_NO_PROGRAM = ("texts", "code-texts", "cells", "cases", "rules", "given", "edits")


def proofs_of(module):
    """`make verify` runs every mistake, and pastes each lesson's code in every language."""
    proofs = list(chain(*stages(module, LESSON_COMMANDS)))
    mistakes = [proof for proof in proofs if proof.name.startswith("mistake-")]
    pasted = [proof for proof in proofs if proof.name.startswith("pasting-")]
    others = [proof for proof in proofs if proof not in mistakes + pasted]
    in_turn = pasted[(COURSE.ids.index(module.id) + 3) % len(pasted)]
    return [*others, in_turn, *Random(SEED).sample(mistakes, SAMPLE)]


def marks_of(module, proof):
    if proof.name.startswith(RUN_NO_PROGRAM):
        return []
    return [pytest.mark.slow, *[pytest.mark.node] * (Runtime.JAVASCRIPT in module.solutions)]


@pytest.mark.parametrize(
    ("module", "proof"),
    [
        pytest.param(module, proof, id=f"{module.id}-{proof.name}", marks=marks_of(module, proof))
        for module in COURSE.modules
        for proof in proofs_of(module)
    ],
)
def test_the_proof_holds(module, proof):
    assert proof.faults(Harness(module, ProcessSandbox(), SEED)) == []


@pytest.mark.parametrize("module", COURSE.modules, ids=COURSE.ids)
def test_every_mistake_still_changes_the_solution(module):
    for mistake in module.mistakes:
        for edit in mistake.edits:
            sources, steps = wrong_program(module, edit)
            assert sources != module.files(edit.runtime, Language.EN, len(steps)), mistake.id


@pytest.mark.slow
@pytest.mark.node
@pytest.mark.parametrize("module", COURSE.modules, ids=COURSE.ids)
def test_a_mistake_gets_the_same_mark_from_three_seeds(module):
    """`make seeds` tries every mistake, with five."""
    proof = Random(SEED).choice(seed_proofs(module, 3))
    assert proof.faults(Harness(module, ProcessSandbox(), SEED)) == []
