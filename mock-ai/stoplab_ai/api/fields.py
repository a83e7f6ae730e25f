"""Validates a request's JSON, and reports pydantic's errors with OpenAI's `param` and `code`."""

import difflib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import pydantic_core
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError
from pydantic_core import ErrorDetails

from stoplab_ai.exchange import MAX_BODY_BYTES, MAX_UPLOAD_BYTES, ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text

T = TypeVar("T")


class Fields(BaseModel):
    """Converts no value, and allows unknown fields because clients echo what they were sent."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


Name = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[A-Za-z0-9_-]+$")]
Url = Annotated[str, Field(pattern=r"^((?i:https?)://|data:[^,]*,[A-Za-z0-9+/=\s]*$)")]
NonEmpty = Annotated[list[T], Field(min_length=1)]
ByType = Annotated[T, Field(discriminator="type")]
BRANCHES: dict[type, str] = {str: "<text>", list: "<list>", dict: "<object>"}


def branch_of(value: object) -> str | None:
    return BRANCHES.get(type(value))


TextOrList = Annotated[
    Annotated[str, Tag(BRANCHES[str])] | Annotated[T, Tag(BRANCHES[list])],
    Discriminator(branch_of, custom_error_type="text_or_list", custom_error_message="text_or_list"),
]

_EXPECTED = {
    "string_type": _("a string"),
    "int_type": _("a whole number"),
    "float_type": _("a number"),
    "int_parsing": _("a whole number"),
    "bool_parsing": _("true or false"),
    "bool_type": _("true or false"),
    "list_type": _("a list"),
    "dict_type": _("an object"),
    "model_type": _("an object"),
    "model_attributes_type": _("an object"),
    "text_or_list": _("a string or a list"),
    "text_or_object": _("a string or an object"),
    "list_or_object": _("a list or an object"),
}
_FOUND = {
    str: _("a string"),
    int: _("a number"),
    float: _("a decimal number"),
    bool: _("true or false"),
    list: _("a list"),
    dict: _("an object"),
}
SERIALISE = _("To send data as text, pass it through json.dumps() or JSON.stringify() first.")
ARGUMENTS_AS_TEXT = _("Send the arguments back as the model gave them: as JSON text.")


def parse_json(body: bytes, most: int = MAX_BODY_BYTES) -> dict[str, Any]:
    if len(body) > most:
        raise ApiError(
            _(
                "The request is too large. It may have {most} bytes, or {whole} with its "
                "pictures and files. Send less.",
                most=MAX_BODY_BYTES,
                whole=MAX_UPLOAD_BYTES,
            ),
            status=413,
            code="request_too_large",
        )
    try:
        data = pydantic_core.from_json(body, allow_inf_nan=False)
    except ValueError as error:
        text = _(
            "The body is not valid JSON ({reason}). Make it with json.dumps() or "
            "JSON.stringify(), and send it as UTF-8.",
            reason=error,
        )
        raise ApiError(text) from error
    if not isinstance(data, dict):
        raise ApiError(_("The body must be a JSON object, in braces."), code="invalid_type")
    return data


def validated(validate: Callable[[Any], T], data: dict[str, Any], advice: Mapping[str, Text]) -> T:
    """Return what pydantic makes of the data, or raise `ApiError` for its first wrong field.

    The error includes the `advice` whose key ends that field's path, such as `tools.type`.
    """
    try:
        return validate(data)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        path = _path_in(data, first)
        param = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in path)[1:]
        text, code = _message_and_code(first, param)
        names = "." + ".".join(part for part in path if isinstance(part, str))
        more = [more for end, more in advice.items() if names.endswith(f".{end}")]
        raise ApiError(Text.join(text, *more[:1]), param=param, code=code) from error


def refuse_misnamed(
    known: Collection[str], data: dict[str, Any], foreign: Mapping[str, str]
) -> None:
    """Refuse a misspelt field, or the other endpoint's. Any other may be newer than this mock."""
    for name in [name for name in data if name not in known][:20]:
        close = difflib.get_close_matches(name[:100], known, 1, 0.85)
        if meant := foreign.get(name) or next(iter(close), None):
            text = _("This endpoint has no field {name}. Use {meant}.", name=name, meant=meant)
            raise ApiError(text, param=name, code="unknown_parameter")


