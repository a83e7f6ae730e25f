"""Syntax trees of Python and JavaScript. Nothing that runs in a workspace may import this."""

from collections.abc import Iterator
from dataclasses import dataclass

import tree_sitter_javascript
import tree_sitter_python
from tree_sitter import Language, Node, Parser

from stoplab_grader.runtime import Runtime

LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
BLOCKS = ("block", "statement_block")
FUNCTIONS = (
    *("function_definition", "lambda", "function_declaration", "function_expression"),
    *("arrow_function", "method_definition", "generator_function_declaration"),
)
_GRAMMARS = {
    Runtime.PYTHON: Language(tree_sitter_python.language()),
    Runtime.JAVASCRIPT: Language(tree_sitter_javascript.language()),
}


@dataclass(frozen=True)
class Replacement:
    """New text for the bytes from `start` up to `end`."""

    start: int
    end: int
    text: str

    @classmethod
    def of(cls, node: Node, text: str) -> "Replacement":
        return cls(node.start_byte, node.end_byte, text)

    def applied_to(self, source: bytes) -> bytes:
        return source[: self.start] + self.text.encode() + source[self.end :]


def parse(runtime: Runtime, source: bytes) -> Node:
    """Return the root of the tree. A syntax error raises nothing, but sets its `has_error`."""
    return Parser(_GRAMMARS[runtime]).parse(source).root_node


def walk(root: Node) -> Iterator[Node]:
    """Yield a node and all the named nodes below it, in the order of the text."""
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes around a node, nearest first."""
    while node.parent:
        yield (node := node.parent)


def enclosing(node: Node, *types: str) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_at(source: bytes, offset: int) -> int:
    return source.count(b"\n", 0, offset) + 1
