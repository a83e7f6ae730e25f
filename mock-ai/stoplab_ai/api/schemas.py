"""Checks the JSON schema of a tool's parameters or of a reply's format, as OpenAI does."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from stoplab_ai.conversation import Schema
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text

_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_TYPED = ("type", "anyOf", "allOf", "$ref", "enum", "const")
_NAMED, _LISTED = ("properties", "$defs", "definitions"), ("anyOf", "oneOf", "allOf", "prefixItems")


def require_valid(schema: Schema | None, strict: bool | None, param: str, code: str | None) -> None:
    if schema is None or not (schema or strict):
        return
    if schema.get("type", None if strict else "object") != "object" and "$ref" not in schema:
        fault: Text | None = _('At its top it needs "type": "object".')
    else:
        fault = next(_faults(schema, "#", schema if strict else None), None)
    if fault:
        text = _("The schema in {param} cannot be used.", param=param)
        raise ApiError(Text.join(text, fault), param=param, code=code)


def target_of(reference: object, root: Schema) -> Schema | None:
    """Return the schema that a `$ref` points to, or None if there is none."""
    found: Any = root if isinstance(reference, str) and reference.startswith("#") else None
    for part in str(reference).split("/")[1:]:
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        key = unquote(part).replace("~1", "/").replace("~0", "~")
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else None


def _faults(schema: Any, place: str, strict: Schema | None) -> Iterator[Text]:
    """Yield what is wrong with a part of a schema. In strict mode, `strict` is the whole schema."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict) or not _is_well_formed(schema):
        yield _(
            '{place} is not a schema. One looks like {{"type": "object", "properties": '
            '{{"city": {{"type": "string"}}}}, "required": ["city"]}}.',
            place=place,
        )
        return
    types = schema.get("type", [])
    types = types if isinstance(types, list) else [types]
    if any(kind not in _TYPES for kind in types):
        yield _(
            "The type of {place} must be one of: {types}.", place=place, types=", ".join(_TYPES)
        )
    if "array" in types and not schema.keys() & {"items", "prefixItems"}:
        yield _('{place} is an array, so it needs "items".', place=place)
    if strict and ("object" in types or "properties" in schema):
        yield from _strict_object_faults(schema, place)
    if strict and ("oneOf" in schema or schema.keys().isdisjoint(_TYPED)):
        yield _(
            'With "strict": true, {place} needs a "type" or "anyOf", and no "oneOf".', place=place
        )
    if strict and "$ref" in schema and target_of(schema["$ref"], strict) is None:
        yield _('The "$ref" of {place} leads nowhere. Define it under "$defs".', place=place)
    for key in _NAMED:
        for name, inner in schema.get(key, {}).items():
            yield from _faults(inner, f"{place}/{key}/{name}", strict)
    for key in _LISTED:
        for index, inner in enumerate(schema.get(key, [])):
            yield from _faults(inner, f"{place}/{key}/{index}", strict)
    for key in ("items", "additionalProperties"):
        if key in schema:
            yield from _faults(schema[key], f"{place}/{key}", strict)


def _is_well_formed(schema: Schema) -> bool:
    return (
        all(isinstance(schema.get(key, {}), dict) for key in _NAMED)
        and all(isinstance(schema.get(key, []), list) for key in (*_LISTED, "required", "enum"))
        and all(isinstance(name, str) for name in schema.get("required", []))
    )


def _strict_object_faults(schema: Schema, place: str) -> Iterator[Text]:
    if schema.get("additionalProperties") is not False:
        yield _(
            'With "strict": true, every object needs "additionalProperties": false. '
            "Add it to {place}.",
            place=place,
        )
    required, properties = set(schema.get("required", [])), schema.get("properties", {})
    if odd := sorted(required ^ set(properties)):
        yield _(
            'With "strict": true, "required" must list all of an object\'s properties and '
            "nothing else. See {name} in {place}. To make a property optional, allow null.",
            name=odd[0],
            place=place,
        )
