"""What `/v1/chat/completions` accepts."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from stoplab_ai.api import schemas
from stoplab_ai.api.fields import (
    SERIALISE,
    Fields,
    Name,
    TextOrList,
    WordOrObject,
    refuse_slips,
    validated,
)
from stoplab_ai.api.model_request import needs, require_offered, require_the_word_json
from stoplab_ai.conversation import Choice, Conversation, Message, Schema, Tool, ToolCall
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text


class _Text(Fields):
    type: Literal["text"]
    text: str


class _Refusal(Fields):
    type: Literal["refusal"]
    refusal: str


class _Attachment(Fields):
    type: Literal["image_url", "input_audio", "file"]


_Plain = Annotated[_Text, Field(discriminator="type")]
_Shown = Annotated[_Text | _Attachment, Field(discriminator="type")]
_Said = Annotated[_Text | _Refusal, Field(discriminator="type")]


class _Function(Fields):
    name: Name
    arguments: str


class _Call(Fields):
    id: str
    type: Literal["function"]
    function: _Function


_Made = Annotated[_Call, Field(discriminator="type")]


class _Instruction(Fields):
    role: Literal["system", "developer"]
    content: TextOrList[Annotated[list[_Plain], Field(min_length=1)]] | None = None
    name: str | None = None


class _User(Fields):
    role: Literal["user"]
    content: TextOrList[Annotated[list[_Shown], Field(min_length=1)]] | None = None
    name: str | None = None


class _Assistant(Fields):
    role: Literal["assistant"]
    content: TextOrList[list[_Said]] | None = None
    name: str | None = None
    refusal: str | None = None
    tool_calls: Annotated[list[_Made], Field(min_length=1)] | None = None
    function_call: _Function | None = None
    audio: dict[str, Any] | None = None


class _Result(Fields):
    role: Literal["tool", "function"]
    content: TextOrList[Annotated[list[_Plain], Field(min_length=1)]] | None = None
    tool_call_id: str | None = None


_Message = _Instruction | _User | _Assistant | _Result


class _Signature(Fields):
    name: Name
    description: str | None = None
    parameters: Schema | None = None
    strict: bool | None = None


class _Tool(Fields):
    type: Literal["function"]
    function: _Signature


class _CustomTool(Fields):
    type: Literal["custom"]
    custom: _Signature


class _Named(Fields):
    name: str


class _Chosen(Fields):
    type: Literal["function"]
    function: _Named


_Choice = Annotated[_Chosen, Field(discriminator="type")]


class _Allowance(Fields):
    mode: Literal["auto", "required"]
    tools: list[_Choice]


class _Allowed(Fields):
    type: Literal["allowed_tools"]
    allowed_tools: _Allowance


class _NamedSchema(Fields):
    name: Name
    shape: Schema | None = Field(None, alias="schema")
    strict: bool | None = None


class _SchemaFormat(Fields):
    type: Literal["json_schema"]
    json_schema: _NamedSchema


class _PlainFormat(Fields):
    type: Literal["text", "json_object"]


class _StreamOptions(Fields):
    include_usage: bool | None = None


class ChatRequest(Fields):
    model: str = Field(min_length=1)
    messages: list[Annotated[_Message, Field(discriminator="role")]] = Field(min_length=1)
    tools: list[Annotated[_Tool | _CustomTool, Field(discriminator="type")]] | None = Field(
        None, max_length=128
    )
    tool_choice: (
        WordOrObject[
            Choice,
            Annotated[_Chosen | _Allowed, Field(discriminator="type")],
        ]
        | None
    ) = None
    parallel_tool_calls: bool | None = None
    response_format: Annotated[_PlainFormat | _SchemaFormat, Field(discriminator="type")] | None = (
        None
    )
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


_KNOWN = frozenset(ChatRequest.model_fields)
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
_ADVICE = {
    "messages": _('It is a list such as [{"role": "user", "content": "Hello"}].'),
    "messages.content": SERIALISE,
    "content.type": Text.join(
        _('A list in content holds parts such as {"type": "text", "text": "Hello"}.'), SERIALISE
    ),
    "function.arguments": _("Send the arguments back as the model gave them: as JSON text."),
    "tools.type": _WRAPPER,
    "tools.function": _WRAPPER,
}


def read(data: dict[str, Any]) -> tuple[ChatRequest, Conversation]:
    """Raises `ApiError` for a request that OpenAI would refuse."""
    refuse_slips(data, _KNOWN, _FOREIGN)
    request = validated(ChatRequest, data, _ADVICE)
    if request.stream_options is not None and not request.stream:
        raise needs("stream_options", '"stream": true')
    if request.top_logprobs and not request.logprobs:
        raise needs("top_logprobs", '"logprobs": true')
    for param in ("tool_choice", "parallel_tool_calls"):
        if getattr(request, param) is not None and not request.tools:
            raise needs(param, "tools")
    messages = tuple(_message(index, message) for index, message in enumerate(request.messages))
    _require_calls_answered(request.messages)
    tools = tuple(
        _tool(n, t.function) for n, t in enumerate(request.tools or ()) if t.type == "function"
    )
    choice, allowed = _choice(request)
    require_offered(allowed or (), tools)
    return request, Conversation(
        model=request.model,
        messages=messages,
        tools=tools,
        tool_choice=choice,
        allowed=allowed,
        parallel=request.parallel_tool_calls is not False,
        output=_output(request, messages),
        stop=(request.stop,) if isinstance(request.stop, str) else tuple(request.stop or ()),
        max_tokens=request.max_completion_tokens or request.max_tokens,
    )


def _choice(request: ChatRequest) -> tuple[Choice, tuple[str, ...] | None]:
    choice = request.tool_choice or "auto"
    if isinstance(choice, _Chosen):
        return "required", (choice.function.name,)
    if isinstance(choice, _Allowed):
        allowance = choice.allowed_tools
        return allowance.mode, tuple(tool.function.name for tool in allowance.tools)
    return choice, None


def _message(index: int, message: _Message) -> Message:
    content = message.content
    if isinstance(content, list):
        content = "\n".join(part.text for part in content if isinstance(part, _Text))
    if isinstance(message, _Assistant):
        calls = (
            ToolCall(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or ()
        )
        if content is not None or any(
            (message.tool_calls, message.function_call, message.refusal, message.audio)
        ):
            return Message("assistant", content or "", tuple(calls))
    if content is None:
        param = f"messages.[{index}].content"
        text = _("{param} is missing or null. Give it a string, even an empty one.", param=param)
        raise ApiError(text, param=param)
    if isinstance(message, _Result):
        return Message("tool", content, call_id=message.tool_call_id)
    return Message("user" if isinstance(message, _User) else "system", content)


def _require_calls_answered(messages: Sequence[_Message]) -> None:
    """Each call gets one tool message, in any order, before anything else follows."""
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


def _tool(index: int, function: _Signature) -> Tool:
    schemas.require_sound(
        function.parameters,
        strict=function.strict,
        param=f"tools[{index}].function.parameters",
        code="invalid_function_parameters",
    )
    return Tool(function.name, function.description or "", function.parameters or {})


def _output(request: ChatRequest, messages: Sequence[Message]) -> Schema | None:
    wanted = request.response_format
    if isinstance(wanted, _SchemaFormat):
        named = wanted.json_schema
        schemas.require_sound(named.shape, strict=named.strict, param="response_format", code=None)
        return named.shape or {}
    if wanted and wanted.type == "json_object":
        require_the_word_json(messages, "messages")
        return {}
    return None
