"""Builds values that fit a schema, from the question or else from an earlier tool's result."""

import json
import re
from contextlib import suppress
from typing import Any

from stoplab_ai.conversation import Schema
from stoplab_ai.unscripted.entities import Entities, leads_of
from stoplab_ai.unscripted.json_schema import SchemaView
from stoplab_ai.unscripted.synonyms import terms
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
_NAME_KINDS = ("quoted", "name", "email", "url", "code")
_TEXT_KINDS = (*_NAME_KINDS, "date", "time")
_SUM = re.compile(r"[-(]{0,5}\d[\d\s.()]{0,40}(?:[-+*/%]{1,2}[\d\s.()]{1,40})+(?<![\s.])")
_MAX_VALUES, _MAX_DEPTH, _PATTERN_COST = 300, 8, 30


class ArgumentBuilder:
    def __init__(
        self,
        question: Entities,
        earlier: str = "",
        *,
        about: str = "",
        answer: str = "",
        chained: bool = True,
    ) -> None:
        """`earlier` is a tool's result, `about` a tool's description, and `answer` a reply's text.

        If the call is not `chained`, the question's leftover words are preferred to the result.
        """
        self._question, self._about, self._chained = question, about, chained
        self._prose = answer or earlier or question.text
        self._fields = _fields_of(earlier)
        self._in_result = Entities(" ".join(str(value) for _key, value in self._fields)[:1000])
        self._budget = _MAX_VALUES

    def build(self, root: Schema) -> dict[str, Any]:
        return self._object(SchemaView(root, root), 0)

    def stated(self, schema: SchemaView, name: str, *, labelled: bool = False) -> Any:
        """Return the value that the question states. If `labelled`, it must stand by its name."""
        entities, label = self._question, name if labelled else None
        if schema.options:
            mentioned = (o for o in schema.options[:200] if self._mentions(str(o)[:100]))
            return None if labelled else next(mentioned, None)
        if schema.type in _NUMERIC:
            entity = entities.take(["number"], label)
            return entity and schema.number(entity.number)
        if schema.type == "boolean":
            spoken = words(entities.text)
            is_a_switch = name.lower() in _SWITCHES and has_any(spoken, (*_ON, *_OFF))
            return not has_any(spoken, _OFF) if is_a_switch or self._mentions(name) else None
        if schema.type != "string":
            return None
        if schema.get("pattern", str) and self._budget > 0:
            self._budget -= _PATTERN_COST
            tokens = (token.strip(".,;:!?¿\"'") for token in entities.text.split()[:30])
            return schema.first_match(filter(None, tokens))
        if "sql" in words(f"{name} {schema.get('description', str) or ''}"[:500]) or (
            name == "query" and "sql" in words(self._about)
        ):
            return self._sql()
        if "calculate" in terms(name[:100]) and (found := _SUM.search(entities.text)):
            return found[0]
        entity = entities.take(_kinds_for(schema, name), label)
        return entity and schema.text(entity.text)

    def _object(self, schema: SchemaView, depth: int) -> dict[str, Any]:
        properties, required = schema.properties, schema.required
        values = {
            name: self.stated(inner, name, labelled=True) for name, inner in properties.items()
        }
        numbers = [n for n in required if values[n] is None and properties[n].type in _NUMERIC]
        if len(numbers) > self._question.count("number"):  # As in "then divide it by 2".
            values[numbers[0]] = self._from_result(properties[numbers[0]], numbers[0])
        for name, inner in properties.items():
            needed = name in required and not inner.nullable
            if values[name] is None and (needed or inner.type not in _NUMERIC):
                values[name] = self.stated(inner, name)
            if values[name] is None and name in required:
                values[name] = self._made_up(inner, name, depth + 1)
        return {n: value for n, value in values.items() if value is not None or n in required}

    def _from_result(self, schema: SchemaView, name: str, *, any_field: bool = True) -> Any:
        """Return the value of the earlier result's field whose name is most like this one."""

        def likeness(key: str) -> tuple[bool, bool, int]:
            short, long = sorted((key.lower(), name.lower()), key=len)
            alike = len(short) > 2 and long.startswith(short.replace("lng", "lon"))
            return short == long, alike, len(set(terms(key)) & set(terms(name[:100])))

        numeric = schema.type in _NUMERIC
        usable = [f for f in self._fields if not numeric or isinstance(f[1], int | float)]
        best = max(usable, key=lambda field: likeness(field[0]), default=None)
        if not best or schema.type not in (*_NUMERIC, "string"):
            return None
        if not (any_field or any(likeness(best[0]))):
            return None
        value = schema.number(best[1]) if numeric else schema.text(str(best[1]))
        return value if value in (schema.options or [value]) else None

    def _made_up(self, schema: SchemaView, name: str, depth: int) -> Any:
        """Find or invent a value for a required field that the question does not state."""
        self._budget -= 1
        prose, search = (bool(names & set(words(name))) for names in (_PROSE, _SEARCHES))
        if (value := self._from_result(schema, name, any_field=False)) is not None and not prose:
            return value
        kinds = _kinds_for(schema, name) if schema.type == "string" else ()
        if len(kinds) == 1 and not (prose or search) and (entity := self._in_result.take(kinds)):
            return schema.text(entity.text)
        if schema.get("default") is not None:
            return schema.get("default")
        if schema.nullable or self._budget < 0 or depth > _MAX_DEPTH:
            return None
        if schema.options:
            return schema.options[0]
        if schema.type == "object":
            return self._object(schema, depth)
        if schema.type == "array":
            return self._array(schema, name, depth)
        if schema.type in _NUMERIC:
            value = self._from_result(schema, name)
            return schema.number(1) if value is None else value
        if schema.type != "string":
            return False if schema.type == "boolean" else None
        if schema.sample:
            return schema.sample
        if prose:
            return schema.text(self._prose)
        has_its_own = self._question.topics and not self._chained
        if not has_its_own and (value := self._from_result(schema, name)) is not None:
            return value
        if search:
            return schema.text(self._search_query())
        if topic := self._question.take_topic_after(leads_of(name[:100])):
            return schema.text(topic)
        entity, topics = self._question.take((*_TEXT_KINDS, "number")), self._question.topics
        if entity:
            return schema.text(entity.text)
        return schema.text(topics.pop() if topics else self._question.text)

    def _array(self, schema: SchemaView, name: str, depth: int) -> list[Any]:
        if fixed := schema.get("prefixItems", list):
            return [self._item(schema.inner(item), name, depth) for item in fixed[:20]]
        item, entities = schema.inner(schema.get("items")), self._question
        if item.options:
            values = [option for option in item.options[:200] if self._mentions(str(option)[:100])]
        elif item.type == "string" and not (item.sample or item.get("pattern")):
            stated = [self.stated(item, name) for _entity in range(entities.count(*_TEXT_KINDS))]
            values = [value for value in stated if value]
            if not values:
                values = list(map(item.text, entities.listed(entities.topics) or entities.topics))
        else:
            count = entities.count("number") if item.type in _NUMERIC else depth < 3
            values = [self._item(item, name, depth) for _value in range(count)]
        while len(values) < schema.size("minItems", 0) and self._budget > 0:
            values.append(self._item(item, name, depth))
        return values[: schema.size("maxItems", len(values))]

    def _item(self, schema: SchemaView, name: str, depth: int) -> Any:
        self._budget -= 1
        value = self.stated(schema, name)
        return self._made_up(schema, name, depth + 1) if value is None else value

    def _mentions(self, text: str) -> bool:
        wanted = terms(text[:100])
        if not wanted:
            return text.isdigit() and text in words(self._question.text)
        return set(wanted) <= set(self._question.terms)

    def _search_query(self) -> str:
        query = re.split(r"(?i)\b(?:about|for|sobre)\s", self._question.text, maxsplit=1)[-1]
        return query.strip(" .?¿!")

    def _sql(self) -> str:
        """Return the SELECT that the question quotes, or else one for the table that it names."""
        if quoted := re.search(r"(?s)\bSELECT\b[^`\"]*", self._question.text):
            return quoted[0].strip(" .?")
        said = words(self._about)
        plurals = (w for w in said if w.endswith("s") and self._mentions(w))
        table = next(plurals, "sqlite_master")
        if "count" in self._question.terms:
            return f"SELECT COUNT(*) FROM {table}"
        return f"SELECT * FROM {table} LIMIT 5"


