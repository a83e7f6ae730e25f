"""Tells from a tool's name and schema what it can do, and makes arguments that fit the schema."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from stoplab_ai.conversation import Tool
from stoplab_ai.unscripted.json_schema import SchemaView
from stoplab_ai.words import words

_PARAMETERS = {
    "path": "path filepath file filename targetfile relativepath",
    "old": "old oldstring oldstr oldtext oldcontent search searchtext find",
    "new": "new newstring newstr newtext newcontent replace replacetext replacement",
    "content": "content contents text filetext",
    "command": "command cmd commandline script",
    "answer": "answer result message summary response",
}
_FOLDERS = ("workdir", "cwd", "directory", "dir", "workingdirectory")
_UNFILLABLE = object()


@dataclass(frozen=True)
class Purpose:
    values: tuple[str, ...]
    """The tool takes these, each under one of its names in `_PARAMETERS`."""
    name: str
    """The words of the tool's name match this pattern, or those of a file tool's subcommand do."""


READ = Purpose(("path",), r"(read|view|cat|open)|.*\b(read|view|open|get) (text )?file.*|file read")
EDIT = Purpose(("path", "old", "new"), r".*\b(edit|replace|patch|update|modify)\b.*")
WRITE = Purpose(("path", "content"), r"write|.*\b(write|save) (to )?file|file write")
SHELL = Purpose(("command",), r"(sh|run|exec|execute)|.*\b(bash|shell|terminal|command|cmd)\b.*")
FINISH = Purpose(("answer",), r"final answer|attempt completion|finish")


@dataclass(frozen=True)
class Signature:
    """How to call one tool for one purpose."""

    tool: str
    parameters: Mapping[str, SchemaView]
    names: tuple[str, ...]
    """The parameters that take the purpose's values, in their order."""
    others: Mapping[str, Any]
    """Values for the other parameters that the tool requires."""

    def arguments(self, *values: str) -> dict[str, Any] | None:
        """Return the arguments, or nothing if the schema does not allow these values."""
        made: dict[str, Any] = {}
        for name, value in zip(self.names, values, strict=True):
            schema = self.parameters[name]
            if not _allows(schema, value):
                return None
            made[name] = ["sh", "-c", value] if schema.type == "array" else value
        return {**made, **self.others}


def signature_for(purpose: Purpose, tools: Iterable[Tool]) -> Signature | None:
    """Return the signature of the tool that serves the purpose. A shorter name is preferred."""
    found = (_signature(purpose, tool) for tool in sorted(tools, key=lambda t: len(t.name)))
    return next(filter(None, found), None)


def _signature(purpose: Purpose, tool: Tool) -> Signature | None:
    schema = SchemaView(tool.parameters, tool.parameters)
    parameters = schema.properties
    names = [name for value in purpose.values if (name := _parameter_for(value, parameters))]
    if len(names) < len(purpose.values):
        return None
    rest = {name: parameters[name] for name in schema.required if name not in names}
    subcommands = {
        name: option
        for name, parameter in rest.items()
        for option in reversed(parameter.options or ())
        if _is_named(purpose, option) and re.search("edit|file", tool.name, re.IGNORECASE)
    }
    others = {name: _filler(name, parameter) for name, parameter in rest.items()} | subcommands
    if _UNFILLABLE in others.values() or not (subcommands or _is_named(purpose, tool.name)):
        return None
    return Signature(tool.name, parameters, tuple(names), others)


def _is_named(purpose: Purpose, name: object) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:64])
    return bool(re.fullmatch(purpose.name, " ".join(words(spaced))))


def _parameter_for(value: str, parameters: Mapping[str, SchemaView]) -> str | None:
    types = ("string", "array") if value == "command" else ("string",)
    usable = {"".join(words(n)): n for n, p in parameters.items() if p.type in types}
    return next((usable[name] for name in _PARAMETERS[value].split() if name in usable), None)


def _allows(schema: SchemaView, value: str) -> bool:
    most = schema.get("maxLength", int)
    return (
        (schema.get("minLength", int) or 0) <= len(value)
        and (most is None or len(value) <= most)
        and (not schema.options or value in schema.options)
        and (not schema.get("pattern", str) or schema.first_match([value]) is not None)
    )


def _filler(name: str, schema: SchemaView) -> Any:
    """Return a harmless value for a required parameter that the model has no use for."""
    name = "".join(words(name))
    if (default := schema.get("default")) is not None:
        return default
    if schema.options:
        return schema.options[0]
    if schema.nullable:
        return None
    if schema.type == "boolean":
        return "entire" in name or "whole" in name
    if schema.type in ("integer", "number"):
        if re.search("offset|start", name):
            return schema.number(1 if "line" in name else 0)
        return schema.number(60_000 if re.search("time|limit|max|end", name) else 1)
    if schema.type == "array" and not schema.get("minItems"):
        return []
    text = schema.text("." if name in _FOLDERS else "A step of the task")
    return text if schema.type == "string" and _allows(schema, text) else _UNFILLABLE
