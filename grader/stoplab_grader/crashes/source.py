"""A learner's source file, with its code told apart from its strings and comments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from stoplab_grader.runtime import Runtime

FENCE = r"^[ \t]*(?:`{3,}+|~{3,}+)[^`\n]*+$|```[ \t]*+$"
_QUOTED = r""""(?>(?:\\[\s\S]|[^"\\\n])*)"?|'(?>(?:\\[\s\S]|[^'\\\n])*)'?"""
# A file with a syntax error has no syntax tree, and the languages' own tokenizers stop at it.
_NOT_CODE = {
    Runtime.PYTHON: r"(?P<long>\"{3}|'{3})(?:\\[\s\S]|[^\\])*?(?:(?P=long)|(?P<open>\\?\Z))|#.*",
    Runtime.JAVASCRIPT: r"`(?>(?:\\[\s\S]|[^`\\])*)`?|//.*|/\*[\s\S]*?(?:\*/|(?P<open>\Z))"
    r"|(?:(?<=[(,=:])|(?<=[,=:] ))/(?>(?:\\.|[^/\\\n]){1,200})/",
}


@dataclass(frozen=True)
class Source:
    data: bytes
    runtime: Runtime

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", self.data.decode("utf-8-sig", "replace"))

    @cached_property
    def code(self) -> list[str]:
        """The lines, with a quote in place of each character of a string or a comment.

        After a string that is never closed, nobody can tell which is which, so nothing is code.
        """
        pattern = rf"(?P<fence>{FENCE})|{_NOT_CODE[self.runtime]}|{_QUOTED}"
        is_unclosed = False

        def masked(found: re.Match[str]) -> str:
            nonlocal is_unclosed
            is_unclosed |= found["open"] is not None
            return found["fence"] or re.sub(".", '"', found[0])

        text = re.sub(pattern, masked, "\n".join(self.lines), flags=re.MULTILINE)
        return [""] * len(self.lines) if is_unclosed else text.split("\n")

    def line(self, number: int) -> str:
        return "".join(self.lines[number - 1 : number])

    def code_at(self, number: int) -> str:
        return "".join(self.code[number - 1 : number])

    @cached_property
    def in_brackets(self) -> list[bool]:
        """For each line, whether it goes on with an expression that an earlier line began."""
        opening, closing = ("([{", ")]}") if self.runtime is Runtime.PYTHON else ("([", ")]")
        found, depth = [], 0
        for line in self.code:
            found.append(depth > 0)
            depth += sum(map(line.count, opening)) - sum(map(line.count, closing))
        return found


def first_with(pattern: str, lines: Iterable[str]) -> int | None:
    """Return the number of the first line that contains a pattern."""
    return next((n for n, line in enumerate(lines, 1) if re.search(pattern, line)), None)
