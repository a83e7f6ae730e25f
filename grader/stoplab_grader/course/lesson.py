"""A lesson or a page of hints: Markdown in sections, each named in its heading."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from stoplab_grader.course import rules
from stoplab_grader.course.cells import Cell, CellError, cell_rule
from stoplab_grader.course.fault import MOST_RETRIES, closest
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

INTRO = "intro"
_ONLY_FOR = re.compile(rf"<!-- ({'|'.join(Runtime)}) -->\s*")


@dataclass(frozen=True)
class Block:
    """A fenced block of code, and the line of the file on which it starts."""

    language: str
    code: str
    line: int
    target: str = ""
    """Where its button puts it in the learner's file: `gap` or `cursor`. Most have no button.

    For commands, `fails` says that they are meant to fail.
    """

    @classmethod
    def of(cls, fence: Token, first_line: int = 0) -> "Block":
        language, _space, target = fence.info.strip().partition(" ")
        line = first_line + (fence.map or [0])[0]
        return cls(language, fence.content, line, target.strip())


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    body: str
    line: int
    """The line of the file on which the body starts."""
    stated: tuple[rules.LessonRule, ...] = ()
    """The rules that it states. Their ids are no longer in the body."""
    javascript_names: Mapping[str, str] = field(default_factory=dict, compare=False)

    def with_rules_read(self) -> "Section":
        if self.id != rules.SECTION:
            return self
        stated = tuple(rules.rules_in(_parse(self.body), self.line))
        return replace(self, body=rules.ID.sub("", self.body), stated=stated)

    def blocks(self, language: str) -> list[Block]:
        found = (Block.of(token, self.line) for token in _parse(self.body) if token.type == "fence")
        return [block for block in found if block.language == language]

    @property
    def unclosed_blocks(self) -> list[Block]:
        """The blocks that run on into the opening of the next one, or into a heading."""
        return [
            Block.of(token, self.line)
            for token in _parse(self.body)
            if token.type == "fence"
            and re.search(rf"(?m)^(?:{token.markup}\w|## .*{rules.ID.pattern})", token.content)
        ]

    @property
    def pictures(self) -> list[str]:
        """The address of each picture."""
        inline = (child for token in _parse(self.body) for child in token.children or ())
        return [str(token.attrs["src"]) for token in inline if token.type == "image"]

    @property
    def cells(self) -> list[Cell]:
        return [cell for token in _parse(self.body) for cell in _cells_in(token)]

    def cells_for(self, runtime: Runtime) -> list[Cell]:
        return [cell for token in _parse(self.for_runtime(runtime)) for cell in _cells_in(token)]

    def for_runtime(self, runtime: Runtime) -> str:
        """Return the body with the code, the paragraphs and the names of one language."""
        lines, others = self.body.splitlines(keepends=True), set(Runtime) - {runtime}
        for token in reversed(_parse(self.body)):
            if _language_of(token) in others and token.map:
                del lines[slice(*token.map)]
        text = _ONLY_FOR.sub("", "".join(lines)).strip()
        if runtime is Runtime.JAVASCRIPT:
            for name, in_javascript in self.javascript_names.items():
                text = text.replace(f"`{name}`", f"`{in_javascript}`")
        return text

    def to_read(self, runtime: Runtime) -> str:
        """Return the body for a terminal, which shows the answers in tables and no other cell."""
        text = self.for_runtime(runtime)
        for before, token in pairwise(_parse(text)):
            for cell in _cells_in(token):
                source = r"[\s>]+".join(map(re.escape, cell.source.split()))
                if before.type == "td_open":
                    text = text.replace(cell.source, cell.shown)
                else:
                    text = re.sub(rf"\s*{source}", "", text)
        return re.sub(r"(?m)^(\s*```\w+) (?:gap|cursor|fails)$", r"\1", text)

    def hints(self, runtime: Runtime) -> list[str]:
        """Return the hints of a section, which horizontal rules separate."""
        text = self.for_runtime(runtime)
        lines = text.splitlines()
        rules = [token.map[0] for token in _parse(text) if token.type == "hr" and token.map]
        bounds = zip([-1, *rules], [*rules, len(lines)], strict=True)
        hints = ("\n".join(lines[start + 1 : end]).strip() for start, end in bounds)
        return [hint for hint in hints if hint]


@dataclass(frozen=True)
class Document:
    sections: tuple[Section, ...]

    @classmethod
    def parse(cls, text: str, javascript_names: Mapping[str, str] | None = None) -> "Document":
        """Split a page at each `## Title <!-- id -->`. The text before the first is the intro."""
        lines, tokens = text.splitlines(), _parse(text)
        starts = [
            (name[1], rules.ID.sub("", tokens[index + 1].content), token.map[0], token.map[1])
            for index, token in enumerate(tokens)
            if token.type == "heading_open" and token.tag == "h2" and token.map
            if (name := rules.ID.search(tokens[index + 1].content))
        ]
        starts.insert(0, (INTRO, "", 0, 0))
        ends = [*(start[2] for start in starts[1:]), len(lines)]
        sections = (
            Section(name, title, "\n".join(lines[first:end]), first + 1, (), javascript_names or {})
            for (name, title, _heading, first), end in zip(starts, ends, strict=True)
        )
        return cls(tuple(section.with_rules_read() for section in sections))

    @property
    def ids(self) -> list[str]:
        return [section.id for section in self.sections]

    @property
    def stated(self) -> list[rules.LessonRule]:
        return [rule for section in self.sections for rule in section.stated]

    @cached_property
    def cells(self) -> dict[str, Cell]:
        return {cell.id: cell for section in self.sections for cell in section.cells}

    def section(self, name: str) -> Section:
        return self.sections[self.ids.index(name)]


def parse_leniently(text: str, names: Mapping[str, str]) -> tuple[Document, list[CellError]]:
    """Parse a page without the cells that are written wrongly, and return their errors too."""
    errors: list[CellError] = []
    while True:
        try:
            return Document.parse(text, names), errors
        except CellError as error:
            start = text.find(error.source.partition("\n")[0])
            if start < 0:
                raise
            if len(errors) == MOST_RETRIES:
                return Document.parse(text.replace("{{", ""), names), errors
            error.line = text.count("\n", 0, start) + 1
            errors.append(error)
            text = text[:start] + text[start:].lstrip("{")


def missing_headings(text: str, document: Document, steps: Sequence[str]) -> Iterator[MisuseError]:
    others = {each.id: each for each in document.sections[1:] if each.id not in steps}
    for step in (step for step in steps if step not in document.ids):
        line = None
        if heading := re.search(rf"(?m)^ *#.*<!--\s*{re.escape(step)}\s*-->", text):
            line = text.count("\n", 0, heading.start()) + 1
            fault = _(
                "This line does not count as the heading of the step `{step}`. Start it with "
                "exactly ## and a space, and close each block of code above it with ```."
            )
        elif other := closest(step, others):
            line = others[other].line - 1
            fault = _("No heading has the id `{step}`. If this is that step's, correct its id.")
        else:
            fault = _(
                "The step `{step}` has no section here. Start one with: ## Title <!-- {step} -->"
            )
        yield MisuseError(fault.format(step=step), line=line)


def lesson_parser() -> MarkdownIt:
    """Return a Markdown parser that knows tables and cells, and treats HTML as text."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.inline.ruler.push("cell", cell_rule)
    return parser


@lru_cache(512)
def _parse(text: str) -> tuple[Token, ...]:
    """Every page and every hint is cut from these tokens again, so they must not be changed."""
    return tuple(lesson_parser().parse(text))


def _language_of(token: Token) -> str | None:
    """Return the language of a block of code, or the one for which a paragraph is marked."""
    if token.type == "fence":
        return Block.of(token).language
    marked = _ONLY_FOR.match(token.content) if token.type == "inline" else None
    return marked[1] if marked else None


def _cells_in(token: Token) -> list[Cell]:
    return [child.meta["cell"] for child in token.children or () if child.type == "cell"]
