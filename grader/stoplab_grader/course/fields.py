"""Says in an author's language what pydantic has found wrong with some fields."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from stoplab_ai.text import Text
from stoplab_grader.course.fault import choose_from, closest
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _

Location = tuple[int | str, ...]

_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")
_EXAMPLES = {
    "format": "2",
    "position": "100",
    "minutes": "10",
    "steps": '["…", "…"]',
    "edits": '[{ old = "…", new = "…" }]',
    "changes": '[{ old = "…", new = "…" }]',
}
_TABLE = _("`{key}` must be a table of the form {{ … = … }}. Write it so.")
_LIST = _("`{key}` must be a list. Put it in square brackets, even if it has one item.")
_TEXT = _("`{key}` must be a text. Put it in quotes.")
_BY_KIND = {
    "int": _("`{key}` must be a whole number. Write only its digits, such as 10."),
    "float": _("`{key}` must be a number. Write it with a point and no quotes, such as 0.5."),
    "bool": _("`{key}` must be true or false. Write one of those two words."),
    "string_too_short": _("`{key}` is empty. Write its text."),
    "string": _TEXT,
    "pattern_regex": _(
        "`{key}` holds {value}, which is not a regular expression. Put a backslash before each "
        "of ( ) [ ] * + ? that stands for itself, and use single quotes."
    ),
    "pattern": _TEXT,
    "too_short": _("`{key}` is empty. Give it at least one item."),
    "greater_than_equal": _("`{key}` is too small. Make it at least {ge}."),
    "greater_than": _("`{key}` is too small. Make it more than {gt}."),
    "less_than_equal": _("`{key}` is too large. Make it at most {le}."),
    **dict.fromkeys(("enum", "literal"), _("`{key}` cannot be {value}. Use one of: {expected}.")),
    **dict.fromkeys(("tuple", "list"), _LIST),
    **dict.fromkeys(("dict", "model", "dataclass"), _TABLE),
}
"""The sentence for each kind of pydantic's errors, by how the kind's name starts."""


def field_faults(
    error: ValidationError, schema: object, *, with_missing: bool = True
) -> Iterator[tuple[Location, Text]]:
    """Yield each fault once: a key that is misspelt or misplaced is not missing as well."""
    errors, meant = error.errors(), set()
    for found in errors:
        where, key = found["loc"], _key(found["loc"])
        if found["type"] not in _UNKNOWN:
            # A list is also called too short when its items are wrong.
            if found["type"] != "missing" and not (found["type"] == "too_short" and found["input"]):
                yield where, _wrong_value(found)
        elif outer := _outer_place(schema, where):
            meant.add(outer)
            text = _(
                "`{key}` is inside `{table}`, where it does not belong. Move it above the line "
                "that opens that table.",
                key=key,
                table=_key(where[:-1]),
            )
            yield where, text
        elif len(known := _keys_at(schema, where[:-1])) == 1 and key in _keys_at(schema, known):
            yield where, _("Start this entry with the heading [[{key}]].", key=known[0])
        else:
            meant.add((*where[:-1], closest(key, known) or ""))
            text = _("`{key}` means nothing here. {choice}")
            yield where, text.format(key=key, choice=choose_from(key, known))
    for where in (found["loc"] for found in errors if found["type"] == "missing"):
        if with_missing and where not in meant:
            key, text = _key(where), _("`{key}` is missing. Add it: {key} = {example}")
            yield where, text.format(key=key, example=_EXAMPLES.get(key, '"…"'))


def _wrong_value(found: ErrorDetails) -> Text:
    key, facts = _key(found["loc"]), found.get("ctx", {})
    if isinstance(own := facts.get("error"), MisuseError):
        return own.text
    if found["type"] == "tuple_type" and key in ("mistakes", "harmless"):
        return _("Write this heading with double brackets: [[{key}]]", key=key)
    text = next((text for kind, text in _BY_KIND.items() if found["type"].startswith(kind)), None)
    if text is None:
        text = _("{value} cannot be used here. Change it. The reason, in English: {reason}")
    expected = str(facts.get("expected", "")).replace(" or ", ", ")
    values = {"key": key, "value": repr(found["input"])[:80], "expected": expected}
    return text.format(**facts | values, reason=found["msg"])


def _key(where: Location) -> str:
    """Return the last key on a path, without pydantic's own marks such as `[key]`."""
    return next((p for p in reversed(where) if isinstance(p, str) and not p.endswith("]")), "")


def _outer_place(schema: object, where: Location) -> Location | None:
    """Return where a key belongs, if it has slipped under the heading of a table."""
    places = (where[:depth] for depth in range(len(where) - 1))
    return next(((*at, where[-1]) for at in places if where[-1] in _keys_at(schema, at)), None)


def _keys_at(schema: object, where: Sequence[int | str]) -> list[str]:
    fields = _fields_of(schema)
    for part in where:
        fields = _fields_of(fields[part]) if isinstance(part, str) and part in fields else fields
    return list(fields)


def _fields_of(kind: Any) -> dict[str, Any]:
    """Return the fields of a model, or of the first model in a type such as `tuple[Edit, ...]`."""
    if arguments := get_args(kind):
        return next(filter(None, map(_fields_of, arguments)), {})
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}
