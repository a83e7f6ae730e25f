"""Renders Markdown for a terminal, so that its code can be copied exactly as it is."""

from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, MarkdownElement
from rich.segment import Segment
from rich.syntax import Syntax
from rich.theme import Theme


class _Code(CodeBlock):
    """Code gets no margin and no wrapping, since an added space would break pasted Python."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = Syntax("", self.lexer_name, theme="ansi_dark").highlight(str(self.text).rstrip())
        code.rstrip()
        if self.lexer_name == "sh":
            code.stylize("bold cyan")
        yield from code.render(console)
        yield Segment.line()


class LessonMarkdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {**Markdown.elements, "fence": _Code}

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # The usual black background behind inline code is unreadable in a light terminal.
        with console.use_theme(Theme({"markdown.code": "bold cyan"})):
            yield from list(super().__rich_console__(console, options))
