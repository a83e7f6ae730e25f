"""What both endpoints share: the interface of a valid request, and the parts that look alike."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from stoplab_ai.api import schemas
from stoplab_ai.conversation import Conversation, Message, Reply, Tool
from stoplab_ai.exchange import ApiError, Response
from stoplab_ai.messages import _
from stoplab_ai.scenario import Rule
from stoplab_ai.text import Text
from stoplab_ai.tokens import MAX_CONTEXT, Usage

NO_MODERATION = _("The mock moderates nothing. Leave out moderation.")


class ModelRequest(Protocol):
    conversation: Conversation
    one_call: bool
    """The reply has room for one tool call only."""
    unsupported: ApiError | None
    """Why only a real model can answer this request, if that is so."""

    def write(self, reply: Reply, usage: Usage, rule: Rule) -> Response:
        """Return the response, with the rule's delay, and store what the request wants stored."""

    def for_upstream(self, data: dict[str, Any]) -> dict[str, Any]:
        """Return the request as a server can use it that lacks what the mock has stored."""

    def parse_upstream(self, parts: list[Any]) -> tuple[Reply, Usage]:
        """Read a real model's reply from its one JSON body, or from the events of its stream."""


def tool_from(function: Mapping[str, Any], param: str) -> Tool:
    parameters, code = function.get("parameters"), "invalid_function_parameters"
    schemas.require_valid(parameters, function.get("strict"), f"{param}.parameters", code)
    return Tool(function["name"], function.get("description") or "", parameters or {})


def require_the_word_json(messages: Iterable[Message], param: str) -> None:
    if not any("json" in message.text.lower() for message in messages):
        text = _(
            "JSON mode needs the word JSON somewhere in {param}. Tell the model to answer in JSON.",
            param=param,
        )
        raise ApiError(text, param=param)


def require_offered(names: Iterable[str], tools: Iterable[Tool], param: str) -> None:
    if unknown := set(names) - {tool.name for tool in tools}:
        text = _(
            "{param} names {name}, which is not on offer. Offer it, or choose another.",
            param=param,
            name=min(unknown),
        )
        raise ApiError(text, param=param, code="invalid_value")


def require_one_of(names: Sequence[str], holder: Mapping[str, Any], param: str) -> None:
    if not any(holder.get(name) for name in names):
        text = _("{param} needs one of: {names}. Add it.", param=param, names=", ".join(names))
        raise ApiError(text, param=param, code="missing_required_parameter")


def unsupported(param: str, text: Text) -> ApiError:
    """Return the error for something that OpenAI does and the mock cannot."""
    return ApiError(text, param=param, code="unsupported_by_mock")


def too_long(count: int, param: str) -> ApiError:
    text = _(
        "The conversation has {count} tokens, and the model reads at most {most}. Shorten it.",
        count=count,
        most=MAX_CONTEXT,
    )
    return ApiError(text, param=param, code="context_length_exceeded")


def clash(param: str, other: str) -> ApiError:
    text = _(
        "{param} cannot be used with {other}. Leave out one of them.", param=param, other=other
    )
    return ApiError(text, param=param, code="mutually_exclusive_parameters")


def needs(param: str, other: str) -> ApiError:
    """Return the error for an option that was sent without the option that it depends on."""
    text = _(
        "{param} is allowed only together with {other}. Add the one, or leave out the other.",
        param=param,
        other=other,
    )
    return ApiError(text, param=param)
