"""The code in a lesson: its commands must run, and its snippets must give no step away."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from heapq import nlargest
from itertools import combinations, permutations
from pathlib import Path

from stoplab_ai.text import Language
from stoplab_grader.course.module import Module
from stoplab_grader.course.solution import Region, translate
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.verify.proof import Fault, Harness

_MOST_WAYS = 6
_CHANCE_LIKENESS = 0.2  # A piece that is less like a gap's code is better left out.


def commands(module: Module) -> dict[tuple[str, int], tuple[Path, int]]:
    """Map each command, with the number of steps done by then, to its first file and line."""
    found: dict[tuple[str, int], tuple[Path, int]] = {}
    for language, lesson in module.lessons.items():
        file, steps = module.folder / f"lesson.{language}.md", 0
        for section in lesson.sections:
            steps += section.id in module.steps
            for block in section.blocks("sh"):
                for line, command in enumerate(block.code.splitlines(), block.line + 1):
                    # A plain check is the same command at every step, and the slowest.
                    key = (command, 1 if command == "lab check" else steps)
                    found.setdefault(key, (file, line))
    return found


def pasting(runtime: Runtime, language: Language, harness: Harness) -> Iterator[Fault]:
    """Prove that pasting the lesson's code passes no step that the learner must write."""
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
    """Yield a step's code blocks as whole programs, at the end of the file, and in its gaps."""
    step, solution = module.steps[index], module.solutions[runtime]
    blocks = [block.code for block in module.lessons[language].section(step).blocks(runtime)]
    if not blocks:
        return
    pieces = list(dict.fromkeys([*blocks, "".join(blocks)]))
    yield from pieces
    yield module.program(runtime, language, index) + pieces[-1]
    gaps = [region for region in solution.regions() if region.step == step]
    phrases = module.spanish_phrases if language is Language.ES else {}
    wanted = {gap: translate(gap.source(module.steps[: index + 1]), phrases) for gap in gaps}
    for pasted in _likeliest(wanted, pieces):
        yield translate(solution.source(module.steps[:index], pasted), phrases)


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