def _kinds_for(schema: SchemaView, name: str) -> tuple[str, ...]:
    """Return the kinds of entity that can be the value of a text field."""
    said = words(re.sub("(?=[A-Z])", " ", name) + f" {schema.get('format', str) or ''}"[:20])
    if (_PROSE | _SEARCHES) & set(said):
        return ("quoted",)
    if schema.sample and schema.get("format") not in ("email", "uri", "date"):
        return ()
    for kind, names in _KINDS.items():
        if set(names) & set(said):
            return ("code", "number", "quoted") if kind == "code" else (kind,)
    return _NAME_KINDS if leads_of(name[:100]) else _TEXT_KINDS


def _fields_of(result: str) -> list[tuple[str, Any]]:
    """Return a result's plain values with their keys, or its entities if it is not JSON."""
    if not result:
        return []
    fields: list[tuple[str, Any]] = []
    # Some frameworks send a result as Python prints it.
    for spelling in (result, result.replace("'", '"')):
        with suppress(ValueError, RecursionError):
            waiting = [("", json.loads(spelling))]
            for key, value in waiting:
                if isinstance(value, dict):
                    waiting += value.items()
                elif isinstance(value, list):
                    waiting += [(key, item) for item in value]
                elif isinstance(value, str) or (type(value) in (int, float) and abs(value) < 1e18):
                    fields.append((key[:100], value))
            return fields[:50]
    entities = Entities(result[:500]).unused
    numbers = [("", entity.number) for entity in entities if entity.kind == "number"]
    worded = [("", entity.text) for entity in reversed(entities) if entity.kind != "number"]
    return [*([("", result)] if len(result.split()) <= 3 else worded), *numbers]
