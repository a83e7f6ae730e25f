"""Finds what came along when code was copied from a page, a chat or a word processor.

Each finding must account for the error that the program really met.
"""

import re
import unicodedata

from stoplab_ai.text import Text
from stoplab_grader.crashes.source import FENCE, Source, first_with
from stoplab_grader.crashes.stack import Stack
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

Finding = tuple[int, Text]
"""The number of the line at fault, and what to do about it."""

_LEFTOVERS = (
    (
        r"(?:>>>|\.\.\.(?= +\w)|In ?\[[\d ]*\]:|> )",
        _(
            "This line starts with the prompt of an interactive session: delete the prompts, and "
            "the output that was copied with them."
        ),
    ),
    (
        r"(?:[!%$] ?)?(?:(?:python3? -m |uv )?pip3?|conda|npm|uv|yarn) (?:install|add|i)\b",
        _(
            "This is a command to install a library, and not code: delete it, because the lab "
            "has its libraries already."
        ),
    ),
    (
        r"(?:!|%%?)[a-z_]{2,}(?: +[\w\"./-]|$)|\$ \w|(?:python3?|node) \S+\.\w+$|export [A-Z_]+=",
        _("This is a command for a terminal or a notebook, and not code: delete it."),
    ),
    (
        # A word processor may have put the capital on a line of code.
        r"(?!(?:If|Elif|Else|For|While|With|From|Import|Return|Async|Await|Except|Raise|Print)\b)"
        r"[¡¿]?[A-ZÁÉÍÓÚ][a-zà-ÿ']*[,!]?(?: (?!(?:in|if|and|or|not)\b)[^\W\d_]+,?){2}[ .:]",
        _("This line is a sentence, and not code: delete it, or make it a comment."),
    ),
    (
        r".*&(?:quot|lt|gt|amp|nbsp|#\d+);",
        _(
            "This line has a web page's codes, such as `&quot;`, in place of characters: copy the "
            "code again from the page as it is shown."
        ),
    ),
)
_LABEL = re.compile(r"(?i)(?:python|javascript|js|py)? ?(?:cop(?:y|iar)(?: code| código)?)?")
_NUMBERED = re.compile(r"\s*(\d{1,5})(?![\d,]|\.\d)(:?)")
_STATEMENT = r"^(?:import|from|def|class|const|let|async|function)\b|="
_QUOTES = {'"': "\u201c\u201d\u201e", "'": "\u2018\u2019"}
_LOOKALIKES = {
    '"': "\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033",
    "'": "\u2018\u2019\u201a\u201b\u00b4\u2032",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212",
    "*": "\u00d7",
    "<=": "\u2264",
    ">=": "\u2265",
    "!=": "\u2260",
    "->": "\u2192",
    "=>": "\u21d2",
}
_BLANK_LETTERS = "\u034f\u115f\u1160\u2800\u3164\ufe0e\ufe0f\uffa0"
_ABOUT_A_NAME = r"(?:Name|Reference|Attribute|Key|Type|Import|ModuleNotFound|UnicodeEncode)Error"


def pasted_text(source: Source, stack: Stack, number: int) -> Finding | None:
    """Return what pasting left in a file, if it caused the error at this line."""
    if not source.line(number) and not stack.is_syntax_error:
        return None
    found = _fence(source, stack, number) or _label(source, stack, number)
    if stack.is_syntax_error:
        found = found or _leftover(source, number) or _numbering(source, number)
        found = found or _tab(source, stack, number)
    return found or _character(source, stack, number)


def _fence(source: Source, stack: Stack, number: int) -> Finding | None:
    # To JavaScript, a fence is an empty text that is called as a function.
    is_called = source.runtime is Runtime.JAVASCRIPT and stack.error.endswith("is not a function")
    fence = first_with(FENCE, source.code) if stack.is_syntax_error or is_called else None
    if fence and (fence <= number or not first_with(_STATEMENT, source.code[: fence - 1])):
        return fence, _(
            "This is a fence (```), which marks code in a chat or a page: delete each fence with "
            "its label, and any words around the code."
        )
    label = re.search(r"```(\w+)", source.line(number))
    if label and stack.error.endswith(f"Unexpected identifier '{label[1]}'"):
        return number, _("A backtick ends the text that it is in: put a backslash before each one.")
    return None


def _label(source: Source, stack: Stack, number: int) -> Finding | None:
    line = source.line(number).strip()
    is_unknown = stack.is_syntax_error or "is not defined" in stack.error
    if not (line and is_unknown and _LABEL.fullmatch(line)):
        return None
    return number, _("This line is a label that was copied along with the code: delete it.")


def _leftover(source: Source, number: int) -> Finding | None:
    code = source.code_at(number).strip()
    if not code or source.in_brackets[number - 1]:
        return None
    return next(((number, text) for start, text in _LEFTOVERS if re.match(start, code)), None)


