"""Markdown for a terminal, with code that can be copied out exactly as it is."""

from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, MarkdownElement
from rich.segment import Segment
from rich.syntax import Syntax
from rich.theme import Theme


class _Code(CodeBlock):
    """No margin and no wrapping: one added space would break the Python that a learner pastes."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = Syntax("", self.lexer_name, theme="ansi_dark").highlight(str(self.text).rstrip())
        code.rstrip()
        if self.lexer_name == "sh":
            code.stylize("bold cyan")
        yield from code.render(console)
        yield Segment.line()


class Lesson(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {**Markdown.elements, "fence": _Code}

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # The usual black background behind inline code is unreadable in a light terminal.
        with console.use_theme(Theme({"markdown.code": "bold cyan"})):
            yield from list(super().__rich_console__(console, options))
