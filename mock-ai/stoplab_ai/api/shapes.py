"""A short notation for the many forms of JSON in OpenAI's API, which pydantic then checks.

A class for each form would take ten times the lines, and slow down every import of the mock.

    "low high"               one of these words
    [shape]                  a list
    {"id name": str}         an object that needs both fields, and may have others
    {"id? name?": str}       the same, but either field may be missing or null
    Typed({"a b": {...}})    an object whose `type`, here a or b, says which fields it has
    (str, [shape])           either of two among a text, a list and an object

Anything else is a type that pydantic knows, such as `int`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema, core_schema

from stoplab_ai.api.fields import BRANCHES, branch_of

Object = dict[str, Any]


@dataclass(frozen=True)
class Typed:
    kinds: dict[str, Object]
    type_of: Callable[[Any], str | None] | None = None
    """Finds the type, if an object may leave it out."""


class Shape:
    """Annotates a model's field, as in `Annotated[list[Object], Shape([TOOL])]`, or works alone."""

    def __init__(self, shape: object) -> None:
        self._shape = shape

    def __get_pydantic_core_schema__(self, _type: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return _schema(self._shape, handler)

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(Annotated[object, self])

    def validate(self, data: object) -> Any:
        return self._adapter.validate_python(data)


def names_in(fields: Object) -> frozenset[str]:
    return frozenset(name.rstrip("?") for names in fields for name in names.split())


def _schema(shape: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    if isinstance(shape, str):
        return core_schema.literal_schema(shape.split())
    if isinstance(shape, list):
        return core_schema.list_schema(_schema(shape[0], handler))
    if isinstance(shape, dict):
        return _object_schema(shape, handler)
    if isinstance(shape, Typed):
        choices: dict[Any, CoreSchema] = {}
        for kinds, fields in shape.kinds.items():
            choices |= dict.fromkeys(kinds.split(), _object_schema(fields, handler))
        return core_schema.tagged_union_schema(choices, shape.type_of or "type")
    if isinstance(shape, tuple):
        choices = {BRANCHES[_json_type(one)]: _schema(one, handler) for one in shape}
        error = "_or_".join(branch.strip("<>") for branch in choices)
        return core_schema.tagged_union_schema(
            choices, branch_of, custom_error_type=error, custom_error_message=error
        )
    return handler.generate_schema(shape)


def _json_type(shape: object) -> type:
    return list if isinstance(shape, list) else dict if isinstance(shape, dict | Typed) else str


def _object_schema(shape: Object, handler: GetCoreSchemaHandler) -> CoreSchema:
    fields: dict[str, core_schema.TypedDictField] = {}
    for names, inner in shape.items():
        schema = _schema(inner, handler)
        needed = core_schema.typed_dict_field(schema)
        optional = core_schema.typed_dict_field(core_schema.nullable_schema(schema), required=False)
        fields |= {n.rstrip("?"): optional if n.endswith("?") else needed for n in names.split()}
    return core_schema.typed_dict_schema(fields, extra_behavior="allow", config={"strict": True})
