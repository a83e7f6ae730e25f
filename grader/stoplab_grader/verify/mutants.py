"""Makes the mutants of a module: its finished solutions, each with one small change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from pydantic import Field

from stoplab_ai.frozen import Frozen
from stoplab_grader.course.fault import text_of
from stoplab_grader.course.module import Module
from stoplab_grader.course.solution import line_numbers
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.syntax import FUNCTIONS, Replacement, enclosing, parse, walk
from stoplab_grader.verify.mutation_operators import changes_of


class Change(Frozen):
    """Identifies a mutant by its text, so that a record of it outlasts moved lines."""

    old: str
    new: str
    occurrence: int = Field(default=1, ge=1)
    """Which one this is, where the same change can be made to several lines that are alike."""


@dataclass(frozen=True)
class Mutant:
    runtime: Runtime
    name: str
    """The path of the changed file in a learner's folder."""
    source: str
    change: Change
    file: Path
    line: int
    """The line in the author's file, which also has the steps' markers."""
    function: int | None
    """Where the function around the change starts. It only tells functions apart."""


def mutants_of(module: Module) -> list[Mutant]:
    mutants = []
    seen: Counter[tuple[str, str]] = Counter()
    files = ((r, name) for r in module.solutions for name in module.written_by_learners(r))
    for runtime, name in (each for each in files if Runtime.of(each[1]) is each[0]):
        file = module.folder / "solution" / name
        numbers = line_numbers(text_of(file), module.steps)
        solution = _without_comments(runtime, module.files(runtime, None)[name].encode())
        for source, function in _mutated(runtime, solution):
            index, old, new = _difference(solution.decode(), source)
            seen[old, new] += 1
            change = Change(old=old, new=new, occurrence=seen[old, new])
            mutants.append(Mutant(runtime, name, source, change, file, numbers[index], function))
    return sorted(mutants, key=lambda mutant: (mutant.file, mutant.line))


def _mutated(runtime: Runtime, solution: bytes) -> Iterator[tuple[str, int | None]]:
    """Yield each different program that parses, with the function that was changed."""
    seen = {solution}
    for node in walk(parse(runtime, solution)):
        for change in changes_of(node):
            source = change.applied_to(solution)
            if source not in seen and not parse(runtime, source).has_error:
                function = enclosing(node, *FUNCTIONS)
                yield source.decode(), function.start_byte if function else None
            seen.add(source)


def _without_comments(runtime: Runtime, source: bytes) -> bytes:
    """Remove the comments but no line, so that rewording a comment spoils no record."""
    for node in reversed(list(walk(parse(runtime, source)))):
        if node.type == "comment":
            breaks = source.count(b"\n", node.start_byte, node.end_byte)
            source = Replacement.of(node, "\n" * breaks or " ").applied_to(source)
    return source


def _difference(solution: str, mutant: str) -> tuple[int, str, str]:
    """Return the index of the first line that differs, and what differs on each side."""
    old, new = solution.split("\n"), mutant.split("\n")
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    return (
        start,
        _as_one_line(old[start : len(old) - end]),
        _as_one_line(new[start : len(new) - end]),
    )


def _alike(one: Sequence[str], other: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _as_one_line(lines: Sequence[str]) -> str:
    return " ".join(line.strip() for line in lines if line.strip())
