"""Fills a schema with values from the question, and else from an earlier tool's result."""

import json
import re
from contextlib import suppress
from typing import Any

from stoplab_ai.conversation import Schema
from stoplab_ai.unscripted.entities import Clues
from stoplab_ai.unscripted.json_schema import Shape
from stoplab_ai.unscripted.synonyms import ideas
from stoplab_ai.words import has_any, words

_NUMERIC = ("integer", "number")
_SEARCHES = {"query", "q", "question", "search", "topic", "keyword", "keywords", "consulta"}
_PROSE = {"answer", "body", "content", "input", "message", "prompt", "response", "subject"}
_PROSE |= {"summary", "task", "text", "mensaje", "respuesta", "texto"}
_KINDS = {
    "email": ("email", "recipient", "correo"),
    "url": ("url", "uri", "link"),
    "date": ("date", "fecha"),
    "time": ("time", "hora"),
    "code": ("id", "sku", "path", "file", "filename", "number", "ref", "reference"),
}
_SWITCHES = ("on", "enabled", "enable", "active", "state", "encendida", "encendido")
_ON = ("on", "enable", "true", "activa", "enciende")
_OFF = ("off", "disable", "false", "no", "not", "without", "apaga", "desactiva", "sin")
_WORDED = ("quoted", "name", "email", "url", "code", "date", "time")
_SUM = re.compile(r"[-(]{0,5}\d[\d\s.()]{0,40}(?:[-+*/%]{1,2}[\d\s.()]{1,40})+(?<![\s.])")
_MAX_VALUES, _MAX_DEPTH, _PATTERN_COST = 300, 8, 30


