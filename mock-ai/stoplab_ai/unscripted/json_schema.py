"""Reads a JSON schema that may be malformed, and adjusts values so that they fit it."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from stoplab_ai.api.schemas import target_of
from stoplab_ai.conversation import Schema

_CHOICES = ("anyOf", "oneOf", "allOf")
_MAX_HOPS = 8
_MAX_LENGTH = 2000
_FORMATS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "duration": "P1D",
    "email": "someone@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "00:00:00Z",
    "uri": "https://example.com",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


class SchemaView:
    """One schema, with `$ref` followed and the first branch of any choice taken."""

    def __init__(self, schema: Any, root: Schema) -> None:
        self._root, self.nullable = root, False
        self._schema: Schema = schema if isinstance(schema, dict) else {}
        for _hop in range(_MAX_HOPS):
            if self._schema.keys().isdisjoint(("$ref", *_CHOICES)):
                break
            self._schema = self._resolved(dict(self._schema))
        types = self.get("type", list) or [self.get("type", str)]
        self.nullable |= "null" in types
        implied = "object" if "properties" in self._schema else "string"
        self.type = next((t for t in types if t and t != "null"), "null" if types[0] else implied)
        self.options = (
            [self._schema["const"]] if "const" in self._schema else self.get("enum", list)
        )

    def _resolved(self, schema: Schema) -> Schema:
        inner = target_of(schema.pop("$ref", None), self._root)
        for key in _CHOICES:
            if inner is None and isinstance(branches := schema.pop(key, None), list):
                real = [b for b in branches if isinstance(b, dict) and b.get("type") != "null"]
                self.nullable |= len(real) < len(branches)
                inner = real[0] if real else {"type": "null"}
        return {**inner, **schema} if isinstance(inner, dict) else schema

    def get(self, key: str, kind: Any = object) -> Any:
        value = self._schema.get(key)
        return value if isinstance(value, kind) else None

    def inner(self, schema: Any) -> "SchemaView":
        return SchemaView(schema, self._root)

    @cached_property
    def required(self) -> list[str]:
        return [name for name in self.get("required", list) or () if isinstance(name, str)][:100]

    @property
    def properties(self) -> dict[str, "SchemaView"]:
        """Return the properties, with the required ones first."""
        listed = self.get("properties", dict) or {}
        names = dict.fromkeys([*(n for n in listed if n in self.required), *self.required, *listed])
        return {name: self.inner(listed.get(name)) for name in list(names)[:100]}

    def size(self, key: str, otherwise: int) -> int:
        size = self.get(key, int)
        return otherwise if size is None else max(0, min(size, _MAX_LENGTH))

    def number(self, value: float) -> float:
        """Return the nearest number that the schema allows."""
        whole = self.type == "integer"
        step = self._bound("multipleOf", 0) or float(whole)
        above, below = self._bound("exclusiveMinimum", -1e18), self._bound("exclusiveMaximum", 1e18)
        margin = step or min(1, (min(below, self._bound("maximum", 1e18)) - above) / 2)
        low, high = self._bound("minimum", -1e18), self._bound("maximum", 1e18)
        value = min(max(value, low), high)
        value = above + margin if value <= above else value
        value = max(below - margin, low) if value >= below else value
        if step > 1e-9:
            value = round(value / step) * step
            value += step if value < low else -step if value > high else 0
        return int(value) if whole or value == int(value) else value

    def text(self, value: str) -> str:
        return value[: self.size("maxLength", _MAX_LENGTH)].ljust(self.size("minLength", 0), ".")

    def first_match(self, values: Iterable[str]) -> str | None:
        """Return the first value to match `pattern`. Pydantic matches any in linear time."""
        with suppress(SchemaError):
            validator = SchemaValidator(core_schema.str_schema(pattern=self.get("pattern")[:200]))
            return next(filter(validator.isinstance_python, values), None)
        return None

    @property
    def sample(self) -> str | None:
        return _FORMATS.get(self.get("format", str))

    def _bound(self, key: str, otherwise: float) -> float:
        bound = self.get(key, int | float)
        usable = bound is not None and abs(bound) < 1e18 and math.isfinite(bound)
        return float(bound) if usable else otherwise
