"""The small changes that make mutants. Each operator serves both Python and JavaScript."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import filterfalse

from tree_sitter import Node

from stoplab_grader.limits import Limits
from stoplab_grader.submission.syntax import (
    BLOCKS,
    FUNCTIONS,
    LOOPS,
    Replacement,
    ancestors,
    enclosing,
    text_of,
    walk,
)

Changes = Iterator[Replacement]

_OTHER_OPERATORS = {
    **{"<": ("<=", ">="), "<=": ("<", ">"), ">": (">=", "<="), ">=": (">", "<")},
    **{"==": ("!=",), "!=": ("==",), "===": ("!==",), "!==": ("===",)},
    **{"in": ("not in",), "not in": ("in",), "is": ("is not",), "is not": ("is",)},
    **{"and": ("or",), "or": ("and",), "&&": ("||",), "||": ("&&",)},
    **{"+": ("-",), "-": ("+",), "*": ("/",), "/": ("*",), "//": ("*",), "%": ("*",), "**": ("*",)},
    **{"+=": ("-=", "="), "-=": ("+=", "="), "*=": ("/=", "+="), "/=": ("*=",)},
    **{"++": ("--",), "--": ("++",)},
}
_OPERATIONS = (
    *("comparison_operator", "boolean_operator", "binary_operator", "augmented_assignment"),
    *("binary_expression", "augmented_assignment_expression", "update_expression"),
)
_LOGICAL = ("and", "or", "&&", "||", "??")
_EQUALITIES = ("==", "!=", "===", "!==", "in", "not in")
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_OPPOSITES |= {"some": "every", "every": "some"}
# These return a value of the kind that they were given, so a program still runs without them.
_TIDYING_METHODS = (
    *("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "replace", "copy"),
    *("removeprefix", "removesuffix", "trim", "trimStart", "trimEnd", "toLowerCase"),
    *("toUpperCase", "replaceAll", "normalize", "slice", "filter", "sort", "toSorted"),
)
_TIDYING_FUNCTIONS = ("sorted", "reversed", "abs", "round", "quote", "encodeURIComponent")
_SEARCHES = (
    *("get", "startswith", "endswith", "split", "index", "rindex", "find", "rfind", "count"),
    *("startsWith", "endsWith", "includes", "indexOf", "lastIndexOf", "has"),
)
_CALLS = ("call", "call_expression")
_ARGUMENTS = ("argument_list", "arguments")
_COLLECTIONS = ("list", "tuple", "set", "array")
_CHOICES = ("conditional_expression", "ternary_expression")
_ASSIGNMENTS = ("assignment", "assignment_expression", "variable_declarator")
_WORD = re.compile(r"""(["'])([^\s"'\\]{0,24})\1""")
_TIMEOUT = re.compile(
    r"timeout ?= ?(?P<seconds>\d+(\.\d*)?)|signal: ?AbortSignal\.timeout\((?P<milliseconds>\d+)\)"
)
_ENVIRONMENT = re.compile(r"(os\.)?(environ|getenv)\b|process\.env\b")


def changes_of(node: Node) -> Changes:
    """Yield every change to this node itself. Some may not parse, and some may be alike."""
    if not any(map(_is_exempt, (node, *ancestors(node)))):
        for operator in _OPERATORS:
            yield from operator(node)


def _is_exempt(node: Node) -> bool:
    """Say whether a node holds no rule, as an import, an annotation or a default does not."""
    if node.type == "comparison_operator":
        return text_of(node).startswith("__name__")
    if node.type == "call":
        return text_of(_field(node, "function")).endswith(("environ.get", "getenv"))
    if _operator(node) in ("or", "||", "??"):
        return bool(_ENVIRONMENT.match(text_of(node)))
    return node.type == "type" or node.type.startswith("import_") or _is_long_timeout(node)


def _other_operator(node: Node) -> Changes:
    if node.type not in _OPERATIONS:
        return
    for token in node.children:
        for other in () if token.is_named else _OTHER_OPERATORS.get(token.type, ()):
            if not (other in ("-", "-=") and _is_text(node)):
                yield Replacement.of(token, other)


def _dropped_operand(node: Node) -> Changes:
    if _operator(node) in _LOGICAL:
        yield from (Replacement.of(node, text_of(operand)) for operand in node.named_children)
    elif node.type == "not_operator" or _operator(node) == "!":
        yield Replacement.of(node, text_of(_field(node, "argument")))


def _forced_condition(node: Node) -> Changes:
    if node.type in ("if_statement", "elif_clause", "while_statement", "ternary_expression"):
        condition = _field(node, "condition")
    elif node.type in ("conditional_expression", "if_clause"):
        condition = node.named_children[node.type == "conditional_expression"]
    else:
        return
    if condition and not _is_exempt(condition):
        if condition.type == "parenthesized_expression":
            condition = condition.named_children[0]
        for value in ("True", "False") if _is_python(node) else ("true", "false"):
            yield Replacement.of(condition, value)


def _other_constant(node: Node) -> Changes:
    text = text_of(node)
    if node.type in ("true", "false"):
        other = "false" if node.type == "true" else "true"
        yield Replacement.of(node, other.title() if _is_python(node) else other)
    elif node.type in ("integer", "float", "number"):
        # The index before the first is the last, which is the same item in a list of one.
        is_first = text == "0" and _parent_type(node).startswith("subscript")
        with suppress(ValueError):  # Such as 0xFF or 10n.
            for step in (1,) if is_first else (1, -1):
                yield Replacement.of(node, f"{float(text) + step:.15g}")
    elif node.type == "string" and (word := _WORD.fullmatch(text)) and _steers(node):
        yield Replacement.of(node, f"{word[1]}X{word[2]}{word[1]}")


def _deleted_statement(node: Node) -> Changes:
    if node.type == "expression_statement":
        inner = node.named_children[0]
        if inner.type in ("string", "ellipsis") or _is_only_definition(inner):
            return
    elif node.type.removesuffix("_statement") not in (
        *("return", "raise", "throw", "break", "continue", "delete", "assert"),
    ):
        return
    if not _is_all_of_an_if(node) and not _is_implied_return(node):
        yield Replacement.of(node, "pass" if _is_python(node) else ";")


def _other_jump(node: Node) -> Changes:
    if node.type == "continue_statement":
        yield Replacement.of(node.children[0], "break")
    elif node.type == "break_statement" and enclosing(node, *LOOPS):
        yield Replacement.of(node.children[0], "continue")


def _dropped_item(node: Node) -> Changes:
    """Narrow a collection, or drop a keyword argument or, in JavaScript, an option."""
    items = node.named_children
    if node.type in _COLLECTIONS and len(items) > 1 and _parent_type(node) != "return_statement":
        dropped = items
    elif node.type == "argument_list":
        dropped = [item for item in items if item.type == "keyword_argument"]
    elif node.type == "object" and _parent_type(node) == "arguments":
        dropped = items
    else:
        return
    for item in filterfalse(_is_long_timeout, dropped):
        index = items.index(item)
        if node.type == "tuple" and len(items) == 2:
            yield Replacement.of(node, f"({text_of(items[1 - index])},)")
        elif index + 1 < len(items):
            yield Replacement(item.start_byte, items[index + 1].start_byte, "")
        elif item.next_sibling and item.next_sibling.type == ",":
            yield Replacement(item.start_byte, item.next_sibling.end_byte, "")
        else:
            start = items[index - 1].end_byte if index else item.start_byte
            yield Replacement(start, item.end_byte, "")


def _dropped_handler(node: Node) -> Changes:
    if node.type == "except_clause":
        caught = node.named_children[0]
        if caught.type == "block":
            yield Replacement.of(node.children[0], "except ()")
        else:
            yield Replacement.of(
                caught.children[0] if caught.type == "as_pattern" else caught, "()"
            )
    elif node.type == "catch_clause" and (body := _field(node, "body")):
        yield Replacement(node.start_byte, body.start_byte + 1, "catch (error) { throw error;")


def _other_call(node: Node) -> Changes:
    if node.type == "subscript" and node.named_children[-1].type == "slice":
        yield Replacement.of(node, text_of(_field(node, "value")))
    if node.type not in _CALLS or not (name := _name_called(node)):
        return
    receiver = _field(_field(node, "function"), "object")
    arguments = _field(node, "arguments")
    if text_of(name) in _OPPOSITES:
        yield Replacement.of(name, _OPPOSITES[text_of(name)])
    elif text_of(name) in _TIDYING_METHODS and receiver:
        yield Replacement.of(node, text_of(receiver))
    elif text_of(name) in _TIDYING_FUNCTIONS and arguments and arguments.type in _ARGUMENTS:
        yield from (Replacement.of(node, text_of(first)) for first in arguments.named_children[:1])


_OPERATORS: tuple[Callable[[Node], Changes], ...] = (
    *(_other_operator, _dropped_operand, _forced_condition, _other_constant, _deleted_statement),
    *(_other_jump, _dropped_item, _dropped_handler, _other_call),
)


def _steers(string: Node) -> bool:
    """Say whether a string is compared, searched for, returned or assigned, unlike a message."""
    passing = (*_COLLECTIONS, *_CHOICES, "expression_list", "parenthesized_expression")
    user = next(each for each in ancestors(string) if each.type not in passing)
    if user.type in _ARGUMENTS and user.parent:
        return text_of(_name_called(user.parent)) in _SEARCHES
    if user.type == "pair":  # A key counts if the program tests for it, as in `"error" in result`.
        return string == _field(user, "key") and any(
            text_of(other) == text_of(string) and other.parent and _is_equality(other.parent)
            for other in walk(_root(string))
        )
    return _is_equality(user) or user.type in ("return_statement", "switch_case", *_ASSIGNMENTS)


def _is_equality(node: Node) -> bool:
    return node.type in _OPERATIONS and any(token.type in _EQUALITIES for token in node.children)


def _is_text(node: Node) -> bool:
    """Say whether a sum has a string in it, so that subtracting would only crash."""
    if node.type in _OPERATIONS:
        return any(map(_is_text, node.named_children))
    return node.type in ("string", "template_string") or bool(_ENVIRONMENT.match(text_of(node)))


def _is_long_timeout(node: Node) -> bool:
    """Say whether an option sets a time-out longer than a run may last, which no case can reach."""
    found = node.type in ("keyword_argument", "pair") and _TIMEOUT.fullmatch(text_of(node))
    if not found:
        return False
    return float(found["seconds"] or float(found["milliseconds"]) / 1000) > Limits().seconds


def _is_only_definition(node: Node) -> bool:
    """Say whether this assigns names that nothing else does, so that deleting it only crashes."""
    target = _field(node, "left")
    if node.type != "assignment" or not target or target.type in ("subscript", "attribute"):
        return False
    scope = enclosing(node, *FUNCTIONS) or _root(node)
    if any(each.type in ("global_statement", "nonlocal_statement") for each in walk(scope)):
        return False
    others = [
        _field(each, "left" if each.type == "assignment" else "parameters")
        for each in walk(scope)
        if each == scope or (each.type == "assignment" and each != node)
        if each == scope or (enclosing(each, *FUNCTIONS) or _root(each)) == scope
    ]
    return not any(_names(target) & _names(other) for other in others if other)


def _is_all_of_an_if(statement: Node) -> bool:
    """Say whether deleting a statement is the same as forcing its condition to be false."""
    body = statement.parent if _parent_type(statement) in BLOCKS else statement
    if not body or (body != statement and body.named_child_count > 1):
        return False
    return _parent_type(body) == "if_statement" and not _field(body.parent, "alternative")


def _is_implied_return(statement: Node) -> bool:
    is_last = statement.parent and not statement.next_named_sibling
    ends_function = is_last and statement.parent and _parent_type(statement.parent) in FUNCTIONS
    return bool(ends_function) and text_of(statement).rstrip(";") in ("return", "return None")


def _name_called(call: Node) -> Node | None:
    function = _field(call, "function")
    return _field(function, "attribute") or _field(function, "property") or function


def _names(node: Node) -> set[str]:
    return {text_of(each) for each in walk(node) if each.type == "identifier"}


def _operator(node: Node) -> str:
    return text_of(_field(node, "operator"))


def _field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def _parent_type(node: Node) -> str:
    return node.parent.type if node.parent else ""


def _root(node: Node) -> Node:
    return [node, *ancestors(node)][-1]


def _is_python(node: Node) -> bool:
    return _root(node).type == "module"
