"""A lesson's rules: the sentences in the lists of "All the rules", each followed by its id."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it.token import Token

SECTION = "rules"
ID = re.compile(r"[ \t]*<!--\s*([\w-]+)\s*-->")
_CODE = re.compile(r"`[^`]*`")
# A question and its answer are one rule, so only a full stop ends one. That of an abbreviation
# does not: "p. ej.", "e.g.", "i.e.", or any that a small letter follows.
_FULL_STOP = re.compile(r"(?<!\bej)(?<!\be\.g)(?<!\bi\.e)\.[\"”»)]*\s+(?=[^\sa-záéíóúñ])")


@dataclass(frozen=True)
class LessonRule:
    id: str | None
    """None for a sentence that lacks its id."""
    text: str
    line: int


def rules_in(tokens: Sequence[Token], first_line: int) -> Iterator[LessonRule]:
    """Yield each sentence of the list items among a section's tokens."""
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag == "li" else 0
        if depth and token.type == "inline" and token.map:
            pieces = ID.split(" ".join(token.content.split()))
            for text, name in zip(pieces[::2], [*pieces[1::2], None], strict=True):
                yield from _sentences(text.strip(), name, first_line + token.map[0])


def _sentences(text: str, name: str | None, line: int) -> Iterator[LessonRule]:
    """Split a text into sentences, of which only the last has the id that follows the text."""
    start = 0
    for stop in _FULL_STOP.finditer(_CODE.sub(lambda code: "X" * len(code[0]), text)):
        yield LessonRule(None, text[start : stop.end()].strip(), line)
        start = stop.end()
    if text:
        yield LessonRule(name, text[start:], line)
