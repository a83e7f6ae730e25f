"""What both endpoints share: the interface of a valid request, and the parts that look alike."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol

from pydantic import Field

from stoplab_ai.api import schemas
from stoplab_ai.api.fields import Fields, Name
from stoplab_ai.conversation import Conversation, Message, Reply, Schema, Tool
from stoplab_ai.exchange import ApiError, Response
from stoplab_ai.journal import Stored
from stoplab_ai.messages import _
from stoplab_ai.tokens import Usage


class ModelRequest(Protocol):
    conversation: Conversation

    def write(self, reply: Reply, usage: Usage) -> tuple[Response, Stored | None]:
        """Return the response, and what to store if a later request may continue from it."""

    def parse_upstream(self, parts: list[Any]) -> tuple[Reply, Usage, Stored | None]:
        """Read a real model's reply from its one JSON body, or from the events of its stream."""


class TextPart(Fields):
    text: str


class PlainFormat(Fields):
    type: Literal["text", "json_object"]


class NamedSchema(Fields):
    name: Name
    definition: Schema | None = Field(None, alias="schema")
    strict: bool | None = None


class Signature(Fields):
    name: Name
    description: str | None = None
    parameters: Schema | None = None
    strict: bool | None = None

    def as_tool(self, param: str) -> Tool:
        schemas.require_valid(self.parameters, self.strict, param, "invalid_function_parameters")
        return Tool(self.name, self.description or "", self.parameters or {})


def text_of(content: str | Iterable[Fields]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.text for part in content if isinstance(part, TextPart))


def require_the_word_json(messages: Iterable[Message], param: str) -> None:
    if not any("json" in message.text.lower() for message in messages):
        text = _(
            "JSON mode needs the word JSON somewhere in {param}. Tell the model to answer in JSON.",
            param=param,
        )
        raise ApiError(text, param=param)


def require_offered(names: Iterable[str], tools: Iterable[Tool]) -> None:
    if unknown := set(names) - {tool.name for tool in tools}:
        text = _(
            "tool_choice names {name}, which is not in tools. Offer it, or choose another.",
            name=min(unknown),
        )
        raise ApiError(text, param="tool_choice", code="invalid_value")


def needs(param: str, other: str) -> ApiError:
    """Return the error for an option that was sent without the option that it depends on."""
    text = _(
        "{param} is allowed only together with {other}. Add the one, or leave out the other.",
        param=param,
        other=other,
    )
    return ApiError(text, param=param)
