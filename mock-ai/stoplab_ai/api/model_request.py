"""What the mock needs of a valid request, whichever endpoint it came to."""

from collections.abc import Iterable
from typing import Any, Protocol

from stoplab_ai.conversation import Conversation, Message, Reply, Tool
from stoplab_ai.exchange import ApiError, Response
from stoplab_ai.journal import Stored
from stoplab_ai.messages import _
from stoplab_ai.tokens import Usage


class ModelRequest(Protocol):
    @property
    def conversation(self) -> Conversation: ...

    def write(self, reply: Reply, usage: Usage) -> tuple[Response, Stored | None]:
        """The response, and what to keep if a later request may continue from it."""

    def parse_upstream(self, parts: list[Any]) -> tuple[Reply, Usage, Stored | None]:
        """What a real model said, from its one JSON body or the events of its stream."""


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
    text = _(
        "{param} is allowed only together with {other}. Add the one, or leave out the other.",
        param=param,
        other=other,
    )
    return ApiError(text, param=param)
