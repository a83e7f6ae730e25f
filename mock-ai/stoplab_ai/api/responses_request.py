"""What `/v1/responses` accepts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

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
from stoplab_ai.journal import Journal
from stoplab_ai.messages import _
from stoplab_ai.text import Text


class _Text(Fields):
    type: Literal["input_text", "output_text"]
    text: str


class _Attachment(Fields):
    type: Literal["input_image", "input_file", "input_audio", "refusal"]


_Content = TextOrList[list[Annotated[_Text | _Attachment, Field(discriminator="type")]]]


class _Message(Fields):
    role: Literal["system", "developer", "user", "assistant"]
    content: _Content


class _Call(Fields):
    call_id: str = Field(min_length=1)
    name: Name
    arguments: str


class _Output(Fields):
    call_id: str = Field(min_length=1)
    output: _Content


class _Reference(Fields):
    id: str


class _Unread(Fields):
    """Reasoning, and what OpenAI's own tools did: a real model may have said it earlier."""


def _kind_of_item(item: Any) -> str | None:
    kind = (item.get("type") or "message") if isinstance(item, dict) else None
    if not isinstance(kind, str):
        return None
    unread = kind.endswith(("_call", "_output")) or kind.startswith(("mcp_", "reasoning", "compa"))
    return "<other>" if unread and not kind.startswith(("function_", "tool_c")) else kind


_Item = Annotated[
    Annotated[_Message, Tag("message")]
    | Annotated[_Call, Tag("function_call")]
    | Annotated[_Output, Tag("function_call_output")]
    | Annotated[_Reference, Tag("item_reference")]
    | Annotated[_Unread, Tag("<other>")],
    Discriminator(_kind_of_item),
]


class _Tool(Fields):
    type: Literal["function"]
    name: Name
    description: str | None = None
    parameters: Schema | None = None
    strict: bool | None = None


class _OtherTool(Fields):
    """One that the mock accepts and never uses."""

    type: Literal[
        "apply_patch",
        "code_interpreter",
        "computer",
        "computer_use_preview",
        "custom",
        "file_search",
        "image_generation",
        "local_shell",
        "mcp",
        "namespace",
        "shell",
        "tool_search",
        "web_search",
        "web_search_preview",
    ]


class _Chosen(Fields):
    type: Literal["function"]
    name: str


class _Allowed(Fields):
    type: Literal["allowed_tools"]
    mode: Literal["auto", "required"]
    tools: list[Annotated[_Chosen | _OtherTool, Field(discriminator="type")]]


class _SchemaFormat(Fields):
    type: Literal["json_schema"]
    name: Name
    shape: Schema = Field(alias="schema")
    strict: bool | None = None


class _PlainFormat(Fields):
    type: Literal["text", "json_object"]


class _TextOptions(Fields):
    format: Annotated[_PlainFormat | _SchemaFormat, Field(discriminator="type")] | None = None


class ResponsesRequest(Fields):
    model: str = Field(min_length=1)
    input: TextOrList[list[_Item]] | None = None
    instructions: str | None = None
    previous_response_id: str | None = None
    tools: list[Annotated[_Tool | _OtherTool, Field(discriminator="type")]] | None = None
    tool_choice: (
        WordOrObject[
            Choice,
            Annotated[_Chosen | _Allowed | _OtherTool, Field(discriminator="type")],
        ]
        | None
    ) = None
    parallel_tool_calls: bool | None = None
    text: _TextOptions | None = None
    max_output_tokens: int | None = Field(None, ge=16)
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    temperature: float | None = Field(None, ge=0.0, le=2.0)
    top_p: float | None = Field(None, ge=0.0, le=1.0)
    top_logprobs: int | None = Field(None, ge=0, le=20)
    include: list[str] | None = None
    metadata: dict[str, str] | None = None
    reasoning: dict[str, Any] | None = None
    store: bool | None = None
    user: str | None = None


_KNOWN = frozenset(ResponsesRequest.model_fields)
_FOREIGN = {
    "max_completion_tokens": "max_output_tokens",
    "max_tokens": "max_output_tokens",
    "messages": "input",
    "reasoning_effort": "reasoning.effort",
    "response_format": "text.format",
    "stop": "/v1/chat/completions",
}
_FLAT = _(
    'Here a tool is flat: {"type": "function", "name": ..., "description": ..., "parameters": ...}.'
)
_PARTS = _('A list here holds parts such as {"type": "input_text", "text": "Hello"}.')
_ADVICE = {
    "input.content": SERIALISE,
    "input.output": SERIALISE,
    "content.type": Text.join(_PARTS, SERIALISE),
    "output.type": Text.join(_PARTS, SERIALISE),
    "input.role": _(
        'A result goes back as {"type": "function_call_output", "call_id": ..., "output": ...}.'
    ),
    "input.arguments": _("Send the arguments back as the model gave them: as JSON text."),
    "tools.type": _FLAT,
    "tools.name": _FLAT,
}


