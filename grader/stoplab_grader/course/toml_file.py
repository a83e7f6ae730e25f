"""Reads an author's TOML, and gives each fault in it a line and a sentence."""

import re
import tomllib
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from stoplab_ai.text import Text
from stoplab_grader.course.fault import MOST_RETRIES, raise_all
from stoplab_grader.course.fields import Location, field_faults
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _

T = TypeVar("T")
Wording = Annotated[Text, BeforeValidator(lambda it: {"en": it} if isinstance(it, str) else it)]
"""A table with `en`, `es` or both. In a module with one language, a plain text will do."""

_STRINGS = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|#.*""")
_UNCLOSED = _("A text starts here and never ends: close it with the same kind of quote.")
_BY_START = {
    "Cannot|Duplicate": _(
        "This line sets something that is already set. Delete one of the two, or if they are "
        "separate entries, give each its heading in double brackets, as in [[mistakes]]."
    ),
    "Illegal character '.n'|Unterminated|Expected \"'|Found invalid character '.n'": _UNCLOSED,
    "Unescaped|Invalid hex": _(
        "Between double quotes, a backslash starts a special code. Use single quotes here."
    ),
    "Unclosed array": _(
        "A list on this line, or just above, lacks a comma between two items or its closing `]`. "
        "Add it."
    ),
    "Unclosed inline": _(
        "This table lacks a comma between two values or its closing `}`. Add it, and keep the "
        "whole table on one line."
    ),
    "Expected ']": _("This heading is not closed. Write it as [name] or [[name]], with no spaces."),
    "Invalid value": _(
        "A value is missing here, or is not written as TOML wants. Put a text in quotes, write "
        "true and false in small letters, and close any list above with `]`."
    ),
    "Expected newline": _(
        "Something follows the value on this line. Write a number with only its digits, and a "
        "text wholly in quotes: single ones, if it has double quotes inside."
    ),
    "": _(
        "This line must have the form key = value. Write a key with no spaces, start a comment "
        "with #, and keep a {…} table on one line."
    ),
}
"""The sentence for each of tomllib's errors, by how the error starts."""


def read_toml(text: str, schema: type[T]) -> T:
    """Return a file's contents. Raises a group of `MisuseError`."""
    data, errors = parse_toml(text)
    if data is not None:
        try:
            value = TypeAdapter(schema).validate_python(data)
        except ValidationError as error:
            errors += [
                MisuseError(sentence, line=line_of(text, where))
                for where, sentence in field_faults(error, schema, with_missing=not errors)
            ]
    raise_all(errors)
    return value


def parse_toml(text: str) -> tuple[dict[str, Any] | None, list[MisuseError]]:
    """Return what can be read, and the errors. A bad line is passed over if it stands alone."""
    lines = text.split("\n")
    errors: list[MisuseError] = []
    while True:
        try:
            return tomllib.loads("\n".join(lines)), errors
        except tomllib.TOMLDecodeError as error:
            stated = re.search(r"\(at line (\d+)", str(error))
            number = int(stated[1]) if stated else len(text.rstrip().split("\n"))
            line = lines[number - 1]
            errors.append(MisuseError(_sentence(str(error), line), line=number))
            is_elsewhere = str(error).startswith(("Unclosed array", "Cannot"))
            if is_elsewhere or len(errors) > MOST_RETRIES or not _stands_alone(lines, number):
                return None, errors
            lines[number - 1] = ""


def _sentence(error: str, line: str) -> Text:
    code = _STRINGS.sub("", line)
    if re.search("[\u2018\u2019\u201c\u201d«»]", code):
        return _("This line has curly quotes, as a word processor writes them. Type straight ones.")
    if re.search("[\u00a0\u200b\ufeff]", code):
        return _("This line has an invisible character from pasting. Type its spaces again.")
    keys = re.findall(r"(?:^|[{,])\s*([\w.-]+)\s*=", code)
    if key := next((key for key in keys if not key.isascii()), None):
        return _(
            "The key `{key}` has an accent or an ñ. Write the lab's own keys as they are, such as "
            "`title`, and put an id of yours in quotes.",
            key=key,
        )
    return next(text for start, text in _BY_START.items() if re.match(start, error))


def _stands_alone(lines: Sequence[str], number: int) -> bool:
    """Return whether a line is one whole key and value, on which no other line depends."""
    line, following = lines[number - 1], "\n".join(lines[number:]).lstrip()
    try:
        tomllib.loads("\n".join(lines[: number - 1]))
    except tomllib.TOMLDecodeError:
        return False
    is_closed = line.count("[") == line.count("]") and line.count("{") == line.count("}")
    is_last = re.match(r"""\Z|[\[#]|[\w.'"-]+ *=""", following)
    return bool(re.match(r"\s*[\w.-]+\s*[=:]", line) and is_closed and is_last)


def line_of(text: str, where: Location) -> int | None:
    """Follow a field's path through a file as far as it goes, and return that line."""
    lines, at = text.split("\n"), None
    for depth, part in enumerate(where):
        if isinstance(part, int):
            pattern, skip = rf"^\s*\[\[(?:\w+\.)?{re.escape(str(where[depth - 1]))}\]\]", part
        else:
            pattern, skip = (
                rf"""^(?!\s*#)(?:.*[\[.{{,])?\s*["']?{re.escape(part)}["']?\s*[=.\]]""",
                0,
            )
        found = [n for n in range(at or 0, len(lines)) if re.search(pattern, lines[n])]
        if skip >= len(found):
            continue
        passed = "\n".join(lines[(at or 0) + 1 : found[skip]])
        if depth and isinstance(part, str) and re.search(r"(?m)^\[\[\w+\]\]", passed):
            break  # This entry lacks the key, and a later one has it.
        at = found[skip]
    return None if at is None else at + 1
