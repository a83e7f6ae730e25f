"""Proofs that pasting the lesson's code does not pass a step that a learner must write."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, permutations

from stoplab_ai.text import Language
from stoplab_grader.course.module import Module
from stoplab_grader.course.solution import translate
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.verify.proof import Fault, Harness, Proof


def proofs(module: Module) -> Iterator[Proof]:
    for runtime in module.solutions:
        for language in Language:
            yield Proof(f"pasting-{runtime}-{language}", partial(_pasting, runtime, language))


def _pasting(runtime: Runtime, language: Language, harness: Harness) -> Iterator[Fault]:
    module = harness.module
    for index, step in enumerate(module.steps):
        programs = set(_pasted_programs(module, runtime, language, index))
        if step not in module.manifest.given and any(
            harness.first_failure(runtime, source, [step]) is None for source in programs
        ):
            yield Fault(
                module.folder / f"lesson.{language}.md",
                module.lessons[language].section(step).line,
                _("Pasting this step's code passes it. Show less, or list it under `given`."),
            )


def _pasted_programs(
    module: Module, runtime: Runtime, language: Language, index: int
) -> Iterator[str]:
    """A step's code blocks as whole programs, at the end of the file, and in the step's gaps."""
    step, solution = module.steps[index], module.solutions[runtime]
    blocks = [block.code for block in module.lessons[language].section(step).blocks(runtime)]
    if not blocks:
        return
    pieces = list(dict.fromkeys([*blocks, "".join(blocks)]))
    yield from pieces
    yield module.program(runtime, language, index) + pieces[-1]
    gaps = [region for region in solution.regions() if region.step == step]
    phrases = module.spanish_phrases if language is Language.ES else {}
    for count in range(1, min(len(gaps), len(pieces)) + 1):
        for places in combinations(gaps, count):
            for codes in permutations(pieces, count):
                pasted = dict(zip(places, codes, strict=True))
                yield translate(solution.source(module.steps[:index], pasted), phrases)
