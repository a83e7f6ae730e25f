"""Writes to a terminal in colour, and to a pipe as plain lines. No text is read as markup."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import text as rich
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from stoplab.formats.terminal import printable
from stoplab_ai.text import Language, Text

_WIDEST = 100


class Terminal:
    def __init__(self, language: Language, *, errors: bool = False) -> None:
        self.language = language
        self.console = Console(stderr=errors, markup=False, highlight=False, emoji=False)
        self.console.width = min(self.console.width, _WIDEST)

    def words(self, text: Text | str) -> str:
        """Return the text in the user's language, with no control characters."""
        return printable(text.say(self.language) if isinstance(text, Text) else text)

    def say(self, text: Text | str = "", style: str = "", indent: int = 0) -> None:
        self._line(" " * indent, "", self.words(text), style, wrap=True)

    def verbatim(self, text: str, indent: int = 0, style: str = "") -> None:
        """Show code, which must never be wrapped."""
        self._line(" " * indent, "", printable(text), style, wrap=False)

    def rows(self, rows: Sequence[tuple[Text | str, Text | str, str]], indent: int = 2) -> None:
        """Show rows of (label, text, style), with the texts lined up."""
        labels = [self.words(label) for label, _text, _style in rows]
        width = max(map(len, labels), default=0) + 2
        for label, (_label, text, style) in zip(labels, rows, strict=True):
            self._line(" " * indent + label.ljust(width), "dim", self.words(text), style, wrap=True)

    def commands(self, *rows: tuple[Text, str]) -> None:
        """Show rows of (what to do next, its command). A command stays on one line."""
        labels = [self.words(label) for label, _command in rows]
        for label, (_label, command) in zip(labels, rows, strict=True):
            prefix = f"{label}:".ljust(max(map(len, labels)) + 3)
            self._line(prefix, "", printable(command), "bold cyan", wrap=False)

    def markdown(self, text: str) -> None:
        if not self.console.is_terminal:
            self.verbatim(text)
            return
        from stoplab.cli.learner.lesson_view import LessonMarkdown

        self.console.print(LessonMarkdown(printable(text)))

    @contextmanager
    def progress(self, title: Text) -> Iterator[Callable[[Text, int, int], None]]:
        """Show a progress bar on standard error, unless that is a pipe. Yield its updater."""
        console = Console(stderr=True)
        columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(20))
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task(self.words(title), total=None)
            yield lambda text, done, total: bar.update(
                task, description=self.words(text), completed=done, total=total or None
            )

    @contextmanager
    def working(self) -> Iterator[Callable[[Text], None]]:
        """Show a clock on standard error, and yield a function that announces each stage."""
        errors = Terminal(self.language, errors=True)
        columns = (SpinnerColumn(), TimeElapsedColumn())
        with Progress(
            *columns, console=errors.console, transient=True, disable=not errors.console.is_terminal
        ) as clock:
            clock.add_task("", total=None)
            yield lambda text: errors.say(f"{errors.words(text)}…")

    def _line(self, prefix: str, prefix_style: str, text: str, style: str, *, wrap: bool) -> None:
        body = rich.Text(text, style)
        if wrap and self.console.is_terminal:
            lines = body.wrap(self.console, max(20, self.console.width - len(prefix)))
        else:
            lines = body.split("\n", allow_blank=True)
        for number, line in enumerate(lines):
            head = (prefix if number == 0 else " " * len(prefix), prefix_style)
            whole = rich.Text.assemble(head, line)
            whole.rstrip()
            self.console.print(whole, soft_wrap=True)
