"""A lesson or a page of hints: Markdown in sections, each named in its heading."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

from stoplab_grader.runtime import Runtime

INTRO = "intro"
_NAME = re.compile(r"\s*<!--\s*([\w-]+)\s*-->")


@dataclass(frozen=True)
class Block:
    """A fenced block, and the line of the file on which it starts."""

    language: str
    code: str
    line: int


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    body: str
    line: int
    """The line of the file on which the body starts."""

    def blocks(self, language: str) -> list[Block]:
        return [
            Block(token.info, token.content, self.line + token.map[0])
            for token in _parse(self.body)
            if token.type == "fence" and token.info == language and token.map
        ]

    def for_runtime(self, runtime: Runtime) -> str:
        """The body, less the code blocks of the other programming languages."""
        lines = self.body.splitlines(keepends=True)
        for token in reversed(_parse(self.body)):
            if token.type == "fence" and token.info in set(Runtime) - {runtime} and token.map:
                del lines[slice(*token.map)]
        return "".join(lines).strip()

    def parts(self, runtime: Runtime) -> list[str]:
        """The pieces between horizontal rules. In a page of hints, each is one rung."""
        text = self.for_runtime(runtime)
        lines = text.splitlines()
        rules = [token.map[0] for token in _parse(text) if token.type == "hr" and token.map]
        bounds = zip([-1, *rules], [*rules, len(lines)], strict=True)
        parts = ("\n".join(lines[start + 1 : end]).strip() for start, end in bounds)
        return [part for part in parts if part]


@dataclass(frozen=True)
class Document:
    sections: tuple[Section, ...]

    @classmethod
    def parse(cls, text: str) -> "Document":
        """A section starts at `## Title <!-- id -->`. What comes before the first is the intro."""
        lines, tokens = text.splitlines(), _parse(text)
        starts = [
            (name[1], _NAME.sub("", tokens[index + 1].content), token.map[0], token.map[1])
            for index, token in enumerate(tokens)
            if token.type == "heading_open" and token.tag == "h2" and token.map
            if (name := _NAME.search(tokens[index + 1].content))
        ]
        starts.insert(0, (INTRO, "", 0, 0))
        ends = [*(start[2] for start in starts[1:]), len(lines)]
        return cls(
            tuple(
                Section(name, title, "\n".join(lines[first:end]), first + 1)
                for (name, title, _heading, first), end in zip(starts, ends, strict=True)
            )
        )

    @property
    def ids(self) -> list[str]:
        return [section.id for section in self.sections]

    def section(self, name: str) -> Section:
        return self.sections[self.ids.index(name)]


def _parse(text: str) -> list[Token]:
    return MarkdownIt("commonmark").enable("table").parse(text)