def read(data: dict[str, Any], journal: Journal) -> tuple[ResponsesRequest, Conversation]:
    """Raises `ApiError` for a request that OpenAI would refuse."""
    refuse_slips(data, _KNOWN, _FOREIGN)
    _refuse_chat_calls(data.get("input"))
    request = validated(ResponsesRequest, data, _ADVICE)
    if request.stream_options is not None and not request.stream:
        raise needs("stream_options", '"stream": true')
    if request.tool_choice not in (None, "auto", "none") and not request.tools:
        raise needs("tool_choice", "tools")
    history = (*_earlier(request, journal), *_messages(request.input or []))
    if not history:
        code = "empty_array" if request.input == [] else "missing_required_parameter"
        text = _("There is no input. Give a string, or a list with at least one message.")
        raise ApiError(text, param="input", code=code)
    _require_calls_answered(history)
    if request.instructions:
        history = (Message("system", request.instructions), *history)
    tools = tuple(_tool(n, t) for n, t in enumerate(request.tools or ()) if isinstance(t, _Tool))
    choice, allowed = _choice(request)
    require_offered(allowed or (), tools)
    return request, Conversation(
        model=request.model,
        messages=history,
        tools=tools,
        tool_choice=choice,
        allowed=allowed,
        parallel=request.parallel_tool_calls is not False,
        output=_output(request, history),
        max_tokens=request.max_output_tokens,
    )


def _refuse_chat_calls(items: object) -> None:
    for index, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict) and item.get("tool_calls"):
            text = _(
                "Here a message has no tool_calls. Each call is an item of its own: "
                '{"type": "function_call", "call_id": ..., "name": ..., "arguments": ...}.'
            )
            raise ApiError(text, param=f"input[{index}].tool_calls", code="unknown_parameter")


def _choice(request: ResponsesRequest) -> tuple[Choice, tuple[str, ...] | None]:
    choice = request.tool_choice or "auto"
    if isinstance(choice, _Chosen):
        return "required", (choice.name,)
    if isinstance(choice, _Allowed):
        return choice.mode, tuple(tool.name for tool in choice.tools if isinstance(tool, _Chosen))
    return "none" if isinstance(choice, _OtherTool) else choice, None


def _earlier(request: ResponsesRequest, journal: Journal) -> tuple[Message, ...]:
    if request.previous_response_id is None:
        return ()
    if history := journal.history_of(request.previous_response_id):
        return history
    text = _(
        "No stored response has that id. The mock keeps only recent ones, and none that was made "
        'with "store": false. Send the whole history in input.'
    )
    raise ApiError(text, param="previous_response_id", code="previous_response_not_found")


def _messages(items: str | Iterable[object]) -> list[Message]:
    """Text and calls that the model gave in one reply become one message, as they are in a chat."""
    if isinstance(items, str):
        return [Message("user", items)]
    messages: list[Message] = []
    calls: dict[int, list[ToolCall]] = {}
    for index, item in enumerate(items):
        if isinstance(item, _Message):
            _require_its_own_parts(item, index)
            role = "system" if item.role == "developer" else item.role
            messages.append(Message(role, _text_of(item.content)))
        elif isinstance(item, _Output):
            messages.append(Message("tool", _text_of(item.output), call_id=item.call_id))
        elif isinstance(item, _Call):
            if not messages or messages[-1].role != "assistant":
                messages.append(Message("assistant", ""))
            call = ToolCall(item.call_id, item.name, item.arguments)
            calls.setdefault(len(messages) - 1, []).append(call)
        elif isinstance(item, _Reference):
            text = _('The mock cannot look items up. Send them whole, with "store": false.')
            raise ApiError(text, status=404, param="input")
    return [replace(m, calls=tuple(calls[n])) if n in calls else m for n, m in enumerate(messages)]


def _text_of(content: str | Iterable[object]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.text for part in content if isinstance(part, _Text))


def _require_its_own_parts(message: _Message, index: int) -> None:
    own = "output_text" if message.role == "assistant" else "input_text"
    for place, part in enumerate(message.content if isinstance(message.content, list) else ()):
        if isinstance(part, _Text) and part.type != own:
            text = _(
                "In a message from {role}, text has the type {type}.", role=message.role, type=own
            )
            raise ApiError(text, param=f"input[{index}].content[{place}]", code="invalid_value")


def _require_calls_answered(history: Sequence[Message]) -> None:
    asked: set[str | None] = set()
    waiting: dict[str | None, None] = {}
    for message in history:
        asked.update(call.id for call in message.calls)
        waiting.update(dict.fromkeys(call.id for call in message.calls))
        if message.role == "tool" and message.call_id not in asked:
            text = _(
                "No function_call before this output has the call_id {id}. Add the items of the "
                "model's output to the input first, and then the results.",
                id=message.call_id,
            )
            raise ApiError(text, param="input")
        waiting.pop(message.call_id, None)
    if waiting:
        text = _(
            "These function calls have no output: {ids}. Add one "
            '{{"type": "function_call_output", "call_id": ..., "output": ...}} for each call, '
            "also for a call that failed.",
            ids=", ".join(map(str, waiting)),
        )
        raise ApiError(text, param="input")


def _tool(index: int, tool: _Tool) -> Tool:
    schemas.require_sound(
        tool.parameters,
        strict=tool.strict,
        param=f"tools[{index}].parameters",
        code="invalid_function_parameters",
    )
    return Tool(tool.name, tool.description or "", tool.parameters or {})


def _output(request: ResponsesRequest, messages: Sequence[Message]) -> Schema | None:
    wanted = request.text.format if request.text else None
    if isinstance(wanted, _SchemaFormat):
        schemas.require_sound(
            wanted.shape,
            strict=wanted.strict,
            param="text.format.schema",
            code="invalid_json_schema",
        )
        return wanted.shape
    if wanted and wanted.type == "json_object":
        require_the_word_json(messages, "input")
        return {}
    return None
