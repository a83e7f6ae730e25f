"""Finds two slips with loops in any program, and writes the program as it would be without each."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.syntax import (
    BLOCKS,
    LOOPS,
    Replacement,
    line_at,
    parse,
    text_of,
    walk,
)

FOR_IN, RETURN_IN_LOOP = "for-in-over-a-list", "return-inside-the-loop"


@dataclass(frozen=True)
class Repair:
    """A place that may hold a slip. Only a run of the repaired program shows whether it does."""

    mistake: str
    file: str
    line: int
    repaired: Submission


def repairs_of(submission: Submission) -> Iterator[Repair]:
    """Yield the repairs in all of a program's files, the likelier kinds first."""
    runtime, entry = submission.runtime, submission.entry
    names = [entry, *(n for n in submission.files if n != entry and Runtime.of(n) is runtime)]
    loops = [
        (name, node)
        for name in names
        if not (root := parse(runtime, submission.files[name])).has_error
        for node in walk(root)
        if node.type in LOOPS
    ]

    def repair(mistake: str, name: str, slip: Node, *changes: Replacement) -> Repair:
        source = submission.files[name]
        line = line_at(source, slip.start_byte)
        for change in sorted(changes, key=lambda change: change.start, reverse=True):
            source = change.applied_to(source)
        files = {**submission.files, name: source}
        return Repair(mistake, name, line, submission.model_copy(update={"files": files}))

    for name, loop in loops:
        if word := _doubtful_in(loop):
            yield repair(FOR_IN, name, word, Replacement.of(word, "of"))
    for under_else in (False, True):
        for name, loop in loops:
            early = _closing_return(loop.child_by_field_name("body"), under_else)
            if early and _could_follow(loop, early):
                changes = _moved(early, loop, runtime, submission.files[name])
                yield repair(RETURN_IN_LOOP, name, early, *changes)


def _doubtful_in(loop: Node) -> Node | None:
    """Return the `in` of a JavaScript loop, unless the loop uses its variable as a key."""
    word = loop.child_by_field_name("operator")
    key, whole = (text_of(loop.child_by_field_name(side)) for side in ("left", "right"))
    is_key = any(text_of(node) == f"{whole}[{key}]" for node in walk(loop))
    return word if text_of(word) == "in" and not is_key else None


def _closing_return(body: Node | None, under_else: bool) -> Node | None:
    """Return the `return` that a loop's body ends with, within an `else` or outside any."""
    passed_else = False
    while body and body.type != "return_statement":
        if body.type in (*BLOCKS, "else_clause"):
            passed_else |= body.type == "else_clause"
            statements = _statements(body)
            returns = [each for each in statements if each.type == "return_statement"]
            body = next(iter(returns or statements[-1:]), None)
        elif body.type == "if_statement":
            body = next(reversed(body.children_by_field_name("alternative")), None)
        elif body.type in (*LOOPS, "with_statement"):  # It may be indented more than once too far.
            body = body.child_by_field_name("body")
        else:
            return None
    return body if passed_else == under_else else None


def _could_follow(loop: Node, early: Node) -> bool:
    """Say whether the loop can end without this `return`, and has no other one after it."""
    is_endless = text_of(loop.child_by_field_name("condition")).strip("()") in ("True", "true", "1")
    if is_endless and not any(node.type == "break_statement" for node in walk(loop)):
        return False
    siblings = _statements(loop.parent) if loop.parent else []
    return all(
        text_of(later) == text_of(early)
        for later in siblings
        if later.type == "return_statement" and later.start_byte > loop.start_byte
    )


def _moved(early: Node, loop: Node, runtime: Runtime, source: bytes) -> list[Replacement]:
    start, end = loop.start_byte, loop.end_byte
    if runtime is Runtime.JAVASCRIPT:
        after = Replacement(end, end, f"\n{text_of(early)}\n}}")
        return [Replacement(start, start, "{"), Replacement.of(early, ";"), after]
    indent = source[source.rfind(b"\n", 0, start) + 1 : start].decode(errors="replace")
    return [Replacement.of(early, "pass"), Replacement(end, end, f"\n{indent}{text_of(early)}")]


def _statements(block: Node) -> list[Node]:
    return [child for child in block.named_children if child.type != "comment"]
