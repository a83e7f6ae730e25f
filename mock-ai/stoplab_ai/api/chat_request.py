"""Reads a request to `/v1/chat/completions`, and refuses what OpenAI would refuse."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from stoplab_ai.api import chat_messages, fields, model_request, schemas
from stoplab_ai.api.fields import Fields, Name, NonEmpty, TextOrList
from stoplab_ai.api.model_request import unsupported
from stoplab_ai.api.option_shapes import CHAT_OPTIONS
from stoplab_ai.api.shapes import Object, Shape, Typed, names_in
from stoplab_ai.api.tool_shapes import GRAMMAR
from stoplab_ai.conversation import Choice, Conversation, Message, Schema, Tool
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text

_MAX_CHOICES_WITH_LOGPROBS = 8
_FUNCTION: Object = {"name": Name, "description?": str, "parameters?": Object, "strict?": bool}
_FREE_TEXT = Typed({"text": {}, "grammar": {"grammar": GRAMMAR}})
_CUSTOM: Object = {"name": Name, "description?": str, "format?": _FREE_TEXT}
_TOOL = Typed({"function": {"function": _FUNCTION}, "custom": {"custom": _CUSTOM}})
_CHOSEN: dict[str, Object] = {kind: {kind: {"name": str}} for kind in ("function", "custom")}
_ALLOWED: Object = {"allowed_tools": {"mode": "auto required", "tools": [Typed(_CHOSEN)]}}
_CHOICE = ("none auto required", Typed({**_CHOSEN, "allowed_tools": _ALLOWED}))
_SCHEMA: Object = {"name": Name, "description?": str, "schema?": Object, "strict?": bool}
_FORMAT = Typed({"text json_object": {}, "json_schema": {"json_schema": _SCHEMA}})
_STREAM_OPTIONS: Object = {"include_usage? include_obfuscation?": bool}


class ChatRequest(Fields):
    model: str = Field(min_length=1)
    messages: list[chat_messages.AnyMessage] = Field(min_length=1)
    tools: list[Annotated[Object, Shape(_TOOL)]] | None = Field(None, max_length=128)
    tool_choice: Annotated[Choice | Object, Shape(_CHOICE)] | None = None
    parallel_tool_calls: bool | None = None
    functions: NonEmpty[Annotated[Object, Shape(_FUNCTION)]] | None = Field(None, max_length=128)
    function_call: Annotated[Choice | Object, Shape(("none auto", {"name": str}))] | None = None
    response_format: Annotated[Object, Shape(_FORMAT)] | None = None
    stop: TextOrList[Annotated[list[str], Field(max_length=4)]] | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    n: int | None = Field(None, ge=1, le=128)
    stream: bool | None = None
    stream_options: Annotated[Object, Shape(_STREAM_OPTIONS)] | None = None
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)


_OPTIONS = Shape(CHAT_OPTIONS)
_READ = frozenset(ChatRequest.model_fields)
_KNOWN = _READ | names_in(CHAT_OPTIONS)
_FOREIGN = {
    "input": "messages",
    "instructions": "messages",
    "max_output_tokens": "max_completion_tokens",
    "previous_response_id": "messages",
    "prompt": "messages",
    "reasoning": "reasoning_effort",
    "system": "messages",
    "text": "response_format",
    **dict.fromkeys(("background", "conversation", "include", "truncation"), "/v1/responses"),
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
    if not data.keys() <= _READ:
        fields.refuse_misnamed(_KNOWN, data, _FOREIGN)
        fields.validated(_OPTIONS.validate, data, {})
    request = fields.validated(ChatRequest.model_validate, data, _ADVICE)
    if request.stream_options is not None and not request.stream:
        raise model_request.needs("stream_options", '"stream": true')
    if request.top_logprobs and not request.logprobs:
        raise model_request.needs("top_logprobs", '"logprobs": true')
    for param in ("tool_choice", "parallel_tool_calls"):
        if getattr(request, param) is not None and not request.tools:
            raise model_request.needs(param, "tools")
    if request.function_call is not None and not request.functions:
        raise model_request.needs("function_call", "functions")
    if request.functions and request.tools:
        raise model_request.clash("functions", "tools")
    messages, attachments = chat_messages.read(request.messages)
    tools, custom_tools = _tools(request)
    choice, allowed = _choice(request)
    if allowed:
        param = "function_call" if request.functions else "tool_choice"
        model_request.require_offered(allowed, tools + custom_tools, param)
    return request, Conversation(
        model=request.model,
        messages=messages,
        tools=tools,
        tool_choice=choice,
        allowed=allowed,
        parallel=request.parallel_tool_calls is not False and not request.functions,
        output=_output_schema(request.response_format, messages),
        stop=(request.stop,) if isinstance(request.stop, str) else tuple(request.stop or ()),
        max_tokens=request.max_completion_tokens or request.max_tokens,
        custom_tools=custom_tools,
        attachments=attachments,
    )


def find_unsupported(request: ChatRequest, data: Object) -> ApiError | None:
    if "audio" in (data.get("modalities") or ()) or data.get("audio"):
        text = _("The mock cannot speak. Leave out audio, and ask only for text in modalities.")
        return unsupported("audio" if data.get("audio") else "modalities", text)
    if data.get("web_search_options") is not None:
        text = _("The mock cannot search the web. Leave out web_search_options, and offer a tool.")
        return unsupported("web_search_options", text)
    if data.get("moderation"):
        return unsupported("moderation", model_request.NO_MODERATION)
    if request.logprobs and (request.n or 1) > _MAX_CHOICES_WITH_LOGPROBS:
        text = _("The mock gives logprobs for at most {most} choices. Lower n.")
        return unsupported("n", text.format(most=_MAX_CHOICES_WITH_LOGPROBS))
    return None


def _tools(request: ChatRequest) -> tuple[tuple[Tool, ...], tuple[Tool, ...]]:
    """Return the function tools and the custom tools."""
    functions, custom = [], []
    for index, function in enumerate(request.functions or ()):
        functions.append(model_request.tool_from(function, f"functions[{index}]"))
    for index, tool in enumerate(request.tools or ()):
        if tool["type"] == "function":
            functions.append(model_request.tool_from(tool["function"], f"tools[{index}].function"))
        else:
            custom.append(Tool(tool["custom"]["name"], tool["custom"].get("description") or ""))
    return tuple(functions), tuple(custom)


def _choice(request: ChatRequest) -> tuple[Choice, tuple[str, ...] | None]:
    choice = request.tool_choice or request.function_call or "auto"
    if isinstance(choice, str):
        return choice, None
    if request.function_call:
        return "required", (choice["name"],)
    if choice["type"] != "allowed_tools":
        return "required", (choice[choice["type"]]["name"],)
    allowed = choice["allowed_tools"]
    return allowed["mode"], tuple(tool[tool["type"]]["name"] for tool in allowed["tools"])


def _output_schema(wanted: Object | None, messages: Sequence[Message]) -> Schema | None:
    if wanted is None or wanted["type"] == "text":
        return None
    if wanted["type"] == "json_object":
        model_request.require_the_word_json(messages, "messages")
        return {}
    named = wanted["json_schema"]
    schemas.require_valid(named.get("schema"), named.get("strict"), "response_format", code=None)
    return named.get("schema") or {}
