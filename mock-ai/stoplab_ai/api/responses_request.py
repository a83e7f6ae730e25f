"""Reads a request to `/v1/responses`, and refuses what OpenAI would refuse."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from stoplab_ai.api import fields, model_request, schemas
from stoplab_ai.api.fields import ByType, Fields, Name, TextOrList, WordOrObject
from stoplab_ai.api.model_request import NamedSchema, PlainFormat, Signature, TextPart, text_of
from stoplab_ai.conversation import Choice, Conversation, Message, Schema, ToolCall
from stoplab_ai.exchange import ApiError
from stoplab_ai.journal import Journal
from stoplab_ai.messages import _
from stoplab_ai.text import Text


class _Text(TextPart):
    type: Literal["input_text", "output_text"]


class _Attachment(Fields):
    type: Literal["input_image", "input_file", "input_audio", "refusal"]


class _MessageItem(Fields):
    role: Literal["system", "developer", "user", "assistant"]
    content: TextOrList[list[ByType[_Text | _Attachment]]]


class _CallItem(Fields):
    call_id: str = Field(min_length=1)
    name: Name
    arguments: str


class _OutputItem(Fields):
    call_id: str = Field(min_length=1)
    output: TextOrList[list[ByType[_Text | _Attachment]]]


class _ReferenceItem(Fields):
    id: str


class _IgnoredItem(Fields):
    """Reasoning, or the work of a hosted tool. A real model may have put it in the history."""


def _kind_of_item(item: Any) -> str | None:
    kind = (item.get("type") or "message") if isinstance(item, dict) else None
    if not isinstance(kind, str):
        return None
    ignored = kind.endswith(("_call", "_output")) or kind.startswith(("mcp_", "reasoning", "compa"))
    return "<other>" if ignored and not kind.startswith(("function_", "tool_c")) else kind


_Item = Annotated[
    Annotated[_MessageItem, Tag("message")]
    | Annotated[_CallItem, Tag("function_call")]
    | Annotated[_OutputItem, Tag("function_call_output")]
    | Annotated[_ReferenceItem, Tag("item_reference")]
    | Annotated[_IgnoredItem, Tag("<other>")],
    Discriminator(_kind_of_item),
]


class _Tool(Signature):
    type: Literal["function"]


class _OtherTool(Fields):
    """A tool that the mock accepts and never calls."""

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
    tools: list[ByType[_Chosen | _OtherTool]]


class _SchemaFormat(NamedSchema):
    type: Literal["json_schema"]
    definition: Schema = Field(alias="schema")


class _TextOptions(Fields):
    format: ByType[PlainFormat | _SchemaFormat] | None = None


class ResponsesRequest(Fields):
    model: str = Field(min_length=1)
    input: TextOrList[list[_Item]] | None = None
    instructions: str | None = None
    previous_response_id: str | None = None
    tools: list[ByType[_Tool | _OtherTool]] | None = None
    tool_choice: WordOrObject[Choice, ByType[_Chosen | _Allowed | _OtherTool]] | None = None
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
    "input.content": fields.SERIALISE,
    "input.output": fields.SERIALISE,
    "content.type": Text.join(_PARTS, fields.SERIALISE),
    "output.type": Text.join(_PARTS, fields.SERIALISE),
    "input.role": _(
        'A result goes back as {"type": "function_call_output", "call_id": ..., "output": ...}.'
    ),
    "input.arguments": fields.ARGUMENTS_AS_TEXT,
    "tools.type": _FLAT,
    "tools.name": _FLAT,
}


def read(data: dict[str, Any], journal: Journal) -> tuple[ResponsesRequest, Conversation]:
    fields.refuse_misnamed(ResponsesRequest, data, _FOREIGN)
    _refuse_chat_calls(data.get("input"))
    request = fields.validated(ResponsesRequest, data, _ADVICE)
    if request.stream_options is not None and not request.stream:
        raise model_request.needs("stream_options", '"stream": true')
    if request.tool_choice not in (None, "auto", "none") and not request.tools:
        raise model_request.needs("tool_choice", "tools")
    history = (*_stored_history(request, journal), *_messages(request.input or []))
    if not history:
        code = "empty_array" if request.input == [] else "missing_required_parameter"
        text = _("There is no input. Give a string, or a list with at least one message.")
        raise ApiError(text, param="input", code=code)
    _require_calls_answered(history)
    if request.instructions:
        history = (Message("system", request.instructions), *history)
    tools = tuple(
        tool.as_tool(f"tools[{index}].parameters")
        for index, tool in enumerate(request.tools or ())
        if isinstance(tool, _Tool)
    )
    choice, allowed = _choice(request)
    model_request.require_offered(allowed or (), tools)
    return request, Conversation(
        model=request.model,
        messages=history,
        tools=tools,
        tool_choice=choice,
        allowed=allowed,
        parallel=request.parallel_tool_calls is not False,
        output=_output_schema(request, history),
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


def _stored_history(request: ResponsesRequest, journal: Journal) -> tuple[Message, ...]:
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
    """Turn items into messages. The text and calls of one reply become one message, as in chat."""
    if isinstance(items, str):
        return [Message("user", items)]
    messages: list[Message] = []
    calls: dict[int, list[ToolCall]] = {}
    for index, item in enumerate(items):
        if isinstance(item, _MessageItem):
            _require_text_type_of_role(item, index)
            role = "system" if item.role == "developer" else item.role
            messages.append(Message(role, text_of(item.content)))
        elif isinstance(item, _OutputItem):
            messages.append(Message("tool", text_of(item.output), call_id=item.call_id))
        elif isinstance(item, _CallItem):
            if not messages or messages[-1].role != "assistant":
                messages.append(Message("assistant", ""))
            call = ToolCall(item.call_id, item.name, item.arguments)
            calls.setdefault(len(messages) - 1, []).append(call)
        elif isinstance(item, _ReferenceItem):
            text = _('The mock cannot look items up. Send them whole, with "store": false.')
            raise ApiError(text, status=404, param="input")
    return [replace(m, calls=tuple(calls[n])) if n in calls else m for n, m in enumerate(messages)]


def _require_text_type_of_role(message: _MessageItem, index: int) -> None:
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


def _output_schema(request: ResponsesRequest, messages: Sequence[Message]) -> Schema | None:
    wanted = request.text.format if request.text else None
    if isinstance(wanted, _SchemaFormat):
        param, code = "text.format.schema", "invalid_json_schema"
        schemas.require_valid(wanted.definition, wanted.strict, param, code)
        return wanted.definition
    if wanted and wanted.type == "json_object":
        model_request.require_the_word_json(messages, "input")
        return {}
    return None