def _path_in(data: Any, error: ErrorDetails) -> Sequence[str | int]:
    """Return the error's path, without the names that pydantic gives to a union's branches."""
    path: list[str | int] = []
    tag = None
    for part in error["loc"]:
        if part == tag:
            tag = None
        elif part not in (*BRANCHES.values(), "[key]"):
            path.append(part)
            with suppress(LookupError, TypeError):
                data = data[part]
            tag = _tag_of(data, path)
    if error["type"].startswith("union_tag") and isinstance(data, dict):
        path.append("role" if "role" in error["ctx"]["discriminator"] else "type")
    return path


def _tag_of(data: Any, path: Sequence[str | int]) -> object:
    """Return the role or type that chose this object's branch, or None outside a union."""
    if not isinstance(data, dict):
        return None
    if path[0] == "messages" and len(path) == 2:
        return data.get("role")
    if path[0] in ("input", "items") and len(path) == 2:
        return type_of(data)
    return data.get("type")


def type_of(item: Any) -> str | None:
    """Return an item's type. A message and a reference may leave it out."""
    if not isinstance(item, dict):
        return None
    if (kind := item.get("type")) is not None:
        return kind if isinstance(kind, str) else None
    if "role" in item or "content" in item:
        return "message"
    return "item_reference" if item.keys() - {"type"} == {"id"} else None


def _message_and_code(error: ErrorDetails, param: str) -> tuple[Text, str | None]:
    kind, value, limits = error["type"], error["input"], error.get("ctx", {})
    if kind == "union_tag_not_found" and not isinstance(value, dict):
        kind = "dict_type"
    if kind == "union_tag_not_found" and value.get("type") is not None and param.endswith("type"):
        kind, value = "string_type", value["type"]
    if kind in ("missing", "union_tag_not_found"):
        return _("{param} is missing. Add it.", param=param), "missing_required_parameter"
    if kind in _EXPECTED:
        text = _(
            "{param} must be {expected}, but it is {found}.",
            param=param,
            expected=_EXPECTED[kind],
            found=_FOUND.get(type(value), "null"),
        )
        return text, "invalid_type"
    if kind in ("too_short", "string_too_short"):
        text = _("{param} is empty. Fill it in or, if it is optional, leave it out.", param=param)
        return text, "empty_array" if kind == "too_short" else "empty_string"
    if kind in ("too_long", "string_too_long"):
        text = _("{param} is too long. The most is {most}.", param=param, most=limits["max_length"])
        return text, f"{'array' if kind == 'too_long' else 'string'}_above_max_length"
    if kind in ("greater_than_equal", "less_than_equal"):
        side, bound = next(iter(limits.items()))
        number = "decimal" if isinstance(bound, float) else "integer"
        if side == "ge":
            text = _("{param} must be at least {bound}.", param=param, bound=bound)
            return text, f"{number}_below_min_value"
        text = _("{param} must be at most {bound}.", param=param, bound=bound)
        return text, f"{number}_above_max_value"
    if kind == "string_pattern_mismatch" and "data:" in limits["pattern"]:
        text = _(
            "{param} must be an https:// address, or data:image/png;base64, and then a picture "
            "in base64. In Python, make that text with base64.b64encode(data).decode().",
            param=param,
        )
        return text, "invalid_value"
    if kind == "string_pattern_mismatch":
        text = _(
            "{param} may hold only the letters a to z and A to Z, digits, _ and -. "
            "Write it like get_weather.",
            param=param,
        )
        return text, "invalid_value"
    if kind == "literal_error" and not isinstance(value, str):
        return _message_and_code({**error, "type": "string_type"}, param)
    choices = limits.get("expected_tags") or limits.get("expected", "").replace(" or ", ", ")
    return _("{param} must be one of: {choices}.", param=param, choices=choices), "invalid_value"