def _numbering(source: Source, number: int) -> Finding | None:
    nearby = range(max(1, number - 2), min(number + 2, len(source.code)) + 1)
    found = [
        int(start[1])
        for near in nearby
        if (start := _NUMBERED.match(source.code_at(near)))
        and not (start[2] and source.in_brackets[near - 1])  # That is a key of a dictionary.
    ]
    if not any(value + 1 in found for value in found):
        return None
    first = next(near for near in (number, *nearby) if _NUMBERED.match(source.code_at(near)))
    return first, _("Line numbers were copied along with the code: delete them from every line.")


def _tab(source: Source, stack: Stack, number: int) -> Finding | None:
    """Find the line that is indented unlike the rest, which Python may blame on the next one."""
    if not stack.error.startswith(("IndentationError", "TabError")):
        return None
    indents = {
        at: line[: len(line) - len(line.lstrip(" \t"))]
        for at, line in enumerate(source.code, 1)
        if line.strip(' \t"') and line[0] != '"' and not source.in_brackets[at - 1]
    }
    tabs = {at for at, indent in indents.items() if "\t" in indent}
    spaces = {at for at, indent in indents.items() if indent} - tabs
    top = max((at for at, indent in indents.items() if at <= number and not indent), default=0)
    block = [at for at in indents if top < at <= number]
    if tabs.isdisjoint(block) or (spaces.isdisjoint(block) and " " not in indents[block[-1]]):
        return None
    odd = spaces if len(tabs) > 2 * len(spaces) else tabs
    is_far = "TabError" in stack.error or "unindent" in stack.error
    at_fault = max(odd.intersection(block if is_far else block[-2:]), default=None)
    if not at_fault:
        return None
    if odd is spaces:
        return at_fault, _("This line is indented with spaces, and others with tabs: use one kind.")
    return at_fault, _(
        "This line is indented with a tab, and others with spaces: replace each tab with spaces."
    )


def _character(source: Source, stack: Stack, number: int) -> Finding | None:
    line = source.line(number)
    character = _at_fault(line, source.code_at(number), stack)
    if not character:
        return None
    if _is_invisible(character):
        return number, _(
            "There is an invisible character (U+{code:04X}) at column {column}, as often in pasted "
            "text: delete the line and type it again, and do the same wherever it comes back.",
            code=ord(character),
            column=line.index(character) + 1,
        )
    plain = next((key for key, alike in _LOOKALIKES.items() if character in alike), None)
    plain = plain or unicodedata.normalize("NFKC", character)
    if plain in _QUOTES:
        return number, _(
            "{character} is a curly quote, and code needs straight ones: type {plain} in place of "
            "each one.",
            character=character,
            plain=plain,
        )
    if plain.isascii():
        return number, _(
            "`{character}` only looks like what code needs: type `{plain}` in its place.",
            character=character,
            plain=plain,
        )
    return number, _(
        "`{character}` can stand only inside a text or a comment: delete it, or put it in quotes.",
        character=character,
    )


def _at_fault(line: str, code: str, stack: Stack) -> str | None:
    """Return the character outside ASCII that caused the error, if one did."""
    error = stack.error
    if not stack.is_syntax_error:
        invisible = filter(_is_invisible, line) if re.match(_ABOUT_A_NAME, error) else ()
        return next((c for c in invisible if _is_quoted(c, error)), None)
    if named := re.search(r"invalid .*character.* \(?U\+([0-9A-F]{4,5})\b", error):
        return character if (character := chr(int(named[1], 16))) in line else None
    if "Invalid or unexpected token" in error:
        for character in code:
            is_allowed = character.isspace() or f"a{character}".isidentifier()
            if not is_allowed and (not character.isascii() or _is_invisible(character)):
                return character
    if re.search("unterminated .*string|Invalid or unexpected token", error):
        return _closing_quote(line)
    return None


def _is_quoted(character: str, error: str) -> bool:
    """Return whether an error has a character as it is, escaped, or as Python keeps it in names."""
    forms = (character, ascii(character)[1:-1], unicodedata.normalize("NFKC", character))
    return any(form in error for form in forms if form != " ")


def _closing_quote(line: str) -> str | None:
    """Return the curly quote that was meant to close a straight one."""
    for straight, curly in _QUOTES.items():
        unpaired = re.sub(f"{curly[0]}[^{curly}{straight}]*{curly[1]}", "", line)
        found = re.search(rf"{straight}[^{straight}]*?([{curly}])\s*(?:[,:;)\]}}+]|$)", unpaired)
        if found and line.count(straight) % 2:
            return found[1]
    return None


def _is_invisible(character: str) -> bool:
    is_blank = unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp")
    return (is_blank and character not in " \t") or character in _BLANK_LETTERS
