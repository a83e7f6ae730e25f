"""Renders Markdown and code as HTML. Any HTML inside them is escaped."""

import re
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from flask import get_template_attribute
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import JavascriptLexer, JsonLexer, PythonLexer, SqlLexer

from stoplab.learning.answers import MarkedAnswer
from stoplab_grader.course.lesson import Block, lesson_parser
from stoplab_grader.course.module import Gap

_LEXERS = {"python": PythonLexer, "javascript": JavascriptLexer, "json": JsonLexer, "sql": SqlLexer}
_PLACE = re.compile(
    r"(?:File &#34;(?P<quoted>[^&<>/\n][^&<>\n]{0,200})&#34;"
    r"|(?<![\w./:-])(?P<file>\w[\w./-]{0,200}\.(?:py|[cm]?js)))"
    r"(?:, line |, línea |:)(?P<line>\d{1,6})"
)
_Env = MutableMapping[str, Any]


@dataclass(frozen=True)
class SectionState:
    """A learner's answers, and the gap that this section's code fills. A preview has no state."""

    answers: Mapping[str, MarkedAnswer] = field(default_factory=dict)
    gap: Sequence[Gap] = ()


def macro(file: str, name: str, /, *arguments: object, **named: object) -> Markup:
    """Render a macro from a file in `templates/parts`."""
    return Markup(get_template_attribute(f"parts/{file}.html", name)(*arguments, **named))


@lru_cache(512)
def _coloured(code: str, language: str) -> Markup:
    lexer = _LEXERS[language](stripnl=False)
    return Markup(highlight(code, lexer, HtmlFormatter(nowrap=True)).removesuffix("\n"))


def coloured(code: str, language: str) -> Markup:
    return _coloured(code, language) if language in _LEXERS and len(code) < 20_000 else escape(code)


def markdown(text: str, state: SectionState | None = None) -> Markup:
    return Markup(_parser().renderer.render(_tokens(text), _parser().options, {"state": state}))


@lru_cache(512)
def _tokens(text: str) -> list[Token]:
    _label_cells(tokens := _parser().parse(text))
    return tokens


def inline(text: str) -> Markup:
    return Markup(_parser().renderInline(text, {"state": None}))


def with_code(text: str) -> Markup:
    """Escape a plain sentence, and mark as code whatever it has between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def with_places(html: Markup) -> Markup:
    """Make each file and line that is named, as Python, Node or our advice names it, a link."""
    link = '<a href="#" data-file="{}" data-line="{}">{}</a>'
    return Markup(
        _PLACE.sub(lambda at: link.format(at["quoted"] or at["file"], at["line"], at[0]), str(html))
    )


def title_and_rest(text: str) -> tuple[str, str]:
    first, _break, rest = text.strip().partition("\n")
    return (first[2:].strip(), rest) if first.startswith("# ") else ("", text)


@cache
def _parser() -> MarkdownIt:
    parser = lesson_parser()
    parser.add_render_rule("fence", _fence)
    parser.add_render_rule("cell", _cell)
    parser.add_render_rule("table_open", lambda *_: '<div class="scrolls" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    parser.add_render_rule("td_open", lambda *_: "<td>")  # The policy forbids inline styles.
    parser.add_render_rule("th_open", lambda *_: '<th scope="col">')
    return parser


def _fence(_self: object, tokens: Sequence[Token], index: int, _options: object, env: _Env) -> str:
    block = Block.of(tokens[index])
    if block.language != "sh":
        return str(macro("lesson", "code", block, env["state"]))
    is_script = re.search(r"<<|\\\n|^\s|^#", block.code, re.MULTILINE)
    commands = [block.code.strip()] if is_script else block.code.splitlines()
    return str(macro("lesson", "commands", commands, env["state"]))


def _cell(_self: object, tokens: Sequence[Token], index: int, _options: object, env: _Env) -> str:
    return str(macro("lesson", "cell", env["state"], **tokens[index].meta))


def _label_cells(tokens: Sequence[Token]) -> None:
    """Label each answer cell with its row and column in a table, or else the words before it."""
    header: list[str] = []
    row: list[str] = []
    for before, token in pairwise(tokens):
        if token.type in ("thead_open", "tr_open"):
            (header if token.type == "thead_open" else row).clear()
        words = ""
        for child in token.children or ():
            if child.type == "cell":
                in_table = before.type == "td_open"
                label = f"{''.join(row[:1])}: {header[len(row)]}" if in_table else words.strip()
                child.meta |= {"label": label or child.meta["cell"].id, "in_table": in_table}
                words = ""
            words += child.content or " " * (child.type == "softbreak")
        if before.type in ("th_open", "td_open"):
            (header if before.type == "th_open" else row).append(words)
