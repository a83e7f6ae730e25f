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

from stoplab_grader.course.fault import raise_all, unknown_step
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _

_MARKER = re.compile(r"(\s*)(?:#|//) (STEP|BEFORE|END)\b ?(.*)")
_NEARLY_A_MARKER = re.compile(r"(#|//)\s*(?:(?:step|paso):?\s+(?P<step>\S+)|end|fin)", re.I)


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


def parse_solution(text: str, steps: Sequence[str] | None) -> Region:
    """Return the solution as one region. Raises a group of `MisuseError` for misplaced markers."""
    stack, errors = [Region("")], []
    for number, line in enumerate(text.splitlines(), 1):
        marker = _MARKER.fullmatch(line)
        if not marker:
            stack[-1].lines.append(line)
            continue
        indent, word, rest = marker.groups()
        if word == "STEP":
            region = Region(rest.strip(), indent, number)
            if steps and region.step not in steps:
                errors.append(MisuseError(unknown_step(region.step, steps), line=number))
            stack[-1].lines.append(region)
            stack.append(region)
        elif len(stack) == 1:
            fault = _(
                "This {word} is outside any step. Put it after a line `# STEP id` and before that "
                "step's END. Markers are in capitals, with one space after the #."
            )
            errors.append(MisuseError(fault.format(word=word), line=number))
        elif word == "BEFORE":
            stack[-1].before.append(indent + rest)
        else:
            stack.pop()
    fault = _(
        "This STEP, or one below it, has no END. Close each with a line `# END`, in capitals and "
        "with one space after the #."
    )
    errors += [MisuseError(fault, line=region.line) for region in stack[1:]]
    if errors:  # A miswritten marker is the cause, and the others are only left without their pair.
        raise_all(list(_miswritten_markers(text, steps or ())) or errors)
    return stack[0]


def _miswritten_markers(text: str, steps: Sequence[str]) -> Iterator[MisuseError]:
    fault = _("This comment does not count as a marker. Write it exactly so: {marker}")
    for number, line in enumerate(text.splitlines(), 1):
        near = None if _MARKER.fullmatch(line) else _NEARLY_A_MARKER.fullmatch(line.strip())
        if near and near["step"] in (None, *steps):
            words = f"STEP {near['step']}" if near["step"] else "END"
            yield MisuseError(fault.format(marker=f"{near[1]} {words}"), line=number)


def line_numbers(text: str, done: Collection[str]) -> list[int]:
    """Return where each line of the program stands in the solution's file, after these steps."""

    def numbered(number: int, line: str) -> str:
        word = marker[2] if (marker := _MARKER.fullmatch(line)) else None
        return line if word in ("STEP", "END") else f"# BEFORE {number}" if word else str(number)

    lines = (numbered(number, line) for number, line in enumerate(text.splitlines(), 1))
    return [int(line) for line in parse_solution("\n".join(lines), None).source(done).split()]


def translate(source: str, phrases: Mapping[str, str]) -> str:
    """Put a program's comments and messages into another language, longest phrase first."""
    if not phrases:
        return source
    pattern = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return re.sub(pattern, lambda match: phrases[match[0]], source)
