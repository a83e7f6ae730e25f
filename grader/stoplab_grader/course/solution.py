"""Derives the starter and each step's program from a module's one solution.

Comments in the solution say which lines each step adds, and what stands there until then:

    # STEP budget
    if used == BUDGET:
        return "budget"
    # BEFORE # Step 5: the budget rule goes here.
    # END

Regions may nest, for lines that one step adds and a later one rewrites.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

_MARKER = re.compile(r"(\s*)(?:#|//) (STEP|BEFORE|END)\b ?(.*)")


@dataclass(eq=False)
class Region:
    step: str
    indent: str = ""
    line: int = 0
    lines: list["str | Region"] = field(default_factory=list)
    before: list[str] = field(default_factory=list)

    def regions(self) -> Iterator["Region"]:
        for line in self.lines:
            if isinstance(line, Region):
                yield line
                yield from line.regions()

    def source(self, done: Collection[str], pasted: Mapping["Region", str] | None = None) -> str:
        """Return the program once these steps are done, with `pasted` replacing some regions."""
        return "".join(f"{line}\n" for line in self._lines(done, pasted or {}))

    def _lines(self, done: Collection[str], pasted: Mapping["Region", str]) -> Iterator[str]:
        for line in self.lines:
            if isinstance(line, str):
                yield line
            elif line in pasted:
                yield textwrap.indent(textwrap.dedent(pasted[line]), line.indent)
            elif line.step in done:
                yield from line._lines(done, pasted)
            else:
                yield from line.before


def parse_solution(text: str, steps: Sequence[str]) -> Region:
    """Return the solution as one region. Raises `ValueError` for a misplaced marker."""
    stack = [Region("")]
    for number, line in enumerate(text.splitlines(), 1):
        marker = _MARKER.fullmatch(line)
        if not marker:
            stack[-1].lines.append(line)
            continue
        indent, word, rest = marker.groups()
        if word == "STEP":
            if rest not in steps:
                raise ValueError(f"line {number}: {rest!r} is not one of the module's steps")
            region = Region(rest, indent, number)
            stack[-1].lines.append(region)
            stack.append(region)
        elif len(stack) == 1:
            raise ValueError(f"line {number}: {word} has no STEP above it")
        elif word == "BEFORE":
            stack[-1].before.append(indent + rest)
        else:
            stack.pop()
    if len(stack) > 1:
        raise ValueError(
            f"line {stack[-1].line}: STEP {stack[-1].step}, or one inside it, has no END"
        )
    return stack[0]


def finished_line_numbers(text: str) -> list[int]:
    """Return where each line of the finished program stands in the solution's file."""
    return [n for n, line in enumerate(text.splitlines(), 1) if not _MARKER.fullmatch(line)]


def translate(source: str, phrases: Mapping[str, str]) -> str:
    """Put a program's comments and messages into another language, longest phrase first."""
    if not phrases:
        return source
    pattern = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return re.sub(pattern, lambda match: phrases[match[0]], source)
