"""Reads a request to `/v1/chat/completions`, and refuses what OpenAI would refuse."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from stoplab_ai.api import fields, model_request, schemas
from stoplab_ai.api.fields import ByType, Fields, Name, NonEmpty, TextOrList, WordOrObject
from stoplab_ai.api.model_request import NamedSchema, PlainFormat, Signature, TextPart, text_of
from stoplab_ai.conversation import Choice, Conversation, Message, Schema, ToolCall
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text


class _ChatText(TextPart):
    type: Literal["text"]


class _Refusal(Fields):
    type: Literal["refusal"]
    refusal: str


class _ChatAttachment(Fields):
    type: Literal["image_url", "input_audio", "file"]


class _Function(Fields):
    name: Name
    arguments: str


class _ToolCall(Fields):
    id: str
    type: Literal["function"]
    function: _Function


class _Instruction(Fields):
    role: Literal["system", "developer"]
    content: TextOrList[NonEmpty[ByType[_ChatText]]] | None = None
    name: str | None = None


class _User(Fields):
    role: Literal["user"]
    content: TextOrList[NonEmpty[ByType[_ChatText | _ChatAttachment]]] | None = None
    name: str | None = None


class _Assistant(Fields):
    role: Literal["assistant"]
    content: TextOrList[list[ByType[_ChatText | _Refusal]]] | None = None
    name: str | None = None
    refusal: str | None = None
    tool_calls: NonEmpty[ByType[_ToolCall]] | None = None
    function_call: _Function | None = None
    audio: dict[str, Any] | None = None


class _ToolResult(Fields):
    role: Literal["tool", "function"]
    content: TextOrList[NonEmpty[ByType[_ChatText]]] | None = None
    tool_call_id: str | None = None


_AnyMessage = _Instruction | _User | _Assistant | _ToolResult


class _WrappedTool(Fields):
    type: Literal["function"]
    function: Signature


class _CustomTool(Fields):
    type: Literal["custom"]
    custom: Signature


class _Named(Fields):
    name: str


class _WrappedChoice(Fields):
    type: Literal["function"]
    function: _Named


class _Allowance(Fields):
    mode: Literal["auto", "required"]
    tools: list[ByType[_WrappedChoice]]


class _WrappedAllowance(Fields):
    type: Literal["allowed_tools"]
    allowed_tools: _Allowance


class _WrappedSchema(Fields):
    type: Literal["json_schema"]
    json_schema: NamedSchema


class _StreamOptions(Fields):
    include_usage: bool | None = None


class ChatRequest(Fields):
    model: str = Field(min_length=1)
    messages: list[Annotated[_AnyMessage, Field(discriminator="role")]] = Field(min_length=1)
    tools: list[ByType[_WrappedTool | _CustomTool]] | None = Field(None, max_length=128)
    tool_choice: WordOrObject[Choice, ByType[_WrappedChoice | _WrappedAllowance]] | None = None
    parallel_tool_calls: bool | None = None
    response_format: ByType[PlainFormat | _WrappedSchema] | None = None
    stop: TextOrList[Annotated[list[str], Field(max_length=4)]] | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    n: int | None = Field(None, ge=1, le=128)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    temperature: float | None = Field(None, ge=0.0, le=2.0)
    top_p: float | None = Field(None, ge=0.0, le=1.0)
    frequency_penalty: float | None = Field(None, ge=-2.0, le=2.0)
    presence_penalty: float | None = Field(None, ge=-2.0, le=2.0)
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)
    logit_bias: dict[str, Any] | None = None
    metadata: dict[str, str] | None = None
    reasoning_effort: str | None = None
    seed: int | None = None
    store: bool | None = None
    user: str | None = None


_FOREIGN = {
    "input": "messages",
    "instructions": "messages",
    "max_output_tokens": "max_completion_tokens",
    "previous_response_id": "messages",
    "prompt": "messages",
    "system": "messages",
    "text": "response_format",
}
_WRAPPER = _(
    'A tool looks like {"type": "function", "function": {"name": ..., "description": ..., '
    '"parameters": ...}}.'
)
_PARTS = _('A list in content holds parts such as {"type": "text", "text": "Hello"}.')
_ADVICE = {
    "messages": _('It is a list such as [{"role": "user", "content": "Hello"}].'),
    "messages.content": fields.SERIALISE,
    "content.type": Text.join(_PARTS, fields.SERIALISE),
    "function.arguments": fields.ARGUMENTS_AS_TEXT,
    "tools.type": _WRAPPER,
    "tools.function": _WRAPPER,
}


def read(data: dict[str, Any]) -> tuple[ChatRequest, Conversation]:
    fields.refuse_misnamed(ChatRequest, data, _FOREIGN)
    request = fields.validated(ChatRequest, data, _ADVICE)
    if request.stream_options is not None and not request.stream:
        raise model_request.needs("stream_options", '"stream": true')
    if request.top_logprobs and not request.logprobs:
        raise model_request.needs("top_logprobs", '"logprobs": true')
    for param in ("tool_choice", "parallel_tool_calls"):
        if getattr(request, param) is not None and not request.tools:
            raise model_request.needs(param, "tools")
    messages = tuple(_message(index, message) for index, message in enumerate(request.messages))
    _require_calls_answered(request.messages)
    tools = tuple(
        tool.function.as_tool(f"tools[{index}].function.parameters")
        for index, tool in enumerate(request.tools or ())
        if isinstance(tool, _WrappedTool)
    )
    choice, allowed = _choice(request)
    model_request.require_offered(allowed or (), tools)
    return request, Conversation(
        model=request.model,
        messages=messages,
        tools=tools,
        tool_choice=choice,
        allowed=allowed,
        parallel=request.parallel_tool_calls is not False,
        output=_output_schema(request, messages),
        stop=(request.stop,) if isinstance(request.stop, str) else tuple(request.stop or ()),
        max_tokens=request.max_completion_tokens or request.max_tokens,
    )


def _choice(request: ChatRequest) -> tuple[Choice, tuple[str, ...] | None]:
    choice = request.tool_choice or "auto"
    if isinstance(choice, _WrappedChoice):
        return "required", (choice.function.name,)
    if isinstance(choice, _WrappedAllowance):
        allowance = choice.allowed_tools
        return allowance.mode, tuple(tool.function.name for tool in allowance.tools)
    return choice, None


def _message(index: int, message: _AnyMessage) -> Message:
    content = None if message.content is None else text_of(message.content)
    if isinstance(message, _Assistant):
        made = message.tool_calls or ()
        if content is not None or made or message.function_call or message.refusal or message.audio:
            calls = tuple(ToolCall(c.id, c.function.name, c.function.arguments) for c in made)
            return Message("assistant", content or "", calls)
    if content is None:
        param = f"messages.[{index}].content"
        text = _("{param} is missing or null. Give it a string, even an empty one.", param=param)
        raise ApiError(text, param=param)
    if isinstance(message, _ToolResult):
        return Message("tool", content, call_id=message.tool_call_id)
    return Message("user" if isinstance(message, _User) else "system", content)


def _require_calls_answered(messages: Sequence[_AnyMessage]) -> None:
    """Require one tool message for each call, in any order, before any other message."""
    asked: set[str] = set()
    waiting: set[str] = set()
    caller = 0
    for index, message in enumerate(messages):
        if message.role == "tool":
            _require_an_open_call(index, message.tool_call_id, asked, waiting)
            waiting.discard(message.tool_call_id)
        elif waiting:
            raise _unanswered(waiting, index)
        else:
            calls = message.tool_calls if isinstance(message, _Assistant) else None
            asked = {call.id for call in calls or ()}
            waiting, caller = set(asked), index
    if waiting:
        raise _unanswered(waiting, caller)


def _require_an_open_call(index: int, call: str | None, asked: set[str], waiting: set[str]) -> None:
    if call is None:
        text = _("A tool message needs tool_call_id: the id of the call that it answers.")
    elif not asked:
        text = _(
            "A tool message must follow the assistant message that has its call in tool_calls. "
            "Add the model's message to the history first, and then the results."
        )
        raise ApiError(text, param=f"messages.[{index}].role")
    elif call not in asked:
        text = _(
            "The assistant message above has no call with the id {id}. Use one of its ids: {ids}.",
            id=call,
            ids=", ".join(sorted(asked)),
        )
    elif call not in waiting:
        text = _("The call {id} is answered twice. Send one tool message for each call.", id=call)
    else:
        return
    raise ApiError(text, param=f"messages.[{index}].tool_call_id")


def _unanswered(waiting: set[str], index: int) -> ApiError:
    text = _(
        "These tool calls have no answer: {ids}. Right after an assistant message with tool_calls, "
        'add one {{"role": "tool", "tool_call_id": ..., "content": ...}} for each call, '
        "also for a call that failed.",
        ids=", ".join(sorted(waiting)),
    )
    return ApiError(text, param=f"messages.[{index}].role")


def _output_schema(request: ChatRequest, messages: Sequence[Message]) -> Schema | None:
    wanted = request.response_format
    if isinstance(wanted, _WrappedSchema):
        named = wanted.json_schema
        schemas.require_valid(named.definition, named.strict, "response_format", code=None)
        return named.definition or {}
    if wanted and wanted.type == "json_object":
        model_request.require_the_word_json(messages, "messages")
        return {}
    return None
