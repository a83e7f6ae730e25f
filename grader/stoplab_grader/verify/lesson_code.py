"""The code in a lesson: its commands must run, and its snippets must give no step away."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from heapq import nlargest
from itertools import chain, combinations, permutations
from pathlib import Path
from typing import NamedTuple

from stoplab_ai.text import Language
from stoplab_grader.course.fault import Fault, unknown_step
from stoplab_grader.course.module import Module, Sources
from stoplab_grader.course.reading import MANIFEST
from stoplab_grader.course.solution import Region, translate
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.verify.proof import Harness

_MOST_WAYS = 6
_CHANCE_LIKENESS = 0.2  # A piece that is less like a gap's code is better left out.


class LessonCommand(NamedTuple):
    line: str
    steps: int
    """How many steps are solved by then."""
    is_meant_to_fail: bool


def commands(module: Module) -> dict[LessonCommand, tuple[Path, int]]:
    """Map each command to its first file and line."""
    found: dict[LessonCommand, tuple[Path, int]] = {}
    for language in module.languages:
        file, steps = module.folder / f"lesson.{language}.md", 0
        for section in module.lessons[language].sections:
            steps += section.id in module.steps
            for block in section.blocks("sh"):
                for line, command in enumerate(block.code.splitlines(), block.line + 1):
                    # A plain check is the same command at every step, and the slowest.
                    done = 1 if command == "lab check" else steps
                    key = LessonCommand(command, done, block.target == "fails")
                    found.setdefault(key, (file, line))
    return found


def given_steps_exist(harness: Harness) -> Iterator[Fault]:
    module = harness.module
    for step in (step for step in module.manifest.given if step not in module.steps):
        text = unknown_step(step, module.steps)
        yield Fault.at(module.folder / MANIFEST, re.compile(r"^\s*given"), text)


def pasting(runtime: Runtime, language: Language, harness: Harness) -> Iterator[Fault]:
    """Prove that pasting the lesson's code passes no step that the learner must write."""
    module = harness.module
    for index, step in enumerate(module.steps):
        before = module.files(runtime, language, index)
        ways = {tuple(way.items()) for way in _pasted_files(module, runtime, language, index)}
        if step not in module.manifest.given and any(
            harness.first_failure(before | dict(way), [step]) is None for way in ways
        ):
            yield Fault(
                module.folder / f"lesson.{language}.md",
                module.lessons[language].section(step).line - 1,
                _(
                    "Pasting this step's code passes it. Show less, or add `{step}` to `given` in "
                    "module.toml.",
                    step=step,
                ),
            )


def _pasted_files(
    module: Module, runtime: Runtime, language: Language, index: int
) -> Iterator[Sources]:
    """Yield a step's code blocks as whole files, at the end of a file, and in the step's gaps."""
    step, solution = module.steps[index], module.solutions[runtime]
    blocks = [block.code for block in module.lessons[language].section(step).blocks(runtime)]
    if not blocks:
        return
    pieces, phrases = list(dict.fromkeys([*blocks, "".join(blocks)])), module.phrases(language)
    gaps = {name: [r for r in file.regions() if r.step == step] for name, file in solution.items()}
    for name in [name for name in solution if gaps[name]] or [module.entry(runtime)]:
        yield from ({name: piece} for piece in pieces)
        yield {name: module.files(runtime, language, index)[name] + pieces[-1]}
    wanted = {
        gap: translate(gap.source(module.steps[: index + 1]), phrases)
        for gap in chain(*gaps.values())
    }
    for pasted in _likeliest(wanted, pieces):
        yield {
            name: translate(file.source(module.steps[:index], pasted), phrases)
            for name, file in solution.items()
        }


def _likeliest(wanted: Mapping[Region, str], pieces: Sequence[str]) -> list[dict[Region, str]]:
    """Return the ways to put pieces into gaps that come closest to the solution's own code.

    Five pieces fit into five gaps in 1,545 ways, and each way is a program to run.
    """
    gain = {
        (gap, piece): SequenceMatcher(None, code.split(), piece.split()).ratio() - _CHANCE_LIKENESS
        for gap, code in wanted.items()
        for piece in pieces
    }
    ways = (
        dict(zip(chosen, codes, strict=True))
        for count in range(1, min(len(wanted), len(pieces)) + 1)
        for chosen in combinations(wanted, count)
        for codes in permutations(pieces, count)
    )
    return nlargest(_MOST_WAYS, ways, key=lambda way: sum(gain[pair] for pair in way.items()))