class Filler:
    def __init__(
        self, clues: Clues, earlier: str = "", *, about: str = "", said: str = "", fed: bool = True
    ) -> None:
        """`earlier` is a result to draw on, `about` a tool's description, and `said` an answer.

        Unless it is `fed`, it takes the question's leftover words before any part of the result.
        """
        self._clues, self._about, self._fed = clues, about, fed
        self._prose = said or earlier or clues.text
        self._fields = _fields_of(earlier)
        self._heard = Clues(" ".join(str(value) for _key, value in self._fields)[:1000])
        self._room = _MAX_VALUES

    def fill(self, schema: Schema) -> dict[str, Any]:
        return self._object(Shape(schema, schema), 0)

    def stated(self, shape: Shape, name: str, *, labelled: bool = False) -> Any:
        """The value that the question gives outright, or None."""
        clues, label = self._clues, name if labelled else None
        if shape.options:
            said = (o for o in shape.options[:200] if self._mentions(str(o)[:100]))
            return None if labelled else next(said, None)
        if shape.type in _NUMERIC:
            clue = clues.take(["number"], label)
            return clue and shape.number(clue.number)
        if shape.type == "boolean":
            spoken = words(clues.text)
            is_a_switch = name.lower() in _SWITCHES and has_any(spoken, (*_ON, *_OFF))
            return not has_any(spoken, _OFF) if is_a_switch or self._mentions(name) else None
        if shape.type != "string":
            return None
        if shape.get("pattern", str) and self._room > 0:
            self._room -= _PATTERN_COST
            tokens = (token.strip(".,;:!?¿\"'") for token in clues.text.split()[:30])
            return shape.first_match(filter(None, tokens))
        if "sql" in words(f"{name} {shape.get('description', str) or ''}"[:500]) or (
            name == "query" and "sql" in words(self._about)
        ):
            return self._sql()
        if "calculate" in ideas(name[:100]) and (found := _SUM.search(clues.text)):
            return found[0]
        clue = clues.take(_kinds_for(shape, name), label)
        return clue and shape.text(clue.text)

    def _object(self, shape: Shape, depth: int) -> dict[str, Any]:
        properties, required = shape.properties, shape.required
        values = {
            name: self.stated(inner, name, labelled=True) for name, inner in properties.items()
        }
        numbers = [n for n in required if values[n] is None and properties[n].type in _NUMERIC]
        if len(numbers) > self._clues.count("number"):  # As in "then divide it by 2".
            values[numbers[0]] = self._inherited(properties[numbers[0]], numbers[0])
        for name, inner in properties.items():
            needed = name in required and not inner.nullable
            if values[name] is None and (needed or inner.type not in _NUMERIC):
                values[name] = self.stated(inner, name)
            if values[name] is None and name in required:
                values[name] = self._made_up(inner, name, depth + 1)
        return {n: value for n, value in values.items() if value is not None or n in required}

    def _inherited(self, shape: Shape, name: str, *, any_field: bool = True) -> Any:
        """The field of the earlier result that is named most like this one."""

        def likeness(key: str) -> tuple[bool, bool, int]:
            short, long = sorted((key.lower(), name.lower()), key=len)
            alike = len(short) > 2 and long.startswith(short.replace("lng", "lon"))
            return short == long, alike, len(set(ideas(key)) & set(ideas(name[:100])))

        numeric = shape.type in _NUMERIC
        usable = [f for f in self._fields if not numeric or isinstance(f[1], int | float)]
        best = max(usable, key=lambda field: likeness(field[0]), default=None)
        if not best or shape.type not in (*_NUMERIC, "string"):
            return None
        if not (any_field or any(likeness(best[0]))):
            return None
        value = shape.number(best[1]) if numeric else shape.text(str(best[1]))
        return value if value in (shape.options or [value]) else None

    def _made_up(self, shape: Shape, name: str, depth: int) -> Any:
        """A value for a required field that the question does not give outright."""
        self._room -= 1
        prose, search = (bool(names & set(words(name))) for names in (_PROSE, _SEARCHES))
        if (value := self._inherited(shape, name, any_field=False)) is not None and not prose:
            return value
        kinds = _kinds_for(shape, name) if shape.type == "string" else ()
        if len(kinds) == 1 and not (prose or search) and (clue := self._heard.take(kinds)):
            return shape.text(clue.text)
        if shape.get("default") is not None:
            return shape.get("default")
        if shape.nullable or self._room < 0 or depth > _MAX_DEPTH:
            return None
        if shape.options:
            return shape.options[0]
        if shape.type == "object":
            return self._object(shape, depth)
        if shape.type == "array":
            return self._array(shape, name, depth)
        if shape.type in _NUMERIC:
            return value if (value := self._inherited(shape, name)) is not None else shape.number(1)
        if shape.type != "string":
            return False if shape.type == "boolean" else None
        if shape.sample:
            return shape.sample
        if prose:
            return shape.text(self._prose)
        has_its_own = self._clues.topics and not self._fed
        if not has_its_own and (value := self._inherited(shape, name)) is not None:
            return value
        if search:
            return shape.text(self._search_terms())
        clue, topics = self._clues.take((*_WORDED, "number")), self._clues.topics
        return shape.text(clue.text if clue else topics.pop() if topics else self._clues.text)

    def _array(self, shape: Shape, name: str, depth: int) -> list[Any]:
        if fixed := shape.get("prefixItems", list):
            return [self._item(shape.inner(item), name, depth) for item in fixed[:20]]
        item, clues = shape.inner(shape.get("items")), self._clues
        if item.options:
            values = [option for option in item.options[:200] if self._mentions(str(option)[:100])]
        elif item.type == "string" and not (item.sample or item.get("pattern")):
            stated = [self.stated(item, name) for _clue in range(clues.count(*_WORDED))]
            values = [value for value in stated if value] or list(
                map(item.text, clues.listed(clues.topics) or clues.topics)
            )
        else:
            count = clues.count("number") if item.type in _NUMERIC else depth < 3
            values = [self._item(item, name, depth) for _value in range(count)]
        while len(values) < shape.size("minItems", 0) and self._room > 0:
            values.append(self._item(item, name, depth))
        return values[: shape.size("maxItems", len(values))]

    def _item(self, shape: Shape, name: str, depth: int) -> Any:
        self._room -= 1
        value = self.stated(shape, name)
        return self._made_up(shape, name, depth + 1) if value is None else value

    def _mentions(self, text: str) -> bool:
        wanted = ideas(text[:100])
        if not wanted:
            return text.isdigit() and text in words(self._clues.text)
        return set(wanted) <= set(self._clues.ideas)

    def _search_terms(self) -> str:
        terms = re.split(r"(?i)\b(?:about|for|sobre)\s", self._clues.text, maxsplit=1)[-1]
        return terms.strip(" .?¿!")

    def _sql(self) -> str:
        """A statement that the question quotes, or else a look at the table that it names."""
        if quoted := re.search(r"(?s)\bSELECT\b[^`\"]*", self._clues.text):
            return quoted[0].strip(" .?")
        said = words(self._about)
        plurals = (w for w in said if w.endswith("s") and self._mentions(w))
        table = next(plurals, "sqlite_master")
        if "count" in self._clues.ideas:
            return f"SELECT COUNT(*) FROM {table}"
        return f"SELECT * FROM {table} LIMIT 5"


def _kinds_for(shape: Shape, name: str) -> tuple[str, ...]:
    """The kinds of clue that can be the value of a text field."""
    said = words(re.sub("(?=[A-Z])", " ", name) + f" {shape.get('format', str) or ''}"[:20])
    if (_PROSE | _SEARCHES) & set(said):
        return ("quoted",)
    if shape.sample and shape.get("format") not in ("email", "uri", "date"):
        return ()
    for kind, names in _KINDS.items():
        if set(names) & set(said):
            return ("code", "number", "quoted") if kind == "code" else (kind,)
    return _WORDED


def _fields_of(result: str) -> list[tuple[str, Any]]:
    """The plain values in a result, each with its key. Text that is no JSON gives its clues."""
    if not result:
        return []
    fields: list[tuple[str, Any]] = []
    # Some frameworks send a result as Python prints it.
    for spelling in (result, result.replace("'", '"')):
        with suppress(ValueError, RecursionError):
            waiting = [("", json.loads(spelling))]
            for key, value in waiting:
                if isinstance(value, dict | list):
                    waiting += (
                        value.items() if isinstance(value, dict) else [(key, v) for v in value]
                    )
                elif isinstance(value, str) or (type(value) in (int, float) and abs(value) < 1e18):
                    fields.append((key[:100], value))
            return fields[:50]
    clues = Clues(result[:500]).left
    numbers = [("", clue.number) for clue in clues if clue.kind == "number"]
    worded = [("", clue.text) for clue in reversed(clues) if clue.kind != "number"]
    return [*([("", result)] if len(result.split()) <= 3 else worded), *numbers]
