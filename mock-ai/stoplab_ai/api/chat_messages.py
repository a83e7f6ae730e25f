"""Reads the messages of a chat request, and refuses a history that OpenAI would refuse."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from stoplab_ai.api.fields import ByType, Fields, Name, NonEmpty, TextOrList, Url
from stoplab_ai.api.model_request import require_one_of
from stoplab_ai.api.option_shapes import BREAKPOINT, IMAGE_DETAIL
from stoplab_ai.api.shapes import Object, Shape, Typed
from stoplab_ai.conversation import Message, ToolCall
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _

_TEXT: dict[str, Object] = {"text": {"text": str, **BREAKPOINT}}
_ATTACHMENTS: dict[str, Object] = {
    "image_url": {"image_url": {"url": Url, "detail?": IMAGE_DETAIL}, **BREAKPOINT},
    "input_audio": {"input_audio": {"data": str, "format": "wav mp3"}, **BREAKPOINT},
    "file": {"file": {"file_data? file_id? filename?": str}, **BREAKPOINT},
}
_TextPart = Annotated[Object, Shape(Typed(_TEXT))]
_UserPart = Annotated[Object, Shape(Typed(_TEXT | _ATTACHMENTS))]
_AssistantPart = Annotated[Object, Shape(Typed(_TEXT | {"refusal": {"refusal": str}}))]


class _Function(Fields):
    name: Name
    arguments: str


class _FunctionCall(Fields):
    id: str
    type: Literal["function"]
    function: _Function

    def read(self) -> ToolCall:
        return ToolCall(self.id, self.function.name, self.function.arguments)


class _CustomCall(Fields):
    id: str
    type: Literal["custom"]
    custom: Annotated[Object, Shape({"name": Name, "input": str})]

    def read(self) -> ToolCall:
        return ToolCall(self.id, self.custom["name"], self.custom["input"])


class _Instruction(Fields):
    role: Literal["system", "developer"]
    content: TextOrList[NonEmpty[_TextPart]] | None = None
    name: str | None = None


class _User(Fields):
    role: Literal["user"]
    content: TextOrList[NonEmpty[_UserPart]] | None = None
    name: str | None = None


class _Assistant(Fields):
    role: Literal["assistant"]
    content: TextOrList[list[_AssistantPart]] | None = None
    name: str | None = None
    refusal: str | None = None
    tool_calls: NonEmpty[ByType[_FunctionCall | _CustomCall]] | None = None
    function_call: _Function | None = None
    audio: Annotated[Object, Shape({"id": str})] | None = None


class _ToolResult(Fields):
    role: Literal["tool"]
    content: TextOrList[NonEmpty[_TextPart]] | None = None
    tool_call_id: str | None = None


class _FunctionResult(Fields):
    """The result of a `function_call`, which is the old form of a tool call and has no id."""

    role: Literal["function"]
    name: str
    content: str | None = None


AnyMessage = Annotated[
    _Instruction | _User | _Assistant | _ToolResult | _FunctionResult, Field(discriminator="role")
]


def read(messages: Sequence[AnyMessage]) -> tuple[tuple[Message, ...], int]:
    """Return the history, and the number of its attachments."""
    history, attachments = [], 0
    for index, message in enumerate(messages):
        content = message.content
        if isinstance(content, list):
            attachments += _attachments_in(content, f"messages[{index}].content")
            content = "\n".join(part["text"] for part in content if part["type"] == "text")
        history.append(_message(index, message, content))
    _require_calls_answered(messages)
    return tuple(history), attachments


def _attachments_in(parts: Sequence[Object], param: str) -> int:
    for place, part in enumerate(parts):
        if part["type"] == "file":
            require_one_of(("file_data", "file_id"), part["file"], f"{param}[{place}].file")
    return sum(part["type"] in _ATTACHMENTS for part in parts)


def _message(index: int, message: AnyMessage, content: str | None) -> Message:
    if message.role == "assistant":
        calls = tuple(call.read() for call in message.tool_calls or ())
        if old := message.function_call:
            calls += (ToolCall(f"function_{index}", old.name, old.arguments),)
        if content is not None or calls or message.refusal or message.audio:
            return Message("assistant", content or "", calls)
    if message.role == "function":
        return Message("tool", content or "", call_id=f"function_{index - 1}")
    if content is None:
        param = f"messages.[{index}].content"
        text = _("{param} is missing or null. Give it a string, even an empty one.", param=param)
        raise ApiError(text, param=param)
    if message.role == "tool":
        return Message("tool", content, call_id=message.tool_call_id)
    return Message("user" if message.role == "user" else "system", content)


def _require_calls_answered(messages: Sequence[AnyMessage]) -> None:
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
            calls = message.tool_calls if message.role == "assistant" else None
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
